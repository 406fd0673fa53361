"""Notebook 12: the few claims that tell the study's story, and then every claim.

`claims` is the table of `all_claims.gather`. A claim is picked from it by a regular expression that
matches its whole id.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure
from pandas.api.typing import SeriesGroupBy

from goldless.reporting.claim import IN_ORDER, NOT_TESTABLE, OURS, Tables
from goldless.reporting.display import PALETTE, grid, listing, side, with_interval
from goldless.search.evaluation.label_free import GENERATED, LOG_BY_HARD_QUERIES
from goldless.stats import student_mean

SETTING = "[^/]+"  # any reader and data. The first claim that fits is taken, which is the source's
ADAPTED = "[^/]+, adapted"
COSINE, POINTS, SCORE, SHARE = "{:+.2f}", "points", "score", "{:.0%}"  # how a figure is written
# What the paper says, its claim's id with LAST for the last layer, and the figures' format.
ANSWERING = [
    ("Right answers' tokens cluster more", f"qa-table-1/{SETTING}/test/LAST", COSINE),
    ("They do so on reviews too", f"qa-table-1/{ADAPTED}/test/LAST", COSINE),
    ("The cosines add to the heuristic", f"qa-headline/raw-cosines-add/{SETTING}", POINTS),
    (
        "The same, with our steadier classifier",
        f"qa-headline/raw-cosines-add/{SETTING}/logistic",
        POINTS,
    ),
    (
        "The same, without the gold answer",
        f"qa-headline/raw-cosines-add/{SETTING}/logistic/label-free",
        POINTS,
    ),
    ("They add on reviews too", f"qa-headline/cosines-add/{ADAPTED}", POINTS),
    ("Its verdicts are nearly always true", f"qa-headline/accuracy/{SETTING}", SHARE),
    ("It needs no gold answers at test time", f"qa-headline/no-test-labels/{SETTING}", SCORE),
]
_ABSTAINING = [
    ("The heuristic alone scores highly", f"qa-table-3/{SETTING}/heuristic", SCORE),
    (
        "The same, for a reader taught to abstain from pretrained weights",
        "qa-with-abstentions/table-3/from pretrained weights/heuristic",
        SCORE,
    ),
    (
        "The same, for the ready-made reader taught to abstain",
        "qa-with-abstentions/table-3/from the ready-made reader/heuristic",
        SCORE,
    ),
]
# What the paper says, and its claim's id after "search-headline/".
SEARCHING = [
    ("BM25 wins on the documents' own sentences", "BM25/sentence/over/tuned/sentence"),
    ("BM25 wins on keywords", "BM25/keywords/over/tuned/keywords"),
    ("Semantic search wins on paraphrases", "tuned/paraphrase/over/BM25/paraphrase"),
    (
        "The same, with a ready-made encoder",
        "tuned/paraphrase/over/BM25/paraphrase/general encoder",
    ),
    ("Semantic search does worse on short queries", "tuned/sentence/over/tuned/keywords"),
    ("Tuning the encoder helps, on sentences", "tuned/sentence/over/untuned/sentence"),
    ("Tuning helps on paraphrases too", "tuned/paraphrase/over/untuned/paraphrase"),
]


class Headline(NamedTuple):
    """One of our methods beside its baselines. The patterns are of ids, after "ours/"."""

    task: str
    score: str  # the score's name, and which way is better
    ours: str
    baselines: str
    lead: str  # the claim of their paired difference, with {} for the strongest baseline's name


class Comparison(NamedTuple):
    """The rows of `claims` behind one `Headline`."""

    ours: pd.Series
    baseline: pd.Series
    baseline_name: str
    lead: pd.Series | None  # a run of an earlier release has no paired differences


AUROC, ERROR = "AUROC (higher is better)", "mean error (lower is better)"
REGRET = "nDCG@10 lost (lower is better)"
_UNTRAINED_OR_ALONE = "(MaxProb|agreement|one reader|support|expected F1)"
_BASELINE_LABELS = {"thresholded": "ATC", LOG_BY_HARD_QUERIES: "a log"}
WITH_NO_LABELS = [
    Headline(
        "Sort a reader's answers, by two trained readers",
        AUROC,
        "checked/overlap/two readers",
        f"checked/overlap/{_UNTRAINED_OR_ALONE}",
        "checked-lead/overlap/{}",
    ),
    Headline(
        "The same, if only exact answers count",
        AUROC,
        "checked/exact/two readers",
        f"checked/exact/{_UNTRAINED_OR_ALONE}",
        "checked-lead/exact/{}",
    ),
    Headline(
        "Sort a chat model's short answers, adding the cosines",
        AUROC,
        r"chat/left out/overlap/plain numbers \+ cosines",
        "chat/left out/overlap/plain numbers",
        r"chat-gain/left out/overlap/{} \+ cosines",
    ),
    Headline(
        "The same, adding a probe",
        AUROC,
        r"chat/left out/overlap/plain numbers \+ probe",
        "chat/left out/overlap/plain numbers",
        r"chat-gain/left out/overlap/{} \+ probe",
    ),
    Headline(
        "Sort a chatbot's paragraphs",
        AUROC,
        "prose/grounding judge",
        "prose/word counts",
        "prose-gain/grounding judge",
    ),
    Headline(
        "State a reader's accuracy",
        ERROR,
        "estimate/overlap/two readers",
        "estimate/overlap/(?!two readers)(.*)",
        "estimate-lead/overlap/{}",
    ),
    Headline(
        "The same, if only exact answers count",
        ERROR,
        "estimate/exact/two readers",
        "estimate/exact/(?!two readers)(.*)",
        "estimate-lead/exact/{}",
    ),
    Headline(
        "Choose a search system, by our generated queries",
        REGRET,
        "label-free-regret/hard queries",
        "label-free-regret/(a fixed order|always .*)",
        "label-free-lead/{}",
    ),
]
WITH_LABELS = [
    Headline(
        "State an accuracy, from 100 labels and our judge",
        "half the interval (lower is better)",
        "margin/overlap/labels and confidences",
        "margin/overlap/labels alone",
        "margin-lead/overlap/{}",
    ),
    Headline(
        "Choose a search system, from 100 chosen labels",
        REGRET,
        "marks-regret/100/chosen pairs",
        "marks-regret/100/(?!chosen).*",
        "marks-lead/100/{}",
    ),
    Headline(
        "The same, against no labels",
        REGRET,
        "marks-regret/100/chosen pairs",
        f"label-free-regret/{LOG_BY_HARD_QUERIES}",
        "marks-regret-gain/100/chosen pairs",
    ),
    Headline(
        "Choose one by GPT-4's labels, against 100 of a person's",
        REGRET,
        "alone-regret/GPT-4",
        "alone-regret/marks",
        "alone-regret-gain/GPT-4",
    ),
]


def widths_and_regrets(read: Tables, unmarked: str = GENERATED) -> tuple[pd.Series, pd.Series]:
    """Half the width of an accuracy's interval, and the regret of a choice of search system.

    Both are our methods' means in points out of 100, indexed by the number of labels from 0 up.
    With none, the system is chosen by the method `unmarked` of label_free.csv.
    """
    ours = "criterion == 'overlap' and method == 'two readers'"
    widths = read("tables/label_worth.csv").query(ours).set_index("labels")["width"]
    widths[0] = read("tables/estimation_summary.csv").query(ours)["mean_width"].item()
    return 50 * widths.sort_index(), _regrets_by_marks(read, unmarked).mean()


def regret_margins(read: Tables, unmarked: str) -> pd.Series:
    """Half the width of Student's interval, over the collections, for each of those regrets."""
    regrets = _regrets_by_marks(read, unmarked)
    return regrets.agg(lambda values: student_mean(values)[2]) - regrets.mean()


def on_labels(widths: pd.Series, regrets: pd.Series) -> str:
    """Set about a hundred labels beside none, from `widths_and_regrets`."""
    labels, marks = _nearest_to_100(widths), _nearest_to_100(regrets)
    return (
        f"With {labels} labels, a reader's accuracy is known to ±{widths[labels]:.1f} points, not "
        f"±{widths[0]:.1f}. With {marks} labels, the chosen search system is {regrets[marks]:.1f} "
        f"points behind the best, not {regrets[0]:.1f}"
    )


def labels_figure(
    widths: pd.Series, regrets: pd.Series, margins: pd.Series | None = None
) -> Figure:
    """A panel for each of `widths_and_regrets`, with a bar per number of labels.

    The regrets get error bars from the `regret_margins`.
    """
    figure, axes = grid(1, 2, 5.2, 3.3)
    panels = [
        (widths, "±{:.1f}", "Question answering: how unsure is the accuracy?", "points out of 100"),
        (regrets, "{:.1f}", "Search: how far is our choice from the best?", "points of nDCG@10"),
    ]
    for ax, errors, panel in zip(axes[0], [None, margins], panels, strict=True):
        values, number_format, title, unit = panel
        names = [str(count) if count else "none" for count in values.index]
        colors = [PALETTE[0] if count else PALETTE[1] for count in values.index]
        bars = ax.bar(names, values, yerr=errors, color=colors, width=0.6, capsize=4)
        ax.bar_label(bars, [number_format.format(value) for value in values], padding=2)
        ax.set(title=title, xlabel="yes-or-no labels that a person gives")
        ax.set(ylabel=f"{unit} (lower is better)")
        ax.margins(y=0.15)
        ax.set_ylim(bottom=0)
        ax.grid(axis="x", visible=False)
    return figure


def answering_table(claims: pd.DataFrame) -> pd.DataFrame:
    """The question answering paper's main claims, beside what we found."""
    layers = _matching(claims, "qa-table-1/.*")["id"].str.rpartition("/")[2].astype(int)
    headlines = [
        (statement, pattern.replace("LAST", str(layers.max())), number_format)
        for statement, pattern, number_format in ANSWERING
    ]
    return _headlines_table(claims, headlines)


def abstaining_table(claims: pd.DataFrame) -> pd.DataFrame:
    """The heuristic's macro F1 for our usual reader, and for those that may say "no answer"."""
    return _headlines_table(claims, _ABSTAINING)


def searching_table(claims: pd.DataFrame) -> pd.DataFrame:
    """The search paper's main claims, beside what we found."""
    headlines = [(statement, f"search-headline/{key}", POINTS) for statement, key in SEARCHING]
    return _headlines_table(claims, headlines)


def strongest_baseline(claims: pd.DataFrame, headline: Headline) -> Comparison | None:
    """The headline's claim beside that of its strongest baseline, if the run has both."""
    ours = _matching(claims, f"ours/{headline.ours}")
    baselines = _matching(claims, f"ours/{headline.baselines}")
    if ours.empty or baselines.empty:
        return None
    strongest = baselines.sort_values("ours", ascending="lower" in headline.score).iloc[0]
    name = strongest["id"].rpartition("/")[2]
    leads = _matching(claims, f"ours/{headline.lead.format(re.escape(name))}")
    lead = leads.iloc[0] if len(leads) else None
    return Comparison(ours.iloc[0], strongest, _BASELINE_LABELS.get(name, name), lead)


def our_methods_table(claims: pd.DataFrame, headlines: list[Headline]) -> pd.DataFrame:
    """Each headline that the run has, beside its strongest baseline, with our paired lead.

    An AUROC runs to 1, as in its notebook. Every other figure is in points out of 100.
    """
    rows = []
    for headline in headlines:
        comparison = strongest_baseline(claims, headline)
        if comparison is None:
            continue
        ours, baseline, name, lead = comparison
        number_format, digits = ("{:.3f}", 3) if headline.score == AUROC else (SCORE, None)
        figures = [_formatted(claim["ours"], number_format) for claim in (ours, baseline)]
        row = [headline.task, headline.score, figures[0], f"{figures[1]} ({name})", "", ""]
        if lead is not None:
            low, high = lead["low"], lead["high"]
            reading = side(low, high, "clearly ahead", "clearly behind", "within chance")
            row[-2:] = with_interval((lead["ours"], low, high), digits), reading
        rows.append([*row, _number(ours)])
    columns = ["task", "score", "ours", "strongest baseline", "our lead", "that is", "notebook"]
    return pd.DataFrame(rows, columns=columns)


def on_leads(*tables: pd.DataFrame) -> str:
    """Count the readings in tables of `our_methods_table`."""
    counts = Counter(reading for table in tables for reading in table["that is"] if reading)
    tally = listing(f"{count} {reading}" for reading, count in counts.most_common())
    return f"Our own {counts.total()} comparisons with a strongest baseline: {tally}."


def on_verdicts(table: pd.DataFrame, paper: str) -> str:
    """Count the verdicts of `answering_table` or `searching_table`, each claim once."""
    table = table[~table["the paper says"].str.startswith("The same")]
    return f"The {paper} paper's {len(table)} main claims: {_tally(table)}."


def claim_tables(claims: pd.DataFrame, untestable: bool) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield a heading and a table for each part of a paper, and then for each of our notebooks.

    The heading counts every verdict. The table lists the `untestable` claims only if asked to.
    """
    our_parts = "Our own, from notebook " + claims["notebook"].str.partition("_")[0]
    parts = claims["part"].mask(claims["part"] == OURS, our_parts)
    for part in sorted(parts.unique(), key=lambda name: (name.startswith("Our"), name)):
        rows = claims[parts == part]
        shown = rows if untestable else rows[rows["verdict"] != NOT_TESTABLE]
        without_part = shown["claim"].str.split(": ", n=1).str[1]
        shown = shown.assign(claim=without_part).drop(columns=["notebook", "id", "part"])
        yield f"{part}: {_tally(rows)}", shown.dropna(axis=1, how="all")


def _regrets_by_marks(read: Tables, unmarked: str) -> SeriesGroupBy:
    """Each collection's regret in points, grouped by the number of careful, chosen marks."""
    marks = read("tables/marks.csv").query("way == 'chosen pairs' and wrong == 0")
    methods = read("tables/label_free.csv")
    rows = pd.concat([methods[methods["method"] == unmarked].assign(marks=0), marks])
    return rows.assign(points=100 * rows["regret"]).groupby("marks")["points"]


def _nearest_to_100(by_labels: pd.Series) -> int:
    """The number of labels that is nearest to a hundred, leaving out the first, which is none."""
    return min(by_labels.index[1:], key=lambda count: abs(count - 100))


def _matching(claims: pd.DataFrame, pattern: str) -> pd.DataFrame:
    return claims[claims["id"].map(lambda id_: bool(re.fullmatch(pattern, id_)))]


def _headlines_table(claims: pd.DataFrame, headlines: list[tuple[str, str, str]]) -> pd.DataFrame:
    """A row per headline that the run has, from the first claim that matches it."""
    rows = []
    for statement, pattern, number_format in headlines:
        matches = _matching(claims, pattern)
        if matches.empty:
            continue
        claim = matches.iloc[0]
        paper, ours, low, high = (
            _formatted(claim[column], number_format) for column in ("paper", "ours", "low", "high")
        )
        interval = f"{low} to {high}" if low else ""
        rows.append((statement, paper, ours, interval, claim["verdict"], _number(claim)))
    columns = ["the paper says", "its figure", "we found", "our interval", "verdict", "notebook"]
    return pd.DataFrame(rows, columns=columns)


def _number(claim: pd.Series) -> str:
    """The number of the notebook in which a claim's figures stand."""
    return claim.get("notebook", "").partition("_")[0]


def _formatted(value: float, number_format: str) -> str:
    if pd.isna(value):
        return ""
    if number_format == SCORE:
        return f"{100 * value:.1f}"
    return f"{100 * value:+.1f}" if number_format == POINTS else number_format.format(value)


def _tally(claims: pd.DataFrame) -> str:
    """Return "3 reproduced and 1 inconclusive"."""
    counts = claims["verdict"].value_counts().reindex(IN_ORDER).dropna()
    return listing(f"{count:.0f} {verdict}" for verdict, count in counts.items())

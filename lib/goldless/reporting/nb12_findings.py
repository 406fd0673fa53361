"""Notebook 12: the few claims that tell the study's story, and then every claim.

`claims` is the table of `all_claims.gather`. A claim is picked from it by a regular expression that
matches its whole id.
"""

import re
from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure
from pandas.api.typing import SeriesGroupBy

from goldless.reporting.claim import IN_ORDER, NOT_TESTABLE, OURS, Tables
from goldless.reporting.display import PALETTE, grid, listing
from goldless.search.evaluation.label_free import GENERATED
from goldless.stats import student_mean

SETTING = "[^/]+"  # any reader and data. The first claim that fits is taken, which is the source's
ADAPTED = "[^/]+, adapted"
COSINE, POINTS, SHARE = "{:+.2f}", "points", "{:.0%}"  # how a figure is written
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
    ("They add on reviews too", f"qa-headline/cosines-add/{ADAPTED}", POINTS),
    ("Its verdicts are nearly always true", f"qa-headline/accuracy/{SETTING}", SHARE),
    ("It needs no gold answers at test time", f"qa-headline/no-test-labels/{SETTING}", SHARE),
]
# What the paper says, and its claim's id after "search-headline/".
SEARCHING = [
    ("BM25 wins on the documents' own sentences", "BM25/sentence/over/tuned/sentence"),
    ("BM25 wins on keywords", "BM25/keywords/over/tuned/keywords"),
    ("Semantic search wins on paraphrases", "tuned/paraphrase/over/BM25/paraphrase"),
    ("Semantic search does worse on short queries", "tuned/sentence/over/tuned/keywords"),
    ("Tuning the encoder helps, on sentences", "tuned/sentence/over/untuned/sentence"),
    ("Tuning helps on paraphrases too", "tuned/paraphrase/over/untuned/paraphrase"),
]
# A task, its score, and the ids after "ours/" of our method's claim and of its baselines' claims.
OUR_METHODS = [
    (
        "Sort answers, with no labels",
        "AUROC (higher is better)",
        "checked/overlap/two readers",
        "checked/overlap/(MaxProb|agreement|one reader)",
    ),
    (
        "Sort a chatbot's paragraphs, with no labels",
        "AUROC (higher is better)",
        "prose/grounding judge",
        "prose/word counts",
    ),
    (
        "State an accuracy, with no labels",
        "mean error (lower is better)",
        "estimate/overlap/two readers",
        "estimate/overlap/(?!two readers)(.*)",
    ),
    (
        "Choose a search system, with no labels",
        "nDCG@10 lost (lower is better)",
        "label-free-regret/hard queries",
        "label-free-regret/(a fixed order|always .*)",
    ),
    (
        "Choose one, with 100 labels",
        "nDCG@10 lost (lower is better)",
        "marks-regret/100/chosen pairs",
        "(marks-regret/100/(?!chosen)|label-free-regret/).*",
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


def searching_table(claims: pd.DataFrame) -> pd.DataFrame:
    """The search paper's main claims, beside what we found."""
    headlines = [(statement, f"search-headline/{key}", POINTS) for statement, key in SEARCHING]
    return _headlines_table(claims, headlines)


def our_methods_table(claims: pd.DataFrame) -> pd.DataFrame:
    """Each of `OUR_METHODS` that the run has, beside the strongest of its baselines."""
    rows = []
    for task, score, our_pattern, baselines_pattern in OUR_METHODS:
        ours = _matching(claims, f"ours/{our_pattern}")
        baselines = _matching(claims, f"ours/{baselines_pattern}")
        if len(ours) and len(baselines):
            strongest = baselines.sort_values("ours", ascending="lower" in score).iloc[0]
            name = strongest["id"].rpartition("/")[2]
            rows.append((task, score, ours["ours"].iloc[0], strongest["ours"], name))
    return pd.DataFrame(rows, columns=["task", "score", "ours", "strongest baseline", "which is"])


def on_verdicts(table: pd.DataFrame, paper: str) -> str:
    """Count the verdicts of `answering_table` or `searching_table`."""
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
        rows.append((statement, paper, ours, interval, claim["verdict"]))
    columns = ["the paper says", "its figure", "we found", "our interval", "verdict"]
    return pd.DataFrame(rows, columns=columns)


def _formatted(value: float, number_format: str) -> str:
    if pd.isna(value):
        return ""
    return f"{100 * value:+.1f}" if number_format == POINTS else number_format.format(value)


def _tally(claims: pd.DataFrame) -> str:
    """Return "3 reproduced and 1 inconclusive"."""
    counts = claims["verdict"].value_counts().reindex(IN_ORDER).dropna()
    return listing(f"{count:.0f} {verdict}" for verdict, count in counts.items())

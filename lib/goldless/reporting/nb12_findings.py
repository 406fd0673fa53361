"""Notebook 12's short tables and its figure: the few claims that tell the study's story."""

import re
from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from goldless.reporting.claim import IN_ORDER, NOT_TESTABLE, OURS, Tables
from goldless.reporting.display import PALETTE, grid, listing

SETTING = "[^/]+"  # the first claim that fits is taken, and the source's come first
ADAPTED = "[^/]+, adapted"
COSINE, POINTS, SHARE = "{:+.2f}", "points", "{:.0%}"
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
SEARCHING = [
    ("BM25 wins on the documents' own sentences", "BM25/sentence/over/tuned/sentence"),
    ("BM25 wins on keywords", "BM25/keywords/over/tuned/keywords"),
    ("Semantic search wins on paraphrases", "tuned/paraphrase/over/BM25/paraphrase"),
    ("Semantic search does worse on short queries", "tuned/sentence/over/tuned/keywords"),
    ("Tuning the encoder helps, on sentences", "tuned/sentence/over/untuned/sentence"),
    ("Tuning helps on paraphrases too", "tuned/paraphrase/over/untuned/paraphrase"),
]
# A task, its score, our claim, and its baselines' claims. The strongest baseline is shown.
OWN = [
    (
        "Sort answers, with no labels",
        "AUROC (higher is better)",
        "checked/overlap/two readers",
        "checked/overlap/(MaxProb|agreement|one reader)",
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


def _fitting(claims: pd.DataFrame, pattern: str) -> pd.DataFrame:
    return claims[claims["id"].map(lambda id_: bool(re.fullmatch(pattern, id_)))]


def _written(value: float, form: str) -> str:
    if pd.isna(value):
        return ""
    return f"{100 * value:+.1f}" if form == POINTS else form.format(value)


def _beside(claims: pd.DataFrame, rows: list[tuple[str, str, str]]) -> pd.DataFrame:
    found = []
    for says, pattern, form in rows:
        for own in _fitting(claims, pattern).head(1).itertuples():
            paper, ours, low, high = (
                _written(v, form) for v in (own.paper, own.ours, own.low, own.high)
            )
            found.append((says, paper, ours, low and f"{low} to {high}", own.verdict))
    return pd.DataFrame(
        found, columns=["the paper says", "its figure", "we found", "our interval", "verdict"]
    )


def answering(claims: pd.DataFrame) -> pd.DataFrame:
    layers = _fitting(claims, "qa-table-1/.*")["id"].str.rpartition("/")[2].astype(int)
    return _beside(claims, [(s, p.replace("LAST", str(layers.max())), f) for s, p, f in ANSWERING])


def searching(claims: pd.DataFrame) -> pd.DataFrame:
    return _beside(claims, [(says, f"search-headline/{id_}", POINTS) for says, id_ in SEARCHING])


def own_methods(claims: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for task, score, ours, rivals in OWN:
        own, others = _fitting(claims, f"ours/{ours}"), _fitting(claims, f"ours/{rivals}")
        if len(own) and len(others):
            rival = others.sort_values("ours", ascending="lower" in score).iloc[0]
            name = rival["id"].rpartition("/")[2]
            rows.append((task, score, own["ours"].iloc[0], rival["ours"], name))
    return pd.DataFrame(rows, columns=["task", "score", "ours", "strongest baseline", "which is"])


def _tally(claims: pd.DataFrame) -> str:
    counts = claims["verdict"].value_counts().reindex(IN_ORDER).dropna()
    return listing(f"{count:.0f} {verdict}" for verdict, count in counts.items())


def on_verdicts(table: pd.DataFrame, paper: str) -> str:
    return f"The {paper} paper's {len(table)} main claims: {_tally(table)}."


def lists(claims: pd.DataFrame, untestable: bool) -> Iterator[tuple[str, pd.DataFrame]]:
    """Every claim, in a table for each part of a paper and for each of our notebooks."""
    ours = "Our own, from notebook " + claims["notebook"].str.partition("_")[0]
    parts = claims["part"].mask(claims["part"] == OURS, ours)
    for name in sorted(parts.unique(), key=lambda name: (name.startswith("Our"), name)):
        rows = claims[parts == name]
        shown = rows if untestable else rows[rows["verdict"] != NOT_TESTABLE]
        shown = shown.assign(claim=shown["claim"].str.split(": ", n=1).str[1])
        words = f"{name}: {_tally(rows)}"
        yield words, shown.drop(columns=["notebook", "id", "part"]).dropna(axis=1, how="all")


def by_labels(read: Tables) -> tuple[pd.Series, pd.Series]:
    """By the number of labels: half the width of an accuracy's interval, and search's regret."""
    ours = "criterion == 'overlap' and method == 'two readers'"
    widths = read("tables/label_worth.csv").query(ours).set_index("labels")["width"]
    widths[0] = read("tables/estimation_summary.csv").query(ours)["mean_width"].item()
    marks = read("tables/marks.csv").query("way == 'chosen pairs' and wrong == 0")
    regrets = marks.groupby("marks")["regret"].mean()
    regrets[0] = read("tables/label_free.csv").query("method == 'hard queries'")["regret"].mean()
    return 50 * widths.sort_index(), 100 * regrets.sort_index()


def on_labels(widths: pd.Series, regrets: pd.Series) -> str:
    few, some = (min(own.index[1:], key=lambda n: abs(n - 100)) for own in (widths, regrets))
    return (
        f"With {few} labels, a reader's accuracy is known to ±{widths[few]:.1f} points, not "
        f"±{widths[0]:.1f}. With {some} labels, the chosen search system is {regrets[some]:.1f} "
        f"points behind the best, not {regrets[0]:.1f}"
    )


def figure(widths: pd.Series, regrets: pd.Series) -> Figure:
    drawn, axes = grid(1, 2, 5.2, 3.3)
    panels = [
        (widths, "±{:.1f}", "Question answering: how unsure is the accuracy?", "points out of 100"),
        (regrets, "{:.1f}", "Search: how far is our choice from the best?", "points of nDCG@10"),
    ]
    for ax, (values, form, title, unit) in zip(axes[0], panels, strict=True):
        names = [str(count or "none") for count in values.index]
        bars = ax.bar(
            names, values, color=[PALETTE[0 if n else 1] for n in values.index], width=0.6
        )
        ax.bar_label(bars, [form.format(value) for value in values], padding=2)
        ax.set(title=title, xlabel="yes-or-no labels that a person gives")
        ax.set(ylabel=f"{unit} (lower is better)")
        ax.margins(y=0.15)
        ax.grid(axis="x", visible=False)
    return drawn

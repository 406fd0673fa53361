"""The study's diagrams. They are pictures, so they show wherever a notebook does."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

from goldless.reporting.display import PALETTE

WIDTH, HEIGHT = 1.78, 0.8  # of a box, in inches
ACROSS, DOWN = 2.08, 1.16  # from one box to the next
PAPER, OURS = "the paper's method", "added by this study"


@dataclass(frozen=True)
class Box:
    column: float
    row: float
    text: str
    notebook: str = ""
    is_ours: bool = False


@dataclass(frozen=True)
class Diagram:
    name: str
    title: str
    boxes: dict[str, Box]
    paths: Sequence[str]  # each names the boxes that its arrows join, in order


ANSWERS = Diagram(
    "answering pipeline",
    "Question answering: can a reader's hidden states show whether its answer is right?",
    {
        "data": Box(0, 0, "Questions, each\nwith its passage", "01"),
        "reader": Box(1, 0, "A reader marks\nthe answer", "02"),
        "cosines": Box(2, 0, "Measure how its\ntokens cluster", "03"),
        "tests": Box(3, 0, "Compare right and\nwrong answers", "04"),
        "classifier": Box(4, 0, "Train a classifier:\nright or wrong?", "05"),
        "judge": Box(2, 1, "No gold answer: ask\na second reader", "06", True),
        "estimate": Box(3, 1, "Estimate accuracy,\nwith 0 or 100 labels", "07", True),
        "others": Box(4, 1, "Judge any other\nsystem's answers", "07b", True),
    },
    ["data reader cosines tests classifier", "reader judge estimate others"],
)
SEARCH = Diagram(
    "search pipeline",
    "Search: can queries made from the documents show which search system is best?",
    {
        "corpus": Box(0, 0.5, "Documents, cut\ninto sentences", "08"),
        "central": Box(1, 0, "LexRank picks one\nsentence of each", "08"),
        "query": Box(2, 0, "Reword it, or cut\nit down: a query", "08"),
        "encoder": Box(1, 1, "Train an encoder\non the documents", "09"),
        "index": Box(2, 1, "Index each sentence:\ntext, vector, source", "10"),
        "search": Box(3, 0.5, "Search by BM25,\nand by cosine", "10"),
        "hits": Box(4, 0.5, "Did the query's own\ndocument come back?", "10"),
        "validity": Box(3, 1.6, "Would real queries\npick the same system?", "11", True),
        "marks": Box(4, 1.6, "Pick it with a\nhundred judgments", "11b", True),
    },
    ["corpus central query search hits", "corpus encoder index search validity marks"],
)
STUDY = Diagram(
    "map",
    "The study has two halves: question answering, and search",
    {
        "qa": Box(0, 0, "Question answering:\nrebuild the paper", "01 to 05"),
        "trust": Box(1, 0, "Try it with no gold,\nand with 100 labels", "06 to 07b", True),
        "search": Box(0, 1, "Search:\nrebuild the paper", "08 to 10"),
        "choose": Box(1, 1, "Try it on real queries,\nand with 100 labels", "11 and 11b", True),
        "findings": Box(2, 0.5, "What holds?", "12", True),
    },
    ["qa trust findings", "search choose findings"],
)
TWO_READERS = Diagram(
    "checker",
    "Two readers meet the same question, and the second says how far it backs the first",
    {
        "question": Box(0, 0.5, "A question, with\nits passage"),
        "reader": Box(1, 0, "The reader gives\nan answer"),
        "checker": Box(1, 1, "The checker scores each\nspan, and “no answer”"),
        "support": Box(2, 0, "Support: is this\nthe right span?"),
        "null": Box(2, 1, "Null odds: is there\nan answer at all?"),
        "right": Box(3, 0.5, "The chance that\nthe answer is right"),
    },
    ["question reader support right", "question checker null right", "checker support"],
)
TRAININGS = Diagram(
    "recipe",
    "The recipe has two stages. We also try each stage alone",
    {
        "bert": Box(0, 0.5, "A plain BERT"),
        "mlm": Box(1, 0, "MLM, on rulings:\nguess hidden words"),
        "tsdae": Box(1, 1, "TSDAE, on rulings:\nrebuild a sentence"),
        "sts": Box(2, 0.5, "STS, on pairs: match\npeople's scores"),
        "encoder": Box(3, 0.5, "A sentence encoder"),
    },
    ["bert mlm sts encoder", "bert tsdae sts"],
)
MARKING = Diagram(
    "rounds",
    "Each round of marks improves the guesses, which choose the next round",
    {
        "log": Box(0, 0, "Real queries, with\nno judgments"),
        "pool": Box(1, 0, "Pool every system's\ntop ten"),
        "guess": Box(2, 0, "Guess each pair's\nchance of relevance"),
        "score": Box(3, 0, "Score the systems\nby those chances"),
        "choose": Box(3, 1, "Choose the 25 pairs\nthat would tell most"),
        "mark": Box(2, 1, "A person marks them\nyes or no"),
    },
    ["log pool guess score choose mark guess"],
)


def holding(number: str) -> Diagram:
    """The part of the study in which this notebook lies."""
    found = (d for d in (ANSWERS, SEARCH) if number in {b.notebook for b in d.boxes.values()})
    return next(found, STUDY)


def draw(diagram: Diagram, here: str = "") -> Figure:
    """The steps of the notebook `here` are in colour."""
    boxes = diagram.boxes.values()
    right, bottom = max(b.column for b in boxes) * ACROSS, max(b.row for b in boxes) * DOWN
    has_key = any(box.is_ours for box in boxes)
    limits = (-1, right + 1), (bottom + 0.5 + 0.25 * has_key, -0.5)
    figure = plt.figure(figsize=[abs(end - start) for start, end in limits], layout="none")
    ax = figure.add_axes((0, 0, 1, 1), xlim=limits[0], ylim=limits[1])
    ax.axis("off")
    patches = {}
    for name, box in diagram.boxes.items():
        x, y, is_here = box.column * ACROSS, box.row * DOWN, bool(here) and box.notebook == here
        patches[name] = ax.add_patch(
            FancyBboxPatch(
                (x - WIDTH / 2, y - HEIGHT / 2),
                WIDTH,
                HEIGHT,
                "round,pad=0,rounding_size=0.08",
                facecolor=PALETTE[0] if is_here else "0.96",
                edgecolor="0.3",
                linestyle="--" if box.is_ours else "-",
            )
        )
        font: dict[str, Any] = {
            "ha": "center",
            "va": "center",
            "color": "white" if is_here else "0.1",
        }
        ax.text(x, y + 0.1 * bool(box.notebook), box.text, size=9.5, **font)
        label = "you are here" if is_here else f"notebook{'s' * (' ' in box.notebook)}"
        if box.notebook:
            text = f"{here}: {label}" if is_here else f"{label} {box.notebook}"
            ax.text(x, y - 0.25, text, size=8.5, weight="bold", **font)
    for ends in (pair for path in diagram.paths for pair in pairwise(path.split())):
        start, end = (
            (b.column * ACROSS, b.row * DOWN) for b in map(diagram.boxes.__getitem__, ends)
        )
        first, second = (patches[name] for name in ends)
        style: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 14, "color": "0.3"}
        ax.add_patch(FancyArrowPatch(start, end, patchA=first, patchB=second, **style))
    if has_key:
        key = f"Solid boxes: {PAPER}. Dashed boxes: {OURS}."
        ax.text(-WIDTH / 2, bottom + 0.62, key, size=9, color="0.3", va="center")
    return figure

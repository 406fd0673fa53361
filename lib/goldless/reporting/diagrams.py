"""The study's diagrams. They are pictures, so they show wherever a notebook does."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

from goldless.reporting.display import PALETTE

WIDTH, HEIGHT = 1.78, 0.8  # of a box, in inches
ACROSS, DOWN = 2.08, 1.16  # from one box to the next
PAPER, OURS = "the paper's method", "added by this study"


@dataclass(frozen=True)
class Box:
    """A step, at its place in the diagram's grid. It is dashed if this study added it."""

    column: float
    row: float
    text: str
    notebook: str = ""
    is_ours: bool = False


@dataclass(frozen=True)
class Diagram:
    """Boxes by their names, and the arrows between them."""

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
        "why": Box(4, 1, "Why is the paper's\nscore so high?", "05b", True),
        "chat": Box(3, 1, "Repeat it on a chat\nmodel's own words", "06b", True),
        "judge": Box(1, 2, "No gold answer: ask\na second reader", "06", True),
        "estimate": Box(2, 2, "Estimate accuracy,\nwith 0 or 100 labels", "07", True),
        "others": Box(3, 2, "Judge any other\nreader's answers", "07b", True),
        "prose": Box(4, 2, "Judge a chatbot's\nparagraphs", "07c", True),
    },
    [
        "data reader cosines tests classifier why",
        "tests chat",
        "reader judge estimate others prose",
    ],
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
        "validity": Box(2, 2.1, "Would real queries\npick the same system?", "11", True),
        "marks": Box(3, 2.1, "Pick it with a\nhundred judgments", "11b", True),
        "judges": Box(4, 2.1, "Let a language\nmodel judge too", "11c", True),
    },
    ["corpus central query search hits", "corpus encoder index search validity marks judges"],
)
STUDY = Diagram(
    "map",
    "The study has two halves: question answering, and search",
    {
        "qa": Box(0, 0, "Question answering:\nrebuild the paper", "01 to 05b"),
        "trust": Box(1, 0, "Try it with no gold,\nand with 100 labels", "06 to 07c", True),
        "search": Box(0, 1, "Search:\nrebuild the paper", "08 to 10"),
        "choose": Box(1, 1, "Try it on real queries,\nand with 100 labels", "11 to 11c", True),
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
ABSTAINING = Diagram(
    "abstaining",
    "A probable cause: a reader that says “no answer” makes mistakes that anyone can spot",
    {
        "mix": Box(0, 0, "It trains on questions\nthat have no answer"),
        "reply": Box(1, 0, "It replies [CLS] to\nthose that have one"),
        "wrong": Box(2, 0, "That is one token,\nand always wrong"),
        "length": Box(3, 0, "The heuristic sees\nthe length"),
        "score": Box(4, 0, "A high macro F1,\nwith no cosine"),
    },
    ["mix reply wrong length score"],
)
WRITING = Diagram(
    "writing",
    "A chat model writes its answer, and we measure the tokens that it wrote",
    {
        "prompt": Box(0, 0.5, "A passage, a question\nand Answer: “"),
        "write": Box(1, 0.5, "Write the likeliest\ntoken, until ”"),
        "probability": Box(2, 0, "Multiply the tokens'\nprobabilities"),
        "states": Box(2, 1, "Take their states:\ncosines, and a probe"),
        "right": Box(3, 0.5, "Is the answer\nright?"),
    },
    ["prompt write probability right", "write states right"],
)
GROUNDING = Diagram(
    "grounding",
    "The grounding judge counts the new words of each statement that its evidence does not entail",
    {
        "answer": Box(0, 0.5, "An answer, cut\ninto statements"),
        "words": Box(1.5, 0, "Count each one's\nnew words"),
        "evidence": Box(1, 1, "Find its three most\nalike sentences"),
        "doubt": Box(2, 1, "Doubt: do they fail\nto entail it?"),
        "product": Box(3, 0.5, "Add up new words\ntimes doubt"),
        "chance": Box(4, 0.5, "The chance that\nit is all supported"),
    },
    ["answer words product chance", "answer evidence doubt product"],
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
        "taught": Box(1, 1, "Generated queries\ngive a first guess"),
        "pool": Box(1, 0, "Pool every system's\ntop ten"),
        "guess": Box(2, 0, "Guess each pair's\nchance of relevance"),
        "score": Box(3, 0, "Score the systems\nby those chances"),
        "choose": Box(3, 1, "Choose the 25 pairs\nthat would tell most"),
        "mark": Box(2, 1, "A person marks them\nyes or no"),
    },
    ["log pool guess score choose mark guess", "taught guess"],
)


def for_notebook(number: str) -> Diagram:
    """The half of the study that has a box for this notebook, or else the map of the whole."""
    for diagram in (ANSWERS, SEARCH):
        if any(box.notebook == number for box in diagram.boxes.values()):
            return diagram
    return STUDY


def draw(diagram: Diagram, here: str = "") -> Figure:
    """Draw the diagram, with the steps of the notebook numbered `here` in colour."""
    boxes = diagram.boxes
    right = max(box.column for box in boxes.values()) * ACROSS
    bottom = max(box.row for box in boxes.values()) * DOWN
    has_key = any(box.is_ours for box in boxes.values())
    key_height = 0.25 if has_key else 0
    x_limits, y_limits = (-1, right + 1), (bottom + 0.5 + key_height, -0.5)  # y runs downwards
    inches = x_limits[1] - x_limits[0], y_limits[0] - y_limits[1]
    figure = plt.figure(figsize=inches, layout="none")
    ax = figure.add_axes((0, 0, 1, 1), xlim=x_limits, ylim=y_limits)
    ax.axis("off")

    patches = {name: _draw_box(ax, box, here) for name, box in boxes.items()}
    for path in diagram.paths:
        for start, end in pairwise(path.split()):
            arrow = FancyArrowPatch(
                _centre(boxes[start]),
                _centre(boxes[end]),
                patchA=patches[start],
                patchB=patches[end],
                arrowstyle="-|>",
                mutation_scale=14,
                color="0.3",
            )
            ax.add_patch(arrow)
    if has_key:
        key = f"Solid boxes: {PAPER}. Dashed boxes: {OURS}."
        ax.text(-WIDTH / 2, bottom + 0.62, key, size=9, color="0.3", va="center")
    return figure


def _centre(box: Box) -> tuple[float, float]:
    return box.column * ACROSS, box.row * DOWN


def _draw_box(ax: Axes, box: Box, here: str) -> FancyBboxPatch:
    x, y = _centre(box)
    is_here = bool(here) and box.notebook == here
    patch = FancyBboxPatch(
        (x - WIDTH / 2, y - HEIGHT / 2),
        WIDTH,
        HEIGHT,
        "round,pad=0,rounding_size=0.08",
        facecolor=PALETTE[0] if is_here else "0.96",
        edgecolor="0.3",
        linestyle="--" if box.is_ours else "-",
    )
    ax.add_patch(patch)
    font: dict[str, Any] = {"ha": "center", "va": "center", "color": "white" if is_here else "0.1"}
    if not box.notebook:
        ax.text(x, y, box.text, size=9.5, **font)
        return patch
    if is_here:
        heading = f"{here}: you are here"
    elif " " in box.notebook:  # such as "08 to 10"
        heading = f"notebooks {box.notebook}"
    else:
        heading = f"notebook {box.notebook}"
    ax.text(x, y + 0.1, box.text, size=9.5, **font)
    ax.text(x, y - 0.25, heading, size=8.5, weight="bold", **font)
    return patch

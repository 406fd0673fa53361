"""The exercises' checks, and the boxes to type in."""

import json

import ipywidgets
import numpy as np
import pytest

from goldless import InputError
from goldless.paths import NOTEBOOKS
from goldless.study import steps, student

CASES = [((1, 2), 0.5), ((1, 3), 0.333)]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda a, b: a / b, "passes all 2 checks"),
        (lambda a, b: None, "returns nothing yet"),
        (lambda a, b: 0.5, "(1, 3)` should be `0.333`, but yours gives `0.5`"),
        (lambda a, b: [a / b] * 2, "Not yet"),
        (lambda a, b: "half", "Not yet"),
        (lambda a, b: [a] @ [b], "The arguments are plain lists"),
        (lambda a, b: a / (b - 3) * -0.5, "(1, 3)` stops with `ZeroDivisionError"),
        (lambda a, b: (a / b for _ in "x"), "gives a generator"),
        (lambda a, b: object(), "yours gives `<object object"),
    ],
)
def test_the_verdict_names_the_case_that_fails(function, message):
    assert message in student.verdict(function, CASES)


def test_a_function_that_changes_its_argument_spoils_no_case():
    cases = [(([1, 2],), 2)]
    assert "Right" in student.verdict(list.pop, cases) and cases == [(([1, 2],), 2)]


def cosine(u, v):
    return np.dot(u, v) / np.linalg.norm(u) / np.linalg.norm(v)


def dcg(grades):
    return sum(grade / np.log2(rank + 2) for rank, grade in enumerate(grades))


@pytest.mark.parametrize(
    ("number", "mistake"),
    [
        ("00", lambda u, v: abs(cosine(u, v))),
        ("04", lambda ps: [min(p * len(ps), 1) for p in sorted(ps)]),
        ("07", lambda p, some, y, slope: np.mean(p) + slope * (np.mean(y) - np.mean(some))),
        ("07c", lambda a, p: np.mean([word not in p.lower() for word in a.lower().split()])),
        ("10", lambda r, s, k: np.mean([b in a[: k + 1] for a, b in zip(r, s, strict=True)])),
        ("11", lambda retrieved, _: dcg(retrieved) / dcg(sorted(retrieved, reverse=True))),
        ("11c", lambda finds, _, p: finds * p / (finds * p + (1 - finds) * (1 - p))),
        ("12", lambda gap, low, high: -1 if high < 0.01 else int(low > 0)),
    ],
)
def test_an_exercises_cases_catch_the_usual_mistake(number, mistake):
    (path,) = NOTEBOOKS.glob(f"{number}_*.ipynb")
    sources = ("".join(cell["source"]) for cell in json.loads(path.read_bytes())["cells"])
    names = {"check": lambda function, cases: None}
    exec(next(source for source in sources if "# your code goes here" in source), names)
    assert "should be" in student.verdict(mistake, names["cases"])


@pytest.mark.parametrize("name", steps.NEEDS)
def test_every_notebook_has_a_diagram_and_a_function_to_write(name):
    cells = json.loads((NOTEBOOKS / f"{name}.ipynb").read_bytes())["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    assert "run.diagram()" in code and "# your code goes here" in code and "check(my_" in code


def test_with_nobody_to_type_it_shows_a_still(monkeypatch):
    queries, shown = [], []
    monkeypatch.setattr(student, "display", shown.append)
    student.play(lambda query: queries.append(query), query="bees")
    assert (queries, shown) == (["bees"], [])


def test_a_box_passes_on_what_is_typed_and_an_error_is_one_line(monkeypatch):
    queries, shown, messages = [], [], []
    monkeypatch.setattr(student, "is_live_notebook", lambda: True)
    monkeypatch.setattr(student, "display", shown.append)
    monkeypatch.setattr(student, "say", messages.append)

    def show(query):
        if query == "?":
            raise InputError("No text.")
        queries.append(query)

    student.play(show, query="bees")
    widgets = shown[0].children
    (box,) = (widget for widget in widgets if isinstance(widget, ipywidgets.Textarea))
    (button,) = (widget for widget in widgets if isinstance(widget, ipywidgets.Button))
    for text in ("wasps", " ", "?"):
        box.value = text
        button.click()
    assert queries == ["bees", "wasps"] and "Type your own query" in messages[0]
    assert messages[-4:] == ["*Working…*", "Type a query.", "*Working…*", "No text."]

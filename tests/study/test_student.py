"""The exercises' checks, and the boxes to type in."""

import json

import ipywidgets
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
    ],
)
def test_the_verdict_names_the_case_that_fails(function, message):
    assert message in student.verdict(function, CASES)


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
    monkeypatch.setattr(student, "_can_type", lambda: True)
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
    assert (queries, messages) == (["bees", "wasps"], ["Type a query.", "No text."])

import pandas as pd
import pytest

from goldless.reporting import display, figures
from goldless.reporting.display import listing, out_of, p_value, points, side


@pytest.mark.parametrize(
    ("low", "high", "word"),
    [(0.1, 0.3, "up"), (-0.3, -0.1, "down"), (-0.1, 0.3, "?"), (0, 0.3, "?"), (-0.3, 0, "?")],
)
def test_an_interval_takes_a_side_only_if_it_misses_zero(low, high, word):
    assert side(low, high, above="up", below="down", neither="?") == word


@pytest.mark.parametrize(
    ("flags", "text"),
    [
        ([True, False, False], "1 of 3 runs"),
        ([True, True, True], "all 3 runs"),
        ([False, False, False], "none of the 3 runs"),
        ([True, True], "both runs"),
        ([True], "1 of 1 runs"),
        ([False], "0 of 1 runs"),
    ],
)
def test_true_flags_are_counted(flags, text):
    assert out_of(iter(flags), "runs") == text
    assert out_of(flags) == text.removesuffix(" runs")


def test_points_are_hundredths_and_keep_their_sign():
    assert (points(0.025), points(-0.025)) == ("2.5 points", "-2.5 points")
    assert (points(0.025, signed=True), points(-0.1, signed=True)) == (
        "+2.5 points",
        "-10.0 points",
    )


@pytest.mark.parametrize(
    ("items", "text"), [([], "none"), ([1], "1"), ([1, 2], "1 and 2"), ([1, 2, 3], "1, 2 and 3")]
)
def test_a_list_in_words(items, text):
    assert listing(items) == text


def test_a_tiny_p_value_is_not_rounded_to_zero():
    assert (p_value(0.0004), p_value(0.0321)) == ("< 0.001", "0.032")


def test_no_two_dollar_signs_of_a_text_can_be_paired_as_mathematics(monkeypatch):
    shown = []
    monkeypatch.setattr(display, "display", shown.append)
    display.say(display.plain("$5 and $6"))
    assert shown[0].data == "<span>&#36;</span>5 and <span>&#36;</span>6"


def test_a_method_keeps_its_colour_and_marker_from_figure_to_figure():
    def style_of(method, methods):
        table = pd.DataFrame({"method": methods, "row": "a", "value": 0.5, "low": 0, "high": 1})
        lines = figures.intervals(table, "value", "row", "", hue="method").axes[0].lines
        (line,) = (line for line in lines if line.get_label() == method)
        return line.get_color(), line.get_marker()

    assert style_of("support", ["MaxProb", "support"]) == style_of("support", ["support"])

import pytest

from goldless.text.excerpts import Excerpts

FILLER = "Nothing of note happened on that day. " * 60


@pytest.mark.parametrize("where", [0, 1140, len(FILLER)])
def test_a_long_text_shows_its_opening_and_its_match(where):
    text = f"Annual report\n\n{FILLER[:where]}The tenants stopped paying. {FILLER[where:]}"
    shown = Excerpts("en")("tenant pays on the day", text)
    assert shown.startswith("Annual report") and "The tenants stopped paying." in shown
    assert len(shown) < 1200
    assert all(part.strip() in " ".join(text.split()) for part in shown.split("…"))


def test_a_short_text_is_whole_and_words_need_no_spaces():
    assert Excerpts("en")("x", "One  line.\nAnother.") == "One line. Another."
    assert "房租" in Excerpts("other")("房租", "天气很好" * 900 + "房租" + "天气很好" * 900)

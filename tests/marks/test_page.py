"""The page, opened from a file in a real browser."""

import pytest
from playwright.sync_api import expect

from goldless.io.output_folder import guarded
from goldless.marks.cards import Card, Part
from goldless.marks.page import page

RUBRIC = "## Rules\n\n- A refusal is **no**.\n- It costs $5 or ${six}."
FILLER = "Nothing of note happens in this sentence. " * 150


def card_of(question, *parts):
    return Card("Question", question, parts or (Part("Answer", "Paris"),), "Is this answer right?")


def arguments(checks="abc", **changes):
    """A row and a card for each check, whose question is that check."""
    return {
        "title": "Mark these answers",
        "rubric": RUBRIC,
        "file_name": "to_label.csv",
        "rows": [{"correct": "", "marker": "", "check": check} for check in checks],
        "cards": {position: card_of(check) for position, check in enumerate(checks)},
        "verdict_column": "correct",
    } | changes


@pytest.fixture
def written(tmp_path):
    """Return a function that writes a page to a new file."""

    def write(checks="abc", **changes):
        path = tmp_path / f"mark{len(list(tmp_path.glob('*.html')))}.html"
        path.write_bytes(page(**arguments(checks, **changes)))
        return path

    return write


@pytest.fixture
def verdicts(tmp_path):
    """Return a function that saves from a tab, and gives the file's verdicts."""
    return lambda tab: [row["correct"] for row in tab.save(tmp_path / "saved.csv")]


def is_in_sight(tab, selector):
    """Whether the first displayed match is what one sees at its place on the screen."""
    return tab.page.locator(f"{selector}:visible").first.evaluate(
        """element => {
            const box = element.getClientRects()[0];
            const seen = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
            return element.contains(seen);
        }"""
    )


def warns_before_leaving(tab):
    return not tab.page.evaluate("dispatchEvent(new Event('beforeunload', {cancelable: true}))")


def test_the_same_arguments_give_the_same_bytes():
    assert page(**arguments()) == page(**arguments())


def test_it_opens_with_the_rubric_and_needs_a_name(tab, written, verdicts):
    tab.open(written())
    assert "3 items" in tab.text()
    assert "A refusal is no.\nIt costs $5 or ${six}." in tab.text()
    assert "JavaScript" not in tab.text()
    for blank in ("", "  "):
        tab.start(blank)
        assert "Item 1" not in tab.text()
    tab.page.get_by_label("Your name").press_sequentially("Yun Wu\n")
    assert verdicts(tab) == ["", "", ""]
    assert tab.download_name == "to_label-yun-wu.csv"


def test_keys_mark_and_undo(tab, written, verdicts):
    tab.open(written(), "Alice").press("uyy")
    assert "Item 3 of 3" in tab.text()
    tab.press("u")
    assert tab.text(".question") == "b"
    tab.press("Ny")
    assert tab.finished()
    assert "send it back to whoever sent you this page" in tab.text()
    tab.press("n")
    assert verdicts(tab) == ["yes", "no", "yes"]
    tab.press("un")
    assert verdicts(tab) == ["yes", "no", "no"]


def test_buttons_mark_and_undo(tab, written, verdicts):
    tab.open(written(), "Alice")
    for button in ("No", "No", "Undo", "Yes"):
        tab.click(button)
    assert verdicts(tab) == ["no", "yes", ""]


def test_no_slip_marks_or_skips_an_item(tab, written, verdicts):
    tab.open(written("abcd"), "Alice")
    tab.press(["Control+y", "Alt+y", "Meta+y", "ArrowRight", "s"])
    tab.click("Rules")
    assert "A refusal is no." in tab.text("dialog")
    tab.press(["y", "Escape"])
    assert tab.text(".question") == "a"
    for _ in range(3):
        tab.page.keyboard.down("n")  # held
    tab.page.keyboard.up("n")
    tab.page.locator("#yes").dblclick()
    tab.press(["Space", "Enter"])
    assert verdicts(tab) == ["no", "yes", "", ""]


def test_keys_work_on_a_cyrillic_keyboard(tab, written, verdicts):
    tab.open(written(), "Алиса")
    tab.page.dispatch_event("body", "keydown", {"key": "н", "code": "KeyY"})
    assert verdicts(tab) == ["yes", "", ""]
    assert "алиса" in tab.text("#news")


def test_it_says_which_marks_are_in_no_file(tab, written, verdicts):
    path = written()
    tab.open(path, "Alice").press("yn")
    assert tab.text("#saved") == "2 marks not yet in a file"
    verdicts(tab)
    assert tab.open(path, "Alice").text("#saved") == "All marks saved to a file"
    tab.press("uy")
    assert tab.text("#saved") == "1 mark not yet in a file"
    assert not warns_before_leaving(tab)


def test_closing_the_tab_loses_nothing(tab, written, verdicts):
    path = written()
    tab.open(path, "Alice").press("ny")
    tab.open(path).click("Continue as Alice (2 of 3 marked)")
    assert tab.text(".question") == "c"
    tab.open(path, " alice ").press("u")
    assert verdicts(tab) == ["no", "", ""]


def test_marks_follow_their_rows_to_a_new_page_but_not_to_a_new_rubric(tab, written, verdicts):
    tab.open(written("ab"), "Alice").press("yn")
    assert verdicts(tab.open(written("ab", rubric="Be strict."), "Alice")) == ["", ""]
    assert verdicts(tab.open(written("xbya"), "Alice")) == ["", "no", "", "yes"]
    tab.press("u")
    assert tab.text(".question") == "a"
    tab.press("n")
    assert tab.text(".question") == "x"


def test_rows_with_one_check_are_marked_one_by_one(tab, written, verdicts):
    path = written("aaa")
    tab.open(path, "Alice").press("yn")
    assert verdicts(tab.open(path, "Alice")) == ["yes", "no", ""]


def test_rows_with_no_check_are_known_by_their_cards(tab, written, verdicts):
    rows = [{"id": "1"}, {"id": "2"}]
    tab.open(written("ab", rows=rows), "Alice").press("y")
    assert verdicts(tab.open(written("ba", rows=rows), "Alice")) == ["", "yes"]


def test_a_second_person_starts_blank_and_destroys_nothing(tab, written, verdicts):
    path = written()
    tab.open(path, "Alice").press("yy")
    tab.open(path, "Bob").press("uun")
    assert verdicts(tab) == ["no", "", ""]
    tab.click("Rules")
    tab.click("I am not Bob")
    tab.start("Alice")
    assert verdicts(tab) == ["yes", "yes", ""]


def test_two_tabs_keep_each_others_marks(tab, written, verdicts):
    path = written()
    tab.open(path, "Alice")
    other = tab.another().open(path, "Alice")
    tab.press("y")
    expect(other.page.locator(".question")).to_have_text("b")
    other.press("n")
    expect(tab.page.locator(".question")).to_have_text("c")
    assert verdicts(tab) == ["yes", "no", ""]


def test_a_tab_that_missed_a_mark_neither_replaces_it_nor_marks_the_next(tab, written, verdicts):
    path = written()
    tab.context.add_init_script("addEventListener('storage', e => e.stopImmediatePropagation())")
    tab.open(path, "Alice")
    tab.another().open(path, "Alice").press("y")
    expect(tab.page.locator(".question")).to_have_text("a")
    tab.page.evaluate(
        "async () => { while (localStorage.length < 2) await new Promise(r => setTimeout(r, 20)) }"
    )
    tab.press("n")
    assert "already marked in another tab" in tab.text()
    assert verdicts(tab) == ["yes", "", ""]


def test_without_storage_it_says_so_and_still_saves(tab, written, verdicts):
    tab.context.add_init_script(
        "Object.defineProperty(window, 'localStorage', {get() { throw new Error('denied') }})"
    )
    assert "cannot keep your marks" in tab.open(written()).text()
    tab.start("Alice")
    tab.press("yyun")
    assert warns_before_leaving(tab)
    assert verdicts(tab) == ["yes", "no", ""]
    assert not warns_before_leaving(tab)


def test_storage_may_fill_up_half_way(tab, written, verdicts):
    tab.open(written(), "Alice").press("y")
    tab.page.evaluate(
        """() => {
            for (let size = 2 ** 23; size >= 1; size /= 2) {
                try { localStorage.setItem(size, "x".repeat(size)) } catch {}
            }
        }"""
    )
    assert "cannot keep your marks" not in tab.text()
    tab.press("n")
    assert "cannot keep your marks" in tab.text()
    assert warns_before_leaving(tab)
    assert verdicts(tab) == ["yes", "no", ""]


def test_the_file_is_the_sheet_with_every_other_cell_as_it_was(tab, written, tmp_path):
    cells = ['a "b", c', "1\n2\r\n3\r4", "</script><!--", " é 😀\u2028\x00\u202e ", "'=1", "$x", ""]
    rows = [
        {"text": cell, "correct": "", "7": "007", "marker": "", "check": str(position)}
        for position, cell in enumerate([*cells, "\ud800"])
    ]
    rows[0] |= {"correct": "1", "marker": "Earlier"}
    tab.open(written(rows=rows, cards={2: card_of("c"), 1: card_of("b")}), '=Al, "ice"/..')
    assert "Item 1 of 2" in tab.text()
    tab.press("n")
    saved = tab.save(tmp_path / "saved.csv")
    rows[1] |= {"correct": "no", "marker": guarded('=Al, "ice"/..')}
    rows[-1]["text"] = "\ufffd"
    assert saved == rows
    assert tab.download_name == "to_label-al-ice.csv"
    head = b"\xef\xbb\xbftext,correct,7,marker,check\r\n"
    assert (tmp_path / "saved.csv").read_bytes().startswith(head)


def test_hostile_text_is_shown_and_does_nothing(tab, written):
    hostile = (
        "</script></title><script>window.ran = 1</script><style>* {display: none}</style>"
        '<img src="missing.png" onerror="window.ran = 1"><!--'
    )
    markdown = f"## Title\n\n{hostile}\n\n![cat](cat.png) [go](javascript:ran=1)"
    card = Card(hostile, hostile, (Part(hostile, markdown, source=hostile),), hostile)
    requests = []
    tab.context.on("request", lambda request: requests.append(request.url))
    path = written("a", title=hostile, rubric=markdown, cards={0: card})
    assert tab.open(path).text().count(hostile) == 2
    tab.start("<img src=x.png>")
    assert tab.page.locator("#card").text_content().count(hostile) == 7
    assert "go (javascript:ran=1)" in tab.text()
    assert tab.page.locator("img, a").count() == 0
    assert tab.page.evaluate("window.ran") is None
    assert requests == [path.as_uri()]


def test_the_policy_would_stop_a_tag_that_slipped_through(tab, written):
    refused = tab.open(written()).page.evaluate(
        """() => new Promise(resolve => {
            const refused = [];
            addEventListener("securitypolicyviolation", event => {
                if (refused.push(event.effectiveDirective) === 2) resolve(refused.sort());
            });
            setTimeout(() => resolve(refused), 10000);
            document.body.innerHTML = '<img src="missing.png" onerror="window.ran = 1">';
        })"""
    )
    assert refused == ["img-src", "script-src-attr"]


def test_the_whole_text_and_the_text_as_written(tab, written):
    card = card_of("a", Part("Document", "## Title\n…", whole="## Title\n\nThe rest"))
    tab.open(written("ab", cards={0: card, 1: card}), "Alice")
    assert "The rest" not in tab.text()
    tab.press("w")
    assert "The rest" in tab.text()
    assert "##" not in tab.text()
    tab.click("As written")
    assert "## Title\n\nThe rest" in tab.text()
    tab.press("y")
    assert "## Title\n…" in tab.text()


@pytest.mark.parametrize(("width", "height"), [(360, 640), (740, 360), (1280, 720)])
def test_a_long_passage_opens_at_its_span(tab, written, width, height):
    span = (len(FILLER), len(FILLER) + 5)
    passage = Part("Passage", f"{FILLER}Paris. {FILLER}", span=span)
    tab.open(written("a", cards={0: card_of("Where?", Part("Answer", "Paris"), passage)}))
    tab.page.set_viewport_size({"width": width, "height": height})
    tab.start("Alice")
    for selector in (".question", ".pinned .written", "mark", ".asked", "#yes", "#no", "#undo"):
        assert is_in_sight(tab, selector), selector


def test_nothing_is_wider_than_a_phone(tab, written):
    wide = "w" * 200
    text = f"# {wide}\n\n{wide}\n\n```\n{wide}\n```\n\n|{'column|' * 20}\n|{'-|' * 20}\n"
    card = card_of(wide, Part("Document", text, whole=text * 2, source=wide))
    tab.open(written("a", title=wide, rubric=text, cards={0: card}))
    tab.page.set_viewport_size({"width": 360, "height": 640})

    def too_wide():
        return tab.page.locator("html, .pinned, .parts, #end, dialog").evaluate_all(
            "all => all.filter(box => box.scrollWidth > box.clientWidth).map(box => box.tagName)"
        )

    assert not too_wide()
    tab.start(wide[:80])
    for button in tab.page.locator("button:visible").all():
        assert button.bounding_box()["height"] >= 44
    for button in ("Whole text", "Rules", "Back to marking", "As written", "Yes", "Save file"):
        tab.click(button)
        assert not too_wide(), button


def test_a_phone_shows_all_of_a_line_of_code_and_squeezes_no_column(tab, written):
    sentence = "It is so in all of the old ones as it is in the new. "
    table = f"|{'`a_rather_long_name`|' * 3}Use|\n|-|-|-|-|\n|1|2|3|{sentence}|"
    card = card_of("a", Part("Document", f"```\n{sentence * 2}\n```\n\n{table}"))
    tab.open(written("a", cards={0: card}), "Alice")
    tab.page.set_viewport_size({"width": 375, "height": 667})
    assert tab.page.locator("pre").evaluate("code => code.scrollWidth <= code.clientWidth")
    assert tab.page.locator("td").last.bounding_box()["width"] > 150


def test_on_a_phone_the_way_to_go_on_is_above_the_rules(tab, written):
    path = written(rubric=FILLER)
    tab.open(path, "Alice").press("y")
    tab.open(path).page.set_viewport_size({"width": 375, "height": 667})
    assert is_in_sight(tab, "#people button")


def test_right_to_left_text_starts_on_the_right(tab, written):
    parts = (Part("Answer", "שלום", span=(0, 4)), Part("Document", "- עולם\n- ספר", span=(2, 6)))
    tab.open(written("a", cards={0: card_of("מה זה?", *parts)}), "Alice")
    expect(tab.page.locator(".question")).to_have_css("direction", "rtl")
    lefts = [mark.bounding_box()["x"] for mark in tab.page.locator("mark:visible").all()]
    assert len(lefts) == 2
    assert min(lefts) > tab.page.viewport_size["width"] / 2


@pytest.mark.parametrize("checks", ["", "ab"])
def test_with_no_cards_there_is_nothing_to_mark(tab, written, checks):
    assert "nothing to mark" in tab.open(written(checks, cards={})).text()
    assert tab.page.locator("button:visible").count() == 0


def test_without_javascript_it_says_to_use_a_browser(chromium, written):
    with chromium.new_context(java_script_enabled=False) as context:
        preview = context.new_page()
        preview.goto(written().as_uri())
        assert "open it in a browser" in preview.inner_text("body")
        assert preview.locator("button:visible").count() == 0

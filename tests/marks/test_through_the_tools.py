"""From a tool's own page, opened in a browser, to the tool's reading what the page saved."""

import shutil

import pandas as pd

import goldless
from goldless.cli import main

HOSTILE = '=1+1 <img src="http://127.0.0.1:9/x" onerror="throw 1"> "quoted", Łódź'


def mark_all(tab, is_yes):
    """Mark as a person does, by what is on the screen."""
    while not tab.finished():
        tab.press("y" if is_yes(tab.text("#card")) else "n")


def test_two_people_mark_their_shares_of_answers_and_the_tool_pools_them(tab, tiny, tmp_path):
    questions = pd.DataFrame({"id": [f"{number:03}" for number in range(20)]})
    questions["question"] = "Which is item " + questions["id"] + "?"
    questions["context"] = f"# Items\n\n- one\n- two\n\n{HOSTILE}"
    questions["bot"] = ["**true**\n\n1. first\n2. second"] * 14 + [f"{HOSTILE} false"] * 6
    questions.to_csv(tmp_path / "q.csv", index=False)
    out = tmp_path / "out"
    command = ["qa", str(tmp_path / "q.csv"), "--answers", "bot", "--out", str(out)]
    command += ["--model", str(tiny()), "--checker", "none", "--no-report"]
    assert main([*command, "--share", "2"]) == 0

    for number, name in [(1, "Ana"), (2, "Ben")]:
        sent = shutil.copy(out / f"shares/{number}/mark.html", tmp_path / f"for {name}.html")
        tab.open(sent)
        assert "invented or wrong detail" in tab.text()
        tab.start(name)
        tab.press("nu")
        tab.press("y" if "true" in tab.text("#card") else "n")
        tab.open(sent, name)  # the tab was closed
        mark_all(tab, lambda card: "true" in card)
        assert len(tab.save(tmp_path / f"{name}.csv")) == 12

    assert main([*command, *(f"--labels={tmp_path / name}.csv" for name in ("Ana", "Ben"))]) == 0
    result = goldless.AnswerAssessment.load(out)
    assert result.summary["interval"] == [0.7, 0.7]
    assert list(result.table["accept"]) == [True] * 14 + [False] * 6
    markers = result.summary["markers"]
    assert markers["counts"] == {"Ana": 12, "Ben": 12} and markers["set_aside"] == 0
    assert (markers["in_common"], markers["agreement"]) == (4, 1)


def test_search_results_are_marked_in_two_sittings_and_keep_their_layout(tab, tmp_path):
    (tmp_path / "docs").mkdir()
    pages = {
        "bees.md": "# Bees\n\nBees swarm in May.\n\n- Hives\n- Honey\n\n```\nswarm --now\n```\n",
        "wasps.md": "# Wasps\n\nWasps are not bees, and make no honey.\n",
        "tides.md": "# Tides\n\nTides rise in May too.\n",
    }
    for name, text in pages.items():
        (tmp_path / "docs" / name).write_text(text)
    options = {"queries": ["bees", "honey in May"], "encoders": [], "report": False}
    out, saved = tmp_path / "out", tmp_path / "saved.csv"
    goldless.compare_search(tmp_path / "docs", out, **options)

    def is_about_bees(card):
        if "bees.md" not in card:
            return False
        assert tab.page.locator("#card li").all_inner_texts() == ["Hives", "Honey"]
        assert tab.text("#card pre").strip() == "swarm --now"
        return True

    tab.open(out / "mark.html", "Ana")
    tab.press("y" if is_about_bees(tab.text("#card")) else "n")
    tab.save(saved)
    first = goldless.compare_search(tmp_path / "docs", out, judgments=saved, **options)
    assert first.summary["markers"]["counts"] == {"Ana": 1}

    tab.open(out / "mark.html", "Ben")
    mark_all(tab, is_about_bees)
    tab.save(saved)
    result = goldless.compare_search(tmp_path / "docs", out, judgments=saved, **options)
    assert result.summary["markers"]["counts"] == {"Ana": 1, "Ben": 4}
    assert set(result.to_judge.query("relevant == 'yes'")["document_id"]) == {"bees.md"}
    assert result.summary["judgments"]["relevant"] == 2


def test_unsaved_marks_can_be_saved_after_someone_else_has_marked_those_rows(tab, tmp_path):
    corpus = [{"id": str(number), "text": f"bees {number}"} for number in range(4)]
    options = {"queries": ["bees"], "encoders": [], "report": False}
    out, saved = tmp_path / "out", tmp_path / "saved.csv"
    sheet = goldless.compare_search(corpus, out, **options).to_judge
    tab.open(out / "mark.html", "Cy")
    tab.press("nn")
    goldless.compare_search(
        corpus, out, judgments=sheet.assign(relevant="yes", marker="Ben"), **options
    )

    tab.open(out / "mark.html")
    tab.click("Continue as Cy")
    assert "2 marks not yet in a file" in tab.text()
    tab.save(saved)
    markers = goldless.compare_search(corpus, out, judgments=saved, **options).summary["markers"]
    assert markers["counts"] == {"Ben": 4, "Cy": 2} and len(markers["differing"]) == 2
    assert "Continue as Cy" not in tab.open(out / "mark.html").text()

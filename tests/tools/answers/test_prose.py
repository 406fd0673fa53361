"""What language models write: which judge gets it, and what is said without marks."""

import json

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import goldless
from goldless import InputError
from goldless.cli import main
from goldless.tools.answers import assess, scoring

CONTEXT = "The Linden Bridge opened in 1987. Ana Ruiz designed it. It is painted green."
TRUE = "The Linden Bridge opened in 1987. Ana Ruiz designed the bridge, and it is painted green."
INVENTED = "Its copper towers later won a national prize for engineering."


def asked(**answers):
    return [{"id": "q", "question": "Tell me about the bridge.", "context": CONTEXT, **answers}]


def refuse(*arguments):
    raise AssertionError("a model was loaded")


@pytest.fixture
def no_model(monkeypatch):
    monkeypatch.setattr(assess, "choose_panel", refuse)
    monkeypatch.setattr(scoring, "EntailmentModel", refuse)


@pytest.fixture
def tiny_judges(monkeypatch, tiny, tiny_entailment):
    real = scoring.EntailmentModel
    monkeypatch.setattr(scoring, "EntailmentModel", lambda name: real(tiny_entailment))
    return {"model": tiny(), "checker": "none"}


def test_the_default_judge_sorts_the_sample_and_headlines_no_accuracy(chatbot, monkeypatch):
    monkeypatch.setattr(assess, "choose_panel", refuse)  # no reader is needed
    result = goldless.assess_answers(chatbot.head(30), answers="response")
    by_words = goldless.assess_answers(chatbot.head(30), answers="response", grounding="words")
    good = chatbot["good"].head(30) == "yes"
    area, words_area = (roc_auc_score(good, one.table["p_correct"]) for one in (result, by_words))
    assert area > max(words_area, 0.5) + 0.1  # the sample's faults are ones that words miss
    summary, said = result.summary, str(result)
    assert summary["interval"] == [0, 1] and summary["unanswerable"] is None
    assert [judge["name"] for judge in summary["judges"]] == ["grounding"]
    assert (
        "In the opinion of" in said and "Support is not truth" in said and "Estimated" not in said
    )


def test_spans_keep_the_readers_and_short_sentences_go_with_their_system(tiny_judges):
    chatty = [TRUE, TRUE, "It opened in 1987, I believe.", "I don't know.", "Ana Ruiz"]
    terse = ["1987", "green", *chatty[2:4], TRUE]
    table = pd.DataFrame(asked() * 5).assign(id=[*"abcde"], chatty=chatty, terse=terse)
    result = goldless.assess_answers(table, answers=["chatty", "terse"], **tiny_judges)
    judged_by = result.table.groupby("system")["judged_by"].agg(list)
    assert judged_by["chatty"] == ["grounding"] * 4 + ["readers"]
    assert judged_by["terse"] == ["readers"] * 4 + ["grounding"]
    counts = [{j["name"]: j["answers"] for j in s["judges"]} for s in result.summary["systems"]]
    assert counts == [{"readers": 1, "grounding": 4}, {"readers": 4, "grounding": 1}]
    assert result.table["p_correct"].notna().all() and result.summary["best"] is None
    only_readers = goldless.assess_answers(table, answers="chatty", grounding="none", **tiny_judges)
    assert [judge["name"] for judge in only_readers.summary["judges"]] == ["readers"]


def test_the_report_marks_the_unsupported_sentence_beside_the_passages(tmp_path, no_model):
    answer = f"<think>Hm, {INVENTED}</think>\n{TRUE} {INVENTED}"
    answer += " <script>Nobody</script> paid $5 or $6 tolls."
    result = goldless.assess_answers(asked(a=answer), tmp_path, answers="a", grounding="words")
    (spans,) = result.table["unsupported"]
    assert answer[slice(*spans[0])].startswith(INVENTED) and spans[0][0] > answer.index(TRUE)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert f"<mark>{INVENTED}" in page and CONTEXT in page and "<script>Nobody" not in page
    assert pd.read_csv(tmp_path / "answers.csv")["unsupported"][0].startswith(INVENTED)
    again = goldless.AnswerAssessment.load(tmp_path)
    assert again.doubted.to_dict() == result.doubted.to_dict() and str(again) == str(result)


def test_each_system_is_judged_by_its_own_passages(tmp_path, no_model):
    files = {"lucky": [CONTEXT, "Gulls nest."], "unlucky": [{"page_content": "Gulls nest."}]}
    for name, passages in files.items():
        (tmp_path / f"{name}.json").write_text(
            json.dumps([{"id": "q", "answer": TRUE, "contexts": passages}])
        )
    answers = [tmp_path / f"{name}.json" for name in files]
    rows = [{"id": "q", "question": "Tell me."}]
    result = goldless.assess_answers(
        rows, tmp_path / "out", answers=answers, grounding="words", report=False
    )
    assert list(result.table["p_correct"] > 0.5) == [True, False]
    assert set(pd.read_csv(tmp_path / "out/to_label.csv")["context"]) == {
        f"{CONTEXT}\n\nGulls nest.",
        "Gulls nest.",
    }


def test_the_readers_too_read_a_systems_own_passages(tiny_judges):
    own = [{"id": "q", "answer": "1990", "context": "It was rebuilt in 1990."}]
    result = goldless.assess_answers(asked(a="1987"), answers={"a": "a", "b": own}, **tiny_judges)
    assert list(result.table["start"]) == [CONTEXT.index("1987"), 18]


def test_a_paragraph_finds_its_passages_in_a_corpus(no_model):
    corpus = pd.DataFrame({"id": ["gulls", "bridge"], "text": ["Gulls tell of storms.", CONTEXT]})
    rows = [{"question": "Tell me about the bridge.", "a": TRUE, "b": INVENTED}]
    table = goldless.assess_answers(
        rows, answers=["a", "b"], corpus=corpus, grounding="words"
    ).table
    assert list(table["p_correct"] > 0.5) == [True, False] and table["document"][0] == "bridge"


def test_an_answer_with_nothing_retrieved_or_nothing_said_still_counts(no_model):
    table = pd.DataFrame(asked() * 3).assign(id=[*"abc"], a=[TRUE, TRUE, "<think>Hm"])
    table.loc[1, "context"] = ""
    result = goldless.assess_answers(table, answers="a", grounding="words")
    assert result.summary["answered"] == 3 and list(result.table["p_correct"] > 0.5) == [
        True,
        False,
        False,
    ]


def test_another_language_gets_word_counts_and_a_note(no_model):
    context = "A ponte foi inaugurada em 1987 pela câmara municipal. A obra custou dois milhões "
    context += "e demorou três anos a ficar pronta, segundo o arquivo da cidade."
    true = "A câmara municipal inaugurou a ponte em 1987. "
    true += "A obra demorou três anos e custou dois milhões."
    false = "O rei mandou erguer quatro torres douradas. "
    false += "Os pescadores protestaram durante todo o inverno."
    table = pd.DataFrame({"question": "Fala-me da ponte.", "context": context, "a": [true, false]})
    result = goldless.assess_answers(table, answers="a")
    assert list(result.table["p_correct"] > 0.5) == [True, False]
    assert set(result.table["judged_by"]) == {"word counts"} and "does not write English" in str(
        result
    )
    mixed = goldless.assess_answers(table.assign(context=CONTEXT * 2), answers="a")
    assert "different languages" in str(mixed)


def test_without_its_model_the_judge_counts_words_and_says_so(monkeypatch):
    def offline(name):
        raise InputError("The hub did not supply it.")

    monkeypatch.setattr(scoring, "EntailmentModel", offline)
    result = goldless.assess_answers(asked(a=TRUE), answers="a")
    assert result.table["judged_by"][0] == "word counts" and "could not be loaded" in str(result)


@pytest.mark.parametrize(
    ("name", "is_right"),
    [
        ("think_right", 1),
        ("caveat", 1),
        ("contrast", 1),
        ("think_wrong", 0),
        ("echo_prompt", 0),
        ("beside", 0),
    ],
)
def test_reasoning_echoes_and_gold_columns_are_not_the_answer(faults, name, is_right):
    questions = pd.read_csv(faults / "answers/questions.csv").head(6)
    result = goldless.assess_answers(questions, answers=faults / f"answers/{name}.csv")
    assert result.summary["measured"]["right_or_contains_gold"] == is_right
    plain = questions["gold"] if is_right else pd.Series(["purple elephants"] * 6)
    sentences = questions.assign(a="The answer is " + plain + ".")
    expected = goldless.assess_answers(sentences, answers="a").table["p_correct"]
    assert result.table["p_correct"].mean() == pytest.approx(expected.mean(), abs=0.03)


def test_the_gate_fails_without_marks_and_the_results_are_written(
    tmp_path, no_model, chatbot, capsys
):
    command = [
        "qa",
        "sample:chatbot",
        "--answers",
        "response",
        "--grounding",
        "words",
        "--no-report",
    ]
    command += ["--out", str(tmp_path / "out")]
    assert main([*command, "--fail-under", "0.1"]) == 3 and "only marks" in capsys.readouterr().out
    sheet = pd.read_csv(tmp_path / "out/to_label.csv")
    sheet["correct"] = sheet["id"].map(chatbot.set_index("id")["good"])
    sheet.head(40).to_csv(tmp_path / "marks.csv")
    command += ["--labels", str(tmp_path / "marks.csv"), "--fail-under"]
    assert main([*command, "0.5"]) == 0
    summary = goldless.AnswerAssessment.load(tmp_path / "out").summary
    assert summary["passed"] and main([*command, str(summary["estimated_accuracy"])]) == 3
    assert main([*command, "80"]) == 2


@pytest.mark.parametrize(
    ("answer", "context"),
    [
        (f"It opened in 1987.\nSource: the archive.\n\n{INVENTED}", CONTEXT),
        (f"The passage does not say, but {INVENTED}", CONTEXT),
        (f"{INVENTED[:-1]}, although the passage does not mention it.", CONTEXT),
        ("...", CONTEXT),
        (INVENTED, "-"),
    ],
)
def test_an_invention_cannot_hide(answer, context, no_model):
    rows = asked(a=answer, context=context)
    assert goldless.assess_answers(rows, answers="a", grounding="words").table["p_correct"][0] < 0.5


def test_the_sheet_shows_the_part_of_a_long_context_that_bears_on_prose(tmp_path, no_model):
    rows = asked(a=TRUE, context="Gulls nest here. " * 3000 + CONTEXT)
    goldless.assess_answers(rows, tmp_path, answers="a", grounding="words", report=False)
    assert CONTEXT in pd.read_csv(tmp_path / "to_label.csv")["context"][0]

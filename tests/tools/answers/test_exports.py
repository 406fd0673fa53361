"""The files that chat APIs and evaluation tools write, as questions and as answers."""

import json

import pandas as pd
import pytest

import goldless
from goldless import InputError
from goldless.paths import SAMPLE
from goldless.tools.answers.read import QuestionInputs

QUESTIONS = [
    {"id": id_, "question": "When?", "context": "It opened in 1987."} for id_ in ("q1", "q2")
]


def judged(questions, answers, **options):
    return goldless.assess_answers(questions, answers=answers, grounding="words", **options)


def written(path, *records):
    path.write_text("\n".join(map(json.dumps, records)))
    return path


@pytest.mark.parametrize("name", ["chat.jsonl", "openai_batch.jsonl", "promptfoo.json"])
def test_an_export_as_answers(faults, name):
    answers = list(judged(QUESTIONS, faults / "exports" / name).table["answer"])
    assert answers == ["1987", "" if "promptfoo" in name else "1987"]  # which has one result


@pytest.mark.parametrize("name", ["chat.jsonl", "promptfoo.json"])
def test_an_export_as_questions(faults, name):
    result = judged(faults / "exports" / name, "response", judges=lambda items: [1] * len(items))
    assert set(zip(result.table["question"], result.table["answer"], strict=True)) == {
        ("When?", "1987")
    }


def test_deepeval_is_judged_by_what_was_retrieved(faults):
    path, contexts = faults / "exports/deepeval.json", []

    def spy(items):
        contexts.append(items[0]["context"])
        return [1]

    assert judged(path, "actual_output", judges=spy).summary["measured"]["accuracy"] == 1
    assert (
        judged([{"question": "When did it open?"}], path, judges=spy).table["answer"][0] == "1987"
    )
    assert contexts == ["It opened in 1987.\n\nIt is in Leeds."] * 2


def test_langchains_documents_are_passages(faults):
    assert (
        judged(faults / "exports/lc_docs.jsonl", {"a": {"1": "1987"}}).table["p_correct"][0] > 0.5
    )


def test_a_conversation_gives_its_last_exchange_and_what_its_tools_found(tmp_path):
    turns = [("user", "Hello"), ("assistant", "Hi"), ("user", "When?"), ("assistant", None)]
    turns += [("tool", "It opened in 1987."), ("assistant", [{"type": "text", "text": "In 1987."}])]
    path = written(
        tmp_path / "c.jsonl", {"messages": [{"role": r, "content": c} for r, c in turns]}
    )
    (row,) = judged(path, "response").table.itertuples()
    assert (row.question, row.answer, row.p_correct > 0.5) == ("When?", "In 1987.", True)


def test_a_failed_request_of_a_batch_counts_for_no_system(tmp_path):
    output = [
        {"type": "reasoning"},
        {"type": "message", "content": [{"type": "output_text", "text": "1987"}]},
    ]
    done = {
        "custom_id": "q1",
        "response": {"status_code": 200, "body": {"output": output}},
        "error": None,
    }
    failed = {"custom_id": "q2", "response": None, "error": {"code": "expired"}}
    result = judged(QUESTIONS, written(tmp_path / "b.jsonl", done, failed))
    assert result.summary["answered"] == 1 and "no row for 1 questions" in str(result)
    done["response"]["body"] = {"data": []}
    with pytest.raises(InputError, match="no chat model's reply"):
        judged(QUESTIONS, written(tmp_path / "b.jsonl", done, failed))


def test_promptfoos_providers_are_systems(tmp_path):
    results = [
        {"vars": {"query": "When?"}, "provider": {"id": name}, "response": {"output": text}}
        for name, text in [("small", "1990"), ("large", "1987")]
    ]
    table = judged(
        QUESTIONS[:1],
        written(tmp_path / "p.json", {"evalId": "e", "results": {"results": results}}),
    ).table
    assert dict(zip(table["system"], table["answer"], strict=True)) == {
        "small": "1990",
        "large": "1987",
    }


def test_a_gold_column_is_never_taken_for_the_systems(faults, tmp_path):
    result = judged(QUESTIONS, faults / "answers/missing_prediction.jsonl")
    assert list(result.table["answer"]) == ["1990", ""] and "under 'prediction'" in str(result)
    pd.DataFrame({"id": ["q1"], "answer": "1987", "bot v2": "1990"}).to_csv(
        tmp_path / "a.csv", index=False
    )
    assert "such as 'bot v2', give --answers FILE#COLUMN" in str(
        judged(QUESTIONS, tmp_path / "a.csv")
    )
    chosen = judged(QUESTIONS, f"{tmp_path}/a.csv#bot v2")
    assert chosen.table["answer"][0] == "1990" and chosen.summary["system"] == "bot v2"
    with pytest.raises(InputError, match="no column 'bot v3'"):
        judged(QUESTIONS, f"{tmp_path}/a.csv#bot v3")


def test_a_column_of_responses_that_was_not_judged_is_pointed_out(tiny):
    rows = [
        {"user_input": "When?", "retrieved_contexts": ["It opened in 1987."], "response": "1987"}
    ]
    assert "add --answers response" in str(
        goldless.assess_answers(rows, model=tiny(), checker="none")
    )


def test_deepevals_ideal_context_never_stands_in_for_what_was_retrieved(tmp_path):
    row = {"input": "When?", "actual_output": "It opened in 1987.", "context": "It opened in 1987."}
    pd.DataFrame([row | {"retrieval_context": "Gulls nest."}]).to_csv(tmp_path / "a.csv")
    sources = [tmp_path / "a.csv", *([row | {"retrieval_context": found}] for found in ([], None))]
    results = [judged(source, "actual_output") for source in sources]
    assert [result.table["p_correct"][0] > 0.9 for result in results] == [False, False, True]
    assert "1 answers have no passages" in str(results[1])


def test_promptfoos_export_as_the_questions(tmp_path):
    replies = {"small": {"output": "1990"}, "large": {"output": "1987"}, "down": {"error": "429"}}
    results = [
        {"vars": {"query": "When?"}, "provider": {"id": name}, "response": reply, "score": 1}
        for name, reply in replies.items()
    ]
    path = written(tmp_path / "p.json", {"evalId": "e", "results": {"results": results}})
    pooled = judged(path, "response", judges="score")
    assert pooled.summary["answered"] == 2 and "add --by system" in str(pooled)
    assert judged(path, path, judges=lambda items: [1] * len(items)).summary["answered"] == 1


def test_a_users_thanks_does_not_replace_the_exchange():
    turns = [("user", "When?"), ("assistant", "In 1987."), ("user", "Thanks!")]
    chat = {"messages": [{"role": r, "content": c} for r, c in turns], "context": "In 1987."}
    (row,) = judged([chat], "response").table.itertuples()
    assert (row.question, row.answer) == ("When?", "In 1987.")


def test_row_numbers_do_not_pair_an_answer_with_another_question():
    questions = [{"question": text, "context": "In 1987."} for text in ("When?", "Why?")]
    answers = [{"id": 1, "question": "Why?", "response": "Because."}]
    with pytest.raises(InputError, match="but it answers 'Why"):
        judged(questions, answers)


def test_squads_records_in_a_frame_are_read_as_the_list_is():
    articles = json.loads((SAMPLE / "encyclopedia-test.json").read_bytes())["data"][:2]
    from_list = QuestionInputs(articles, None, None, None, None).asked
    assert (
        from_list
        and QuestionInputs(pd.DataFrame(articles), None, None, None, None).asked == from_list
    )

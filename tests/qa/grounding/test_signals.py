"""Statements, their evidence and their counts, against values worked by hand."""

import numpy as np
import pandas as pd
import pytest

from goldless.qa.grounding import signals
from goldless.qa.grounding.judge import GroundingJudge
from goldless.qa.grounding.statements import Exchange, Passages, statements_of

CONTEXT = "The bridge opened in 1987. Gulls nest on the bridge. Ana Ruiz designed the bridge."


def test_an_answer_is_cut_at_sentences_and_items_without_its_markup():
    answer = "## Steps\nAccording to passage 2, it is **old** [1]. Dr. Ruiz built it."
    answer += "\n1. Pay 3.5 now\n- Go"
    statements = statements_of(answer, "en")
    texts = ["Steps", "it is old .", "Dr. Ruiz built it.", "Pay 3.5 now", "Go"]
    assert [statement.text for statement in statements] == texts
    assert [answer[start:end] for start, end, _ in statements[2:]] == texts[2:]


def test_a_statement_that_joins_two_facts_finds_the_sentence_of_each():
    passages = Passages(CONTEXT, "en")
    evidence = passages.evidence_for("Ruiz designed a bridge that opened in 1987.", count=2)
    assert evidence == "The bridge opened in 1987. Ana Ruiz designed the bridge."
    assert passages.evidence_for("Copper towers shine.") == ""


def test_a_table_without_full_stops_is_cut_into_pieces():
    sentences = Passages("\n".join(f"| row {n} | value |" for n in range(500)), "en").sentences
    assert max(map(len, sentences)) <= 400 and "row 499" in sentences[-1]


def test_counts_by_hand():
    answer = "Here is more:\nThe bridge opened in 1990. Trams cross it. I do not know who paid."
    table = signals.statement_table([Exchange("Do trams run?", CONTEXT, answer)])
    counts = table[["terms", "new_terms", "pairs", "new_pairs"]].to_numpy().tolist()
    assert counts == [[3, 1, 4, 1], [2, 1, 2, 2]]

    table["entailed"] = [0.5, 0.0]
    first, nothing_stated = signals.answer_signals(table, 2).to_dict("records")
    assert first == pytest.approx(
        {
            "new_terms": np.log(3),
            "new_share": (2 / 7) ** 0.5,
            "worst_new_pairs": 2 / 4,
            "doubted_terms": np.log(2.5),
            "doubted_share": (1.5 / 7) ** 0.5,
            "worst_doubted_pairs": 2 / 4,
            "entailed": 0.25,
        }
    )
    assert nothing_stated["doubted_terms"] == 0 and np.isnan(nothing_stated["entailed"])
    assert list(signals.is_unsupported(table)) == [False, True]


def test_a_judge_comes_back_from_its_file(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((200, 7)), columns=signals.WORD_SIGNALS + signals.DOUBT_SIGNALS)
    judge = GroundingJudge.fit(table, table["doubted_share"].to_numpy() < 0.6, "a/model")
    (tmp_path / "judge.json").write_bytes(judge.to_json())
    again = GroundingJudge.load(tmp_path / "judge.json")
    assert again.probability(table) == pytest.approx(judge.probability(table), abs=1e-4)
    assert np.corrcoef(again.probability(table), table["doubted_share"])[0, 1] < -0.9


def test_more_of_anything_new_lowers_the_shipped_judges_score():
    judge = GroundingJudge.load()
    for model in (judge.by_words, judge.in_full):
        assert list(model.weights > 0) == [column == "entailed" for column in model.columns]

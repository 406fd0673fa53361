"""Some of notebook 07c's published rows, made again by today's code."""

import pandas as pd
import pytest

from goldless.qa.data import generated_answers
from goldless.qa.grounding import rivals, signals, with_marks
from goldless.qa.grounding.entailment import EntailmentModel
from goldless.qa.grounding.shift import LanguageModel
from goldless.qa.grounding.statements import Exchange

NOTEBOOK = "07c_generated_answers"


def test_the_signals_of_a_few_answers(published, public_data):
    parameters = published.parameters(NOTEBOOK)
    texts = pd.concat(map(generated_answers.load, parameters["answer_sets"]), ignore_index=True)
    some = texts.iloc[::500]
    again, _ = rivals.by_statements(some, EntailmentModel(parameters["entailment_model"]))
    saved = pd.read_parquet(published.folder / "tables/prose_answers.parquet").loc[some.index]
    for columns, error in [(signals.WORD_SIGNALS, 1e-5), (signals.DOUBT_SIGNALS, 0.05)]:  # bfloat16
        expected = saved[columns].to_numpy()
        assert again[columns].to_numpy() == pytest.approx(expected, abs=error, nan_ok=True)


def test_the_shift_of_a_few_answers(published, public_data):
    parameters = published.parameters(NOTEBOOK)
    texts = pd.concat(map(generated_answers.load, parameters["answer_sets"]), ignore_index=True)
    some, model = texts.iloc[::1000], LanguageModel(parameters["language_model"])
    rows = model.shifts([Exchange(*own) for own in some[list(Exchange._fields)].to_numpy()])
    saved = pd.read_parquet(published.folder / "tables/prose_states.parquet").loc[some.index]
    again = [by_layer[model.layer] for by_layer in rows["shift"]]
    assert again == pytest.approx(list(saved["shift"]), rel=0.15)  # bfloat16


def test_the_marking_of_one_system(published):
    parameters, tables = published.parameters(NOTEBOOK), published.folder / "tables"
    answers = rivals.with_scores(pd.read_parquet(tables / "prose_answers.parquet"))
    saved = pd.read_csv(tables / "prose_marks.csv").query("system != @with_marks.ALL_SYSTEMS")
    first = saved.iloc[0]
    its = answers[answers["data_set"].eq(first["data_set"]) & answers["system"].eq(first["system"])]
    again = with_marks.simulate(its, first["marks"], first["draws"], parameters["seed"])
    columns = ["coverage", "worth"]
    assert list(again.iloc[0][columns]) == pytest.approx(list(first[columns]), rel=0.005)

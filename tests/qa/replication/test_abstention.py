"""Notebook 05b's training mix, its replies and its scores."""

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from sklearn.metrics import f1_score

from goldless import InputError
from goldless.qa.data import datasets
from goldless.qa.data.examples import Example, Gold, Question
from goldless.qa.reading import heuristics
from goldless.qa.reading.reader import Reader
from goldless.qa.replication import abstention, classifier_scores, no_answer
from goldless.qa.replication.no_answer import ARGMAX, BEST_SPAN

SAMPLE = "sample:encyclopedia-test"


def test_the_share_of_the_larger_class_is_found_from_the_majoritys_score():
    score = f1_score(np.arange(843) < 135, np.zeros(843, bool), average="macro")
    assert round(100 * score, 2) == 45.65  # as the paper prints
    assert no_answer.share_in_majority(score) == pytest.approx(708 / 843)


@pytest.mark.parametrize(("share", "counts"), [(0.46, [33, 28]), (0.1, [140, 16])])
def test_the_mix_is_as_large_as_the_scarcer_kind_allows(share, counts):
    examples = datasets.load(SAMPLE) + datasets.unanswerable(SAMPLE)  # 140 and 28
    mix = abstention.training_mix(examples, share, 0)
    lacks_answer = [not example.gold.texts for example in mix]
    assert np.bincount(lacks_answer).tolist() == counts and len(set(mix)) == len(mix)
    assert lacks_answer not in (sorted(lacks_answer), sorted(lacks_answer, reverse=True))


def test_a_mix_needs_unanswerable_questions():
    with pytest.raises(InputError, match="and questions without"):
        abstention.training_mix(datasets.load(SAMPLE), 0.46, 0)


def test_argmax_is_that_of_plain_transformers(tiny):
    examples = datasets.load(SAMPLE)[:12]
    reader = Reader(tiny())
    rows = abstention.of_reader(reader, {"dev": examples[:4], "test": examples[4:]})
    by_argmax = rows[rows["protocol"] == ARGMAX]
    assert list(by_argmax["split"]) == ["dev"] * 4 + ["test"] * 8
    model = transformers.AutoModelForQuestionAnswering.from_pretrained(tiny())
    for example, row in zip(examples, by_argmax.itertuples(), strict=True):
        reading = reader.read(example.question)
        inputs = reading.windows[reading.window].inputs
        output = model(**{name: torch.tensor([ids]) for name, ids in inputs.items()})
        length = output.end_logits.argmax() - output.start_logits.argmax() + 1
        assert (row.id, row.predicted_tokens) == (example.id, max(length, 0))


def test_a_reader_that_points_at_its_first_token_abstains_unless_it_must_answer(tiny, monkeypatch):
    call = Reader.call

    def favouring_the_first_token(self, model, features):
        logits, *layers = call(self, model, features)
        return logits + 100 * (torch.arange(logits.shape[-1]) == 0), *layers

    monkeypatch.setattr(Reader, "call", favouring_the_first_token)
    rows = abstention.of_reader(Reader(tiny()), {"test": datasets.load(SAMPLE)[20:23]})
    by_argmax, by_best_span = (rows[rows["protocol"] == name] for name in (ARGMAX, BEST_SPAN))
    columns = ["abstains", "exact", "predicted_tokens", "overlap_1_of_question"]
    assert by_argmax[columns].to_numpy().tolist() == [[True, False, 1, 0]] * 3
    assert not by_best_span["abstains"].any()
    assert np.array_equal(by_argmax["cos_1"], by_best_span["cos_1"], equal_nan=True)


def test_a_published_answer_must_match_the_first_gold_answer_and_none_is_one_token():
    class Words:
        tokenize = staticmethod(str.split)

    question, gold = (
        Question("Who built it?", "Ana Ruiz built it."),
        Gold(("Ana Ruiz", "Ana"), 0, 8),
    )
    examples = [Example(id_, "g", "all", question, gold) for id_ in "abcd"]
    answers = {"a": "ana ruiz.", "b": "Ana", "c": ""}
    rows = abstention.of_published_system(answers, {"test": examples}, Words)
    assert rows[["id", "exact", "abstains", "predicted_tokens"]].to_numpy().tolist() == [
        ["a", True, False, 2],
        ["b", False, False, 1],
        ["c", False, True, 1],
    ]
    short = Example("e", "g", "all", question, Gold(("Ana", "Ana Ruiz"), 0, 3))
    assert abstention.as_the_paper_keeps([examples[0], short], Words) == examples[:1]


def test_replacing_takes_its_share_of_each_split_and_leaves_the_cosines():
    answers = pd.DataFrame(dict.fromkeys(heuristics.COLUMNS, 3.0), range(30))
    answers = answers.assign(split=["dev"] * 10 + ["test"] * 20, exact=True, cos_1=0.5)
    few, many = (no_answer.replace_at_random(answers, share, 0) for share in (0.2, 0.7))
    assert many.groupby("split")["abstains"].sum().tolist() == [7, 14]
    assert many["abstains"][few["abstains"]].all() and many["exact"].equals(~many["abstains"])
    columns = ["predicted_tokens", "bleu", "cos_1"]
    assert many.groupby("abstains")[columns].mean().to_numpy().tolist() == [
        [3, 3, 0.5],
        [1, 0, 0.5],
    ]


def test_two_decodings_are_compared_on_the_same_resamples():
    rng = np.random.default_rng(0)
    ids = np.arange(200).astype(str)
    keys = {"setting": "s", "split": "test", "method": "m", "seed": 0, "id": ids, "context": ids}
    first = pd.DataFrame({**keys, "exact": rng.random(200) < 0.4, "trusted": rng.random(200) < 0.5})
    second = first.assign(exact=first["exact"] | (first.index < 6))

    def compared(other):
        judged = pd.concat([first.assign(protocol="a"), other.assign(protocol="b")])
        return classifier_scores.between_protocols(judged, "a", "b").iloc[0]

    scores = [f1_score(rows["exact"], rows["trusted"], average="macro") for rows in (first, second)]
    test = compared(second)
    assert test.difference == pytest.approx(scores[0] - scores[1])
    assert 0 < test.high - test.low < 0.06  # unpaired, it would be about 0.2
    assert compared(first)[["low", "high"]].tolist() == [0, 0]

"""`goldless experiment`, models of the wrong kind, and comparing runs whose data differ."""

import numpy as np
import pandas as pd
import pytest

from goldless import InputError
from goldless.cli import main
from goldless.paths import outputs_folder
from goldless.qa.data import datasets
from goldless.qa.replication import classifier, classifier_inputs, protocols
from goldless.study import comparison, experiment, manifest, runner
from goldless.study.comparison import compare

PUBLISHED = outputs_folder() / "published"


@pytest.mark.whole
def test_every_question_is_tested_and_the_run_compares_with_the_published(tmp_path, capsys):
    examples = datasets.load("sample:reviews-test")[:40]
    rows = [(each.question.text, each.question.context, each.gold.texts[0]) for each in examples]
    file, out = tmp_path / "shop.csv", tmp_path / "out"
    pd.DataFrame(rows, columns=["question", "context", "answer"]).to_csv(file, index=False)
    assert main(["experiment", "questions", str(file), "--out", str(out), "-p", "seeds", "1"]) == 0
    assert "On shop, with the gold span" in capsys.readouterr().out
    table3 = pd.read_csv(out / "tables/table3.csv").query("protocol == 'label-free'")
    assert set(table3["questions"]) == {40} and table3["paper_macro_f1"].count() == 11
    assert not (out / "models").exists()

    text, _ = compare(PUBLISHED, out, tmp_path / "layers.png")
    assert "B's “shop” stands beside A's “SQuAD”." in text and "SQuAD, test, layer 6" in text
    assert (tmp_path / "layers.png").read_bytes().startswith(b"\x89PNG")
    assert main(["site", str(out)]) == 0


def answers(right):
    """Made-up rows whose one cosine is noise, but is the same for all on one passage."""
    passages = np.arange(len(right)) // 4
    noise = np.random.default_rng(0).normal(size=len(right))[passages]
    columns = {"id": range(len(right)), "context": passages, "exact": right, "cos_1": noise}
    return pd.DataFrame(columns).assign(setting="S", protocol="P", tokens=2)


def test_cross_validation_tests_each_question_once_and_never_on_a_passage_it_learnt(monkeypatch):
    rows, folds = answers(np.arange(40) % 2 == 0), []
    predict = classifier.predict

    def spy(part, *rest):
        folds.append(part.groupby("context")["split"].nunique().max())
        return predict(part, *rest)

    monkeypatch.setattr(classifier, "predict", spy)
    method = classifier_inputs.LOGISTIC["cos raw"]
    assert sorted(classifier.cross_validate(rows, [method], [0], 0.1)["id"]) == list(range(40))
    assert folds == [1] * 5


@pytest.mark.parametrize(
    ("right", "cause"), [([True] * 39 + [False], "32 right and 0 wrong"), ([True] * 4, "passages")]
)
def test_too_few_answers_for_a_classifier_is_said(right, cause):
    with pytest.raises(InputError, match=cause):
        classifier.cross_validate(answers(right), [classifier_inputs.HEURISTIC], [0], 0.1)


@pytest.mark.parametrize(("test_file", "first"), [("mine.csv", "target"), ("other.csv", "source")])
def test_a_users_one_file_comes_before_the_bundled_source(test_file, first):
    sources = pd.DataFrame([{"role": "target", "train_file": "mine.csv", "test_file": test_file}])
    rows = pd.DataFrame({"role": ["source", "target"]})
    assert protocols.own_file_first(rows, sources)["role"].iloc[0] == first


def test_a_model_of_the_wrong_kind_is_refused_before_anything_runs(tiny, tiny_chat_model, tmp_path):
    reader, encoder, chat = map(str, (tiny(), tiny(head=False), tiny_chat_model))
    for only, name, model, cause in [
        ("00", "demo_reader", chat, "--only 06b -p chat_model"),
        ("00", "demo_reader", encoder, "no trained question answering head"),
        ("06b", "chat_model", reader, "no chat template"),
        ("07c", "entailment_model", reader, "none of its labels"),
    ]:
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            runner.plan(only=only, out=tmp_path / "out", overrides={name: model})
    assert not (tmp_path / "out").exists()
    runner.plan(only="06b", out=tmp_path / "out", overrides={"chat_model": chat})


def test_a_file_that_is_named_like_a_split_keeps_its_claims():
    claims = pd.DataFrame({"id": ["qa-table-1/test/test/6"]})
    assert list(comparison._with_names(claims, {"test": "SQuAD"})["id"]) == [
        "qa-table-1/SQuAD/test/6"
    ]


def test_a_study_run_is_not_written_over(tiny, tmp_path):
    whole = manifest.read(PUBLISHED)
    manifest.update(tmp_path, whole["profile"], whole["notebooks"])
    with pytest.raises(InputError, match="holds a run of other notebooks"):
        experiment.experiment("questions", "sample:reviews-test", tmp_path, [str(tiny())], {})


@pytest.mark.parametrize(("corpus", "code"), [("sample:documents", "en"), ("sample:rulings", "pt")])
def test_a_corpus_gets_notebooks_08_and_10_in_its_own_language(corpus, code, tiny, tmp_path):
    encoder = str(tiny(head=False))
    plan = experiment._corpus_plan(corpus, tmp_path, [encoder], {"untuned_encoder": encoder})
    assert list(plan.values) == ["08_queries", "10_faiss_vs_bm25"]
    assert plan.values["08_queries"]["language"] == code
    assert plan.values["08_queries"]["max_documents"] is None
    assert plan.values["10_faiss_vs_bm25"]["encoders"] == [encoder]


def test_a_rerun_says_whose_answer_it_opens_with_and_compare_leads_with_what_changed(tmp_path):
    arguments = ["--only", "04", "--from", str(PUBLISHED), "--out", str(tmp_path)]
    assert main(["run", *arguments, "-p", "alpha", "0.001"]) == 0
    executed = (tmp_path / "notebooks/04_significance.ipynb").read_text("utf-8")
    assert "**From the published run:** Mostly at the last two" in executed
    assert "**From this run:** On the gold span" in executed
    text, agree = compare(PUBLISHED, tmp_path)
    lines = text.splitlines()
    assert agree and lines[1] == "The parameters differ: alpha (0.05, then 0.001)."
    statuses = [line.split()[0] for line in lines if line.startswith(("verdict ", "moved "))]
    assert set(statuses) == {"verdict", "moved"} and statuses == sorted(statuses, reverse=True)


def test_a_chat_model_is_no_encoder(tiny_chat_model, tmp_path):
    with pytest.raises(InputError, match="--only 06b"):
        experiment.experiment("corpus", "sample:documents", tmp_path, [str(tiny_chat_model)], {})

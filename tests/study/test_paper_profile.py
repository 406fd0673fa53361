"""The paper profile from end to end, on tiny models and a user's own files."""

import json
import random
import shutil

import pandas as pd
import pytest

from goldless.cli import main
from goldless.paths import CHECKOUT, SAMPLE
from goldless.qa.data import datasets
from goldless.study import manifest, runner

FILLER = ["stone", "light", "water", "house", "small", "long", "first", "good"]


def write_questions(path, seed):
    """The answer is "the river" in two questions of three, which a tiny reader can learn."""
    rng, articles = random.Random(seed), []
    for n in range(150):
        before, after = (" ".join(rng.choices(FILLER, k=rng.randint(4, 8))) for _ in range(2))
        context = f"{before} the river {after}"
        answer = "the river" if n % 3 else " ".join(context.split()[rng.randint(0, 2) :][:2])
        gold = {"text": answer, "answer_start": context.index(answer)}
        row = {"id": f"{seed}-{n}", "question": "Where?", "answers": [gold]}
        articles.append({"title": str(n), "paragraphs": [{"context": context, "qas": [row]}]})
    path.write_text(json.dumps({"data": articles}))
    return str(path)


@pytest.fixture(params=["today", "0.2", "0.1"])
def release(request, tmp_path, tmp_path_factory, monkeypatch):
    """Whose notebooks are run. The runs share a cache, so only the first trains."""
    monkeypatch.setenv("GOLDLESS_CACHE", str(tmp_path_factory.getbasetemp() / "paper"))
    if request.param != "today":
        copies = shutil.copytree(runner.NOTEBOOKS, tmp_path / "copies")
        shutil.unpack_archive(CHECKOUT / "tests/released" / request.param / "notebooks.zip", copies)
        monkeypatch.setattr(runner, "NOTEBOOKS", copies)
    return request.param


@pytest.mark.whole
def test_every_notebook_runs_and_a_missing_comparison_model_is_reported(
    release, tiny, tiny_entailment, tiny_chat_model, tmp_path, capsys
):
    files = [f"{role}_{split}" for role in ("source", "target") for split in ("train", "test")]
    values = {name: write_questions(tmp_path / f"{name} é.json", name) for name in files}
    bert = str(tiny("bert", head=False))
    values |= {"target_dev": "", "base_model": str(tiny("roberta", head=False))}
    values |= {"source_learning_rate": "1e-2", "target_learning_rate": "1e-2"}
    values |= {"seeds": "1", "network_epochs": "2", "tsne_steps": "300", "show_text": "true"}
    values |= {"corpus": str(SAMPLE / "documents/corpus.jsonl"), "language": "en"}
    values |= {
        "untuned_encoder": bert,
        "thesaurus": "",
        "encoders": "[]",
        "optional_encoders": "[./no/longer]",
    }
    values |= {
        "demo_reader": str(tiny()),
        "demo_encoder": bert,
        "deep_model": str(tiny("bert", 4, head=False)),
    }
    values |= {"shift_sets": json.dumps([write_questions(tmp_path / "shift.json", "shift")])}
    values |= {
        "label_counts": "[20]",
        "simulations": "5",
        "base_encoder": bert,
        "pair_sets": '["sample:pairs"]',
    }
    values |= {
        "collections": json.dumps([str(SAMPLE / "documents"), "sample:rulings"]),
        "english_paraphraser": "",
    }
    values |= dict.fromkeys(["english_encoders", "other_encoders"], json.dumps([bert]))
    values |= {"checker": str(tiny("bert")), "further_sets": "[]", "system_questions": "0"}
    values |= {"chat_model": str(tiny_chat_model), "chat_questions": "12"}
    values |= {"chat_sets": json.dumps([values["source_test"], values["target_test"]])}
    values |= {"corpus_questions": "4", "simulated_people": "2"}
    values |= {} if release == "0.1" else {"english_rerankers": "[]"}
    values |= {"answer_sets": json.dumps([str(SAMPLE / "helpdesk.csv"), "sample:chatbot"])}
    values |= {"entailment_model": str(tiny_entailment), "language_model": str(tiny_chat_model)}
    values |= {"verdict_sets": "[]", "check_gold_scoring": "false"}
    values |= {"run_sets": '["sample:runs-1"]', "line_ups": "2"}
    values |= {"marking_draws": "5", "batch_trials": "5"}
    out = tmp_path / "a $run"
    arguments = [part for name, value in values.items() for part in ("-p", name, value)]

    assert main(["run", "--profile", "paper", "--out", str(out), *arguments]) == 0

    assert "Top 1 by sentence, held out" in capsys.readouterr().out
    assert "Not testable**, because" in (out / "notebooks/10_faiss_vs_bm25.ipynb").read_text(
        "utf-8"
    )
    scores = pd.read_csv(out / "tables/finetuning.csv")
    assert (scores["after"] > scores["before"] + 0.3).all()
    assert pd.read_parquet(out / "tables/readers.parquet")["trained_here"].all()
    assert set(pd.read_csv(out / "tables/table1.csv")["layer"]) == {1, 2}
    assert manifest.read(out)["notebooks"]["02_finetuning"]["parameters"]["epochs"] == 3
    assert "deep model" in set(pd.read_csv(out / "tables/confidence_scores.csv")["test"])
    assert pd.read_csv(out / "tables/validity.csv")["collection"].nunique() == 2
    assert (out / "claims.csv").is_file()
    assert (out / "tables/marks.csv").is_file() == (release != "0.1")


@pytest.mark.whole
def test_one_labelled_table_is_enough_and_trains_one_reader(tiny, tmp_path):
    examples = datasets.load(write_questions(tmp_path / "own.json", "own"))
    rows = [(e.question.text, e.question.context, e.gold.texts[0]) for e in examples]
    pd.DataFrame(rows, columns=["Question", "Passage", "Answer"]).to_csv(tmp_path / "manuals.csv")
    values = {"own_questions": tmp_path / "manuals.csv", "reader": tiny(), "base_model": tiny()}
    values |= {"target_learning_rate": "1e-2", "epochs": 3}
    arguments = [str(part) for name, value in values.items() for part in ("-p", name, value)]

    assert main(["run", "--only", "01,02", "--out", str(tmp_path / "run"), *arguments]) == 0

    assert [path.name for path in (tmp_path / "run/models").iterdir()] == ["target_reader"]
    sizes = pd.read_csv(tmp_path / "run/tables/qa_splits.csv").query("data_set == 'manuals'")
    assert list(sizes["questions"]) == [75, 38, 37]
    scores = pd.read_csv(tmp_path / "run/tables/finetuning.csv")
    assert (
        set(scores["run"]) == {"manuals, from the ready-made reader"}
        and (scores["gain"] > 0.2).all()
    )

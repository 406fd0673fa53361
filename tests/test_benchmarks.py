"""The benchmark's routes give the same results. Their speeds are not tested."""

import pytest

from goldless.benchmarks import answering, gpu, retrieval
from goldless.qa.data import datasets
from goldless.runtime import forward, hardware


@pytest.mark.whole
def test_the_fast_reader_gives_the_plain_routes_answers_and_cosines():
    table = answering.reader_speed(sample=True).set_index("route").drop("goldless qa --fast")
    assert (table["same_answers"] == table["inputs"]).all()
    assert table["largest_cosine_gap"].max() < 1e-3


def test_an_article_holds_its_questions_own_paragraph_among_others():
    examples = datasets.load("sample:encyclopedia-test")
    questions = answering.with_long_contexts(examples, 100)
    contexts = [
        (example.question.context, questions[example.id].context)
        for example in examples
        if example.id in questions
    ]
    assert all(paragraph in text and len(text.split()) >= 100 for paragraph, text in contexts)
    assert any(paragraph != text for paragraph, text in contexts)


def test_the_gpu_check_passes_with_the_cpu_standing_in(monkeypatch):
    monkeypatch.setattr(hardware, "can_pack", lambda: False)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    results = gpu.check_gpu(sample=True).set_index("path")["result"]
    assert len(results) == 11
    assert set(results.drop(["FAISS", "short of memory"])) == {"agrees"}, results.to_dict()


def test_the_gpu_check_reports_a_wrong_result_and_a_failure(tiny, monkeypatch):
    monkeypatch.setattr(hardware, "can_pack", lambda: False)
    run = forward.ForwardPass._run
    monkeypatch.setattr(forward.ForwardPass, "_run", lambda *given: (run(*given)[0] * 1.1,))
    examples = datasets.load("sample:encyclopedia-test")[:4]
    assert gpu._judged(lambda: gpu._reading(tiny(), examples))["result"] == "DIFFERS"
    assert gpu._judged(lambda: 1 / 0)["result"].startswith("FAILS: ZeroDivisionError")


def test_bm25_ranks_as_rank_bm25_does_under_its_formula():
    (row,) = retrieval.bm25(sample=True).itertuples()
    assert row.same_rankings == row.queries == 32

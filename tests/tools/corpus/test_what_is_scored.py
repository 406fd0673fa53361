"""`--passages`, `--exclude`, `--by-frequency`, and the advice on what to deploy."""

import numpy as np
import pandas as pd
import pytest

import goldless
from goldless import InputError
from goldless.cli import main
from goldless.paths import SAMPLE
from goldless.search.data import corpora, logs, trec
from goldless.tools.changes import compare_results
from goldless.tools.corpus.exclusion import Exclusion
from goldless.tools.corpus.read import log_topics

BEIR = SAMPLE / "documents"
LOG = list(trec.read_queries(BEIR / "queries.jsonl").values())
TEXTS = {document.id: document.text for document in corpora.load(str(BEIR))}


def compare(texts=TEXTS, out=None, **options):
    corpus = [{"id": id_, "text": text} for id_, text in texts.items()]
    plain = {"encoders": [], "report": False, "max_queries": 40, "language": "en", "queries": LOG}
    return goldless.compare_search(corpus, out, **plain | options)


def test_passages_are_shown_whole_and_a_judge_settles_their_size(tiny, tmp_path, press):
    def wants_long_ones(items):
        return [len(item["document"]) > 250 for item in items]

    texts = {"long.md": " ".join(TEXTS.values()), "short.md": "Bees."}
    options = {"encoders": [tiny("bert", head=False)], "passages": True, "chunks": [16, 600]}
    result = compare(texts, tmp_path, top=3, judges=wants_long_ones, to_judge=60, **options)
    sizes = [
        result.summary["systems"][name]["passage_tokens"] for name in result.deciding["system"]
    ]
    assert sizes == [600] * 3 + [16] * 3 and "up to 1,800 tokens" in str(result)
    for id_, shown in result.to_judge[["document_id", "document"]].to_numpy():
        document, _, span = id_.rpartition("#")
        assert shown.split() == texts[document][slice(*map(int, span.split("-")))].split()
    assert result.to_judge["document"].str.len().max() > 1200
    assert "2 pairs are marked" in press(tmp_path, "yn")


def test_the_command_takes_all_of_them_together(tiny, tmp_path, capsys):
    (tmp_path / "log.txt").write_text("\n".join(LOG + LOG[:3]))
    command = ["search", str(BEIR), "--out", str(tmp_path / "out"), "--no-report"]
    command += ["--queries", str(tmp_path / "log.txt"), "--encoder", str(tiny(head=False))]
    command += [
        "--passages",
        "--chunk",
        "32",
        "--top",
        "3",
        "--by-frequency",
        "--exclude",
        "doc-1*",
    ]
    assert main(command) == 0
    printed = capsys.readouterr().out
    assert "bm25-chunk32" in printed and "nDCG@3" in printed and "commonest 2 times" in printed
    assert "doc-1" not in (tmp_path / "out/runs/given/bm25-chunk32.trec").read_text()


def test_a_page_that_matches_everything_is_named_and_can_be_left_out():
    texts = TEXTS | {"docs/release-notes.md": " ".join(LOG)}
    (warning,) = [note for note in compare(texts).summary["notes"] if "--exclude" in note]
    assert warning.startswith("docs/release-notes.md is in the top 10 of bm25 for 32 of 32 queries")
    assert "--exclude" not in str(compare())
    columns = ["system", "ndcg", "low", "high"]
    without = compare(texts, exclude="release*")
    pd.testing.assert_frame_equal(without.deciding[columns], compare().deciding[columns])
    with pytest.raises(InputError, match=r"relase.* matches no document"):
        compare(texts, exclude="relase*")


def test_an_excluded_page_leaves_runs_and_functions_too(tmp_path):
    first, second, *_ = TEXTS
    systems = {"mine": lambda queries, depth: [[first, second]] * len(queries)}
    options = {"queries": {"q": "bees"}, "runs": {"run": {"q": [first, second]}}}
    result = compare(out=tmp_path, systems=systems, exclude=[first], **options)
    for name in ("mine", "run"):
        assert (tmp_path / f"runs/given/{name}.trec").read_text() == f"q Q0 {second} 1 1 {name}\n"
    assert "not among" not in str(result)


@pytest.mark.parametrize(
    ("pattern", "covered"),
    [
        ("news", ["news/a.md", "news/old/b.md"]),
        ("./news/old/", ["news/old/b.md"]),
        ("**/a.md", ["news/a.md", "a.md"]),
        ("a.md", ["a.md"]),
        ("b.md", ["news/old/b.md"]),
        ("[x].md", ["[x].md"]),
    ],
)
def test_patterns(pattern, covered):
    ids = ["news/a.md", "news/old/b.md", "newsletter.md", "a.md", "[x].md"]
    exclusion = Exclusion([pattern])
    exclusion.match_against(ids)
    assert list(filter(exclusion.covers, ids)) == covered


def test_frequent_queries_count_for_more_only_if_asked():
    log = pd.DataFrame({"query": ["hot", "cold", "Hot", "cool"], "searches": ["1,000", 1, 8, 1]})
    runs = {"head": {"hot": ["a"]}, "tail": {"cold": ["a"], "cool": ["a"]}}
    marks = pd.DataFrame({"query": ["hot", "cold", "cool"], "docid": "a", "relevant": "yes"})
    for by_frequency, scores in [(False, [1 / 3, 2 / 3]), (True, [1008 / 1010, 2 / 1010])]:
        options = {"runs": runs, "judgments": marks, "by_frequency": by_frequency}
        table = goldless.compare_search(queries=log, **options).table
        assert list(table["ndcg_given"]) == pytest.approx(scores)


def test_a_row_of_totals_is_no_query():
    log = pd.DataFrame({"query": ["total cost", "refund", "Total"], "count": [3, 4, 7]})
    assert list(logs.read_counted(log, logs.COUNTED_COLUMNS)[1].values()) == [3, 4]


def test_a_sample_of_a_log_keeps_each_querys_share_of_the_searches():
    log = [{"query": "head", "count": 100}] + [
        {"query": f"tail {n}", "count": 1} for n in range(300)
    ]
    shares = []
    for seed in range(40):
        topics = log_topics(log, logs.COUNTED_COLUMNS, 60, seed, set(), [], by_frequency=True)
        weights = {topics.queries[id_]: weight for id_, weight in topics.frequencies.items()}
        assert len(weights) == 60
        shares.append(weights["head"] / sum(weights.values()))
    assert np.mean(shares) == pytest.approx(100 / 400, abs=0.02)


@pytest.mark.parametrize(
    ("tied", "gap", "cheapest"),
    [(["quick"], 0.004, "quick"), (["quick"], 0.03, "slow"), ([], 0.004, "slow")],
)
def test_the_cheapest_must_be_both_tied_and_close(tied, gap, cheapest):
    table = pd.DataFrame({"rank": [1, 2], "system": ["slow", "quick"], "ndcg": [0.5, 0.5 - gap]})
    table = table.assign(behind_high=[0, 0.05], query_ms=[20, 0.5], index_mb=[30, 2])
    encoder = {"kind": "encoder", "model": "maker/small", "passage_tokens": 254}
    systems = {"slow": encoder, "quick": {"kind": "BM25", "stemmer": "english"}}
    summary = {"recommended": "slow", "tied": tied, "systems": systems, "verdict": "Use slow."}
    result = goldless.SearchComparison(table, summary, table[:0])
    _, what, cost, cheaper = result.opening
    assert what == "It is search by meaning (the encoder small, 254 tokens at a time)."
    assert "20.0 ms" in cost and "30.0 MB" in cost and result.cheapest == cheapest
    assert ("as much as 0.050" in cheaper) == (cheapest == "quick")


def test_compare_needs_one_top_and_falls_back_on_the_generated_queries(tmp_path):
    compare(out=tmp_path / "plain", queries=None)
    compare(out=tmp_path / "log")
    compare(out=tmp_path / "three", top=3)
    (row,) = compare_results(tmp_path / "plain", tmp_path / "log").table.itertuples()
    assert (row.evidence, row.change) == ("generated", 0)
    with pytest.raises(InputError, match="the same --top"):
        compare_results(tmp_path / "log", tmp_path / "three")

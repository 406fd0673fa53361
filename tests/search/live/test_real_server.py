"""Against a real OpenSearch. Each test makes indexes of its own, and deletes them."""

import json
import uuid

import pandas as pd
import pytest
import requests

import goldless
from goldless.cli import main
from goldless.paths import SAMPLE
from goldless.search.data import corpora, trec
from goldless.search.engines.encoders import Encoder
from goldless.search.engines.retrievers import Bm25, Semantic
from goldless.search.evaluation import leaderboard
from goldless.search.live import sentence_index
from goldless.search.live.engine import Engine
from goldless.text.sentences import sentence_table

BEIR = SAMPLE / "documents"
DOCUMENTS = corpora.load(str(BEIR))
GIVEN = {"queries": BEIR / "queries.jsonl", "qrels": BEIR / "qrels/test.tsv"}
REAL = trec.read_topics(*GIVEN.values())
PLAIN = {"encoders": [], "report": False, "max_queries": 30}


@pytest.fixture
def index(opensearch):
    """Return a function that indexes sources by id, and returns the index's address."""
    urls = []

    def make(sources):
        url = f"{opensearch}/test-{uuid.uuid4().hex}"
        urls.append(url)
        lines = []
        for id_, source in sources.items():
            lines += [{"index": {"_id": id_}}, source]
        data = "".join(json.dumps(line) + "\n" for line in lines)
        headers = {"Content-Type": "application/x-ndjson"}
        assert not requests.post(f"{url}/_bulk?refresh", data, headers=headers).json()["errors"]
        return url

    yield make
    for url in urls:
        requests.delete(url)


def as_sources(documents=DOCUMENTS):
    return {document.id: {"text": document.text, "year": 1999} for document in documents}


def test_engines_alone_are_compared_by_marks_and_left_as_they_were(index, tmp_path, capsys):
    url = index({d.id: {"title": d.text.partition("\n")[0], "text": d.text} for d in DOCUMENTS})
    (tmp_path / "titles.json").write_text('{"query": {"match": {"title": "{{query}}"}}}')
    out = tmp_path / "out"
    command = ["search", "--queries", str(GIVEN["queries"]), "--out", str(out)]
    command += ["--engine", f"titles={url}", "--engine", f"all={url}", "--to-judge", "100"]
    command += ["--query-template", f"titles={tmp_path / 'titles.json'}"]
    assert main([*command, "--no-report"]) == 0 and "only a guess" in capsys.readouterr().out

    sheet = pd.read_csv(out / "to_judge.csv")
    texts = {document.id: " ".join(document.text.split()) for document in DOCUMENTS}
    assert all(texts[row.document_id] in row.document for row in sheet.itertuples())
    truth = [int(row.document_id in REAL.qrels[row.query_id]) for row in sheet.itertuples()]
    sheet.assign(relevant=truth).to_csv(tmp_path / "marked.csv", index=False)
    assert main([*command, "--judgments", str(tmp_path / "marked.csv")]) == 0
    summary = goldless.SearchComparison.load(out).summary
    assert summary["final_ranking"] == ["all", "titles"] and not (out / "held_out").exists()
    assert url.rpartition("/")[2] in (out / "report.html").read_text()
    stats = requests.get(f"{url}/_stats").json()["_all"]["primaries"]
    assert stats["indexing"]["index_total"] == stats["docs"]["count"] == 64


def test_only_an_index_without_the_sentences_is_scored_on_them(index, tmp_path):
    goldless.compare_search(BEIR, tmp_path, **PLAIN)
    held = index(as_sources(corpora.load(str(tmp_path / "held_out"))))
    original = index(as_sources())
    hidden = {"query": {"match": {"text": "{{query}}"}}, "_source": ["year"]}
    engines = {"held": held, "original": original, "hidden": original}
    result = goldless.compare_search(
        BEIR, engines=engines, query_template={"hidden": hidden}, **PLAIN, **GIVEN
    )
    table = result.table.set_index("system")
    assert table.loc[["original", "hidden"], "ndcg"].isna().all()
    plain = table.loc["bm25-unstemmed"]  # the same formula, and much the same words
    assert table.loc["held", "ndcg"] == pytest.approx(plain["ndcg"], abs=0.03)
    assert table.loc["original", "ndcg_given"] == pytest.approx(plain["ndcg_given"], abs=0.03)
    assert set(engines) < set(result.summary["final_ranking"])


def test_an_index_of_passages_names_its_documents_by_a_field(index):
    sentences = sentence_table(DOCUMENTS, "en")
    url = index(
        {str(r.Index): {"text": r.text, "of": {"id": r.document}} for r in sentences.itertuples()}
    )
    result = goldless.compare_search(engines={"e": f"{url}#of.id"}, **GIVEN)
    run = {}
    for id_, text in REAL.queries.items():
        body = {"query": {"multi_match": {"query": text}}, "size": 100}
        hits = requests.post(f"{url}/_search", json=body).json()["hits"]["hits"]
        run[id_] = list(dict.fromkeys(hit["_source"]["of"]["id"] for hit in hits))
    expected = sum(leaderboard.ndcg(run, REAL.qrels)) / len(run)
    assert result.deciding["ndcg"].item() == pytest.approx(expected) and expected > 0.3
    with pytest.raises(goldless.InputError, match="URL/INDEX#FIELD"):
        goldless.compare_search(engines={"e": url}, **GIVEN)


@pytest.mark.parametrize("clause", ["query_string", "simple_query_string"])
def test_a_query_language_takes_the_query_as_text(index, clause):
    url = index({"a": {"text": "bees swarm"}, "b": {"text": "wasps sting"}, "c": {"text": "hens"}})
    engine = Engine("e", url, {"query": {clause: {"query": "{{query}}", "fields": ["text"]}}})
    queries = [
        "bees AND wasps",
        "bees NOT wasps",
        "+bees -wasps",
        'x: ("bees / [wasps > \\',
        "h* bees wasps",
    ]
    rankings = engine.cached_search(queries)
    assert [set(ranking) for ranking in rankings] == [{"a", "b"}] * len(queries)


def test_a_missing_index_is_named(opensearch):
    with pytest.raises(goldless.InputError, match=r"404.*no such index \[absent\]"):
        Engine("e", f"{opensearch}/absent").cached_search(["bees"])


def test_the_papers_index_ranks_as_faiss_and_bm25_do(opensearch):
    sentences, queries = sentence_table(DOCUMENTS, "en"), list(REAL.queries.values())
    texts, encoder = list(sentences["text"]), Encoder("sentence-transformers/all-MiniLM-L6-v2")
    with sentence_index.indexed(opensearch, sentences, encoder, "en") as (by_terms, by_cosine):
        stored = requests.get(f"{opensearch}/{by_terms.index}/_source/0").json()
        assert (stored["text"], stored["document"]) == (texts[0], DOCUMENTS[0].id)
        assert sentence_index.agreement(by_cosine, Semantic(texts, encoder), queries, 5).min() == 1
        assert sentence_index.agreement(by_cosine, by_terms, queries, 5).max() < 1
        ours = Bm25(texts, "en")
        for query, ranking in zip(queries, by_terms.search(queries, 5), strict=True):
            scores = ours.scores(query)  # the two break ties differently
            assert scores[ranking] == pytest.approx(sorted(scores[scores > 0])[::-1][:5])
    assert requests.head(f"{opensearch}/{by_terms.index}").status_code == 404


def test_two_indexes_under_one_name_and_a_collapsed_field(index):
    first, second = (index({"1": {"text": f"bees {page}", "page": page}}) for page in "ab")
    both = f"{first},{second.rpartition('/')[2]}"
    with pytest.raises(goldless.InputError, match="each have a document '1'"):
        Engine("e", both).hits("bees", 10)
    assert len(dict(Engine("e", f"{both}#_index/_id").hits("bees", 10))) == 2
    template = {"query": {"match": {"text": "{{query}}"}}, "_source": ["text"]}
    template["collapse"] = {"field": "page.keyword"}
    hits = Engine("e", f"{both}#page.keyword", template).hits("bees", 10)
    assert dict(hits) == {"a": "bees a", "b": "bees b"}

import io
import tarfile
import zipfile

import numpy as np
import pytest

from goldless import InputError
from goldless.runtime.downloads import PublicFile, fetch_member
from goldless.search.engines.retrievers import Bm25
from goldless.search.evaluation import judged_collections, leaderboard
from goldless.search.tuning import sts


@pytest.mark.parametrize(
    ("name", "counts", "anchor"),
    [
        ("cranfield", (1400, 225, 1612), 0.38),
        ("cisi", (1460, 76, 3114), None),
        ("scifact", (5183, 300, 339), 0.686),
        ("juristcu", (1651, 150, 2250), None),
        ("nfcorpus", (3633, 323, 12334), 0.32),
        ("cacm", (3204, 52, 796), 0.49),
        ("cf", (1239, 99, 4812), 0.46),
        ("stackfaq", (719, 1249, 7184), 0.47),
        ("cosqa", (6267, 500, 500), 0.34),
        ("techqa", (565, 590, 604), 0.54),  # of 610 rows, some repeat a question or an answer
        ("pira", (309, 451, 451), 0.88),
        ("xquad", (240, 1181, 1181), None),
    ],
)
def test_the_published_counts_and_bm25_scores(public_data, name, counts, anchor):
    collection = judged_collections.load(name)
    documents, real = collection.documents, collection.real
    judgments = sum(map(len, real.qrels.values()))
    assert (len(documents), len(real.queries), judgments) == counts
    if anchor:
        bm25 = Bm25([document.text for document in documents], "en")
        rankings = bm25.search(list(real.queries.values()), 10)
        run = {
            query: [documents[position].id for position in ranking]
            for query, ranking in zip(real.queries, rankings, strict=True)
        }
        tolerance = 0.02 if name in ("cacm", "stackfaq") else 0.01
        assert np.mean(leaderboard.ndcg(run, real.qrels)) == pytest.approx(anchor, abs=tolerance)


def test_a_smaller_collection_keeps_the_relevant_documents_first():
    whole = judged_collections.load("sample:documents")
    assert judged_collections.smaller(whole, None, None) == whole
    part = judged_collections.smaller(whole, 20, 5)
    assert (len(part.documents), len(part.real.queries)) == (20, 5)
    assert part.real.qrels == {query: whole.real.qrels[query] for query in part.real.queries}
    tiny = judged_collections.smaller(whole, 1, None)
    judged = {id_ for grades in tiny.real.qrels.values() for id_ in grades}
    assert judged == {tiny.documents[0].id} and tiny.real.queries.keys() == tiny.real.qrels.keys()


@pytest.mark.parametrize("name", ["assin2", "stsb-pt"])
def test_similarity_scores_span_zero_to_one_and_training_avoids_test_sentences(public_data, name):
    pairs = sts.load(name).reset_index(drop=True)
    assert np.allclose([pairs["score"].min(), pairs["score"].max()], [0, 1])
    train, test = sts.train_and_test(pairs, 100)
    assert len(test) == 100 and {*train["first"], *train["second"]}.isdisjoint(
        {*test["first"], *test["second"]}
    )


def test_a_member_is_copied_out_of_an_archive_and_its_path_is_not_followed(server, cache):
    folder, address = server
    with zipfile.ZipFile(folder / "a.zip", "w") as zipped:
        zipped.writestr("../../deep/one.txt", "zipped")
    with tarfile.open(folder / "a.tar.gz", "w:gz") as tar:
        member = tarfile.TarInfo("./one.txt")
        member.size = 6
        tar.addfile(member, io.BytesIO(b"tarred"))
    for name, text in [("a.zip", "zipped"), ("a.tar.gz", "tarred")]:
        archive = PublicFile(name, f"{address}/{name}", None)
        path = fetch_member(archive, "set/one.txt")
        assert path.read_text() == text and path.is_relative_to(cache)
    with pytest.raises(InputError, match=r"did not hold two\.txt"):
        fetch_member(archive, "set/two.txt")

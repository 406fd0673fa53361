import io
import tarfile
import zipfile

import numpy as np
import pytest

from goldless import InputError
from goldless.runtime.downloads import PublicFile, fetch_member
from goldless.search.engines.systems import Systems
from goldless.search.evaluation import judged_collections
from goldless.search.tuning import sts


@pytest.mark.parametrize(
    ("name", "counts", "anchor"),
    [
        ("cranfield", (1400, 225, 1612), 0.38),
        ("cisi", (1460, 76, 3114), None),
        ("scifact", (5183, 300, 339), 0.686),
        ("juristcu", (1651, 150, 2250), None),
    ],
)
def test_the_published_counts_and_bm25_scores(public_data, name, counts, anchor):
    found = judged_collections.load(name)
    assert (
        len(found.documents),
        len(found.real.queries),
        sum(map(len, found.real.qrels.values())),
    ) == counts
    if anchor:
        scores = Systems(found.documents, "en", {}).ndcg_table({"real": found.real})
        assert scores["bm25"].mean() == pytest.approx(anchor, abs=0.01)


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

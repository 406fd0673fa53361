import math

import pandas as pd
import pytest

from goldless.reporting import nb09_encoders as report
from goldless.search.replication import top_k

RISE, FALL, UNCLEAR = (0.2, 0.1, 0.3), (-0.3, -0.4, -0.2), (0.05, -0.1, 0.2)


def ranks_of(hits):
    """Each system finds the first so many of 100 documents."""
    return pd.DataFrame(
        {"system": system, "document": n, "sentence_rank": 1 if n < count else math.inf}
        for system, count in hits.items()
        for n in range(100)
    ).assign(condition="held out", style="sentence")


def similarity_of(changes):
    """Each encoder has the same change on two sets of pairs."""
    rows = [(encoder, *change) for encoder, change in changes.items() for _ in range(2)]
    return pd.DataFrame(rows, columns=["encoder", "change", "low", "high"])


def unseen_of(before, after, swapped):
    """The losses of MLM, which falls, and of TSDAE."""
    rows = [
        ("MLM", "dev", 0, 3.0),
        ("MLM", "train", 5, 99.0),
        ("MLM", "dev", 10, 2.0),
        ("TSDAE", "dev", 0, before),
        ("TSDAE", "dev, embeddings swapped", 0, before),
        ("TSDAE", "dev", 40, after),
        ("TSDAE", "dev, embeddings swapped", 40, swapped),
    ]
    losses = pd.DataFrame(rows, columns=["training", "split", "step", "loss"])
    return report.unseen_losses_table(losses)


def test_the_data_is_counted():
    counts = pd.DataFrame([{"sentences": 1200, "documents": 30, "pairs": 4000}])
    assert "1,200 sentences of 30 documents, and on 4,000 pairs" in report.on_data(counts)


@pytest.mark.parametrize(
    ("after", "ending"),
    [(6, "falls on unseen sentences too"), (10, "not fall for TSDAE"), (11, "not fall for TSDAE")],
)
def test_a_loss_that_does_not_fall_is_named(after, ending):
    assert report.on_losses(unseen_of(10, after, 12)).endswith(ending)


@pytest.mark.parametrize(
    ("after", "swapped", "words"),
    [
        (6, 7, "In 40 steps the loss fell by 4.00. Of that, 1.00 (25%) needs the right embedding"),
        (6, 5, "Of that, 0.00 (0%) needs"),
        (6, 12, "fell by 4.00. All of that needs the right embedding."),
        (11, 12, "The loss has not fallen"),
    ],
)
def test_the_share_of_the_fall_that_needs_the_embedding(after, swapped, words):
    assert words in report.on_the_budget(unseen_of(10, after, swapped))


@pytest.mark.parametrize(
    ("change", "ending", "verdict"),
    [
        (RISE, "rises by 0.20 after MLM + STS.", "reproduced"),
        (FALL, "falls by 0.30 after MLM + STS.", "not reproduced"),
        (UNCLEAR, "is not clearly changed by any training.", "inconclusive"),
    ],
)
def test_the_correlation_moves_as_its_interval_says(change, ending, verdict):
    table = similarity_of({"before": (0, 0, 0), "MLM, then STS": change})
    assert report.on_similarity(table) == f"The mean correlation with people's scores {ending}"
    (claim,) = report.training_claims(table)
    assert (claim.id, claim.ours, claim.verdict) == ("ours/sts/MLM, then STS", change[0], verdict)


def test_search_moves_as_its_intervals_say():
    changes = top_k.changes(ranks_of({"before": 50, "up": 70, "same": 51, "down": 25}), "before")
    assert report.on_search(changes) == (
        "Top 5 by sentence rises by 20.0 points after up, and falls by 25.0 points after down."
    )


def test_top_1_is_added_where_it_contradicts_top_5():
    changes = pd.DataFrame(
        [("Top 1", *FALL), ("Top 5", *UNCLEAR)], columns=["measure", "change", "low", "high"]
    ).assign(style="paraphrase", system="tuned by STS")
    assert report.on_search(changes) == (
        "Top 5 by paraphrase is not clearly changed by any training. "
        "Top 1 by paraphrase falls by 30.0 points after STS."
    )


@pytest.mark.parametrize("bm25", [90, 10])
def test_the_best_encoder_stands_beside_bm25_whichever_wins(bm25):
    ranks = ranks_of({"BM25": bm25, "before": 30, "STS": 40})
    assert report.on_bm25(top_k.hit_rates(ranks, "before", measures=["Top 5"])) == (
        f"By sentence, BM25 has a Top 5 of {bm25}.0%, and the best encoder (STS) of 40.0%."
    )


@pytest.mark.parametrize(
    ("whole_vocabulary", "words"),
    [
        (70, "is clearly higher, by 20.0 points by sentence."),
        (52, "does not search clearly better"),
        (20, "a lead in Top 5 of 0.0 points at most."),
    ],
)
def test_the_short_cut_is_blamed_only_if_tsdae_does_better_without_it(whole_vocabulary, words):
    hits = {report.SHORT_TSDAE: 50, report.SHORT_TSDAE_WHOLE_VOCABULARY: whole_vocabulary}
    assert words in report.on_the_code(ranks_of(hits), 0.05)

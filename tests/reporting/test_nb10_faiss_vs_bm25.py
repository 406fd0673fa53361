import math

import pandas as pd
import pytest

from goldless.reporting import nb10_faiss_vs_bm25 as report
from goldless.search.replication import lineup, top_k

KINDS = {"BM25": "BM25", "bert": "untuned", "ours": "tuned", "ready": "general"}


def ranks_of(held_out, kept=None, styles=top_k.WHOLE_TEXTS, rank=1, queries=100):
    """Each system finds the first so many documents at `rank`, and misses the others."""
    return pd.DataFrame(
        {"condition": condition, "style": style, "document": n, "system": system}
        | {"sentence_rank": rank if n < count else math.inf, "kind": KINDS.get(system, "")}
        for condition, hits in [("kept", kept or held_out), ("held out", held_out)]
        for system, count in hits.items()
        for style in styles
        for n in range(queries)
    )


def rates_of(ranks):
    return top_k.hit_rates(ranks, "BM25", measures=["Top 1", "Top 5"])


def by_id(claims):
    return {claim.id: claim for claim in claims}


@pytest.mark.parametrize("bm25", [80, 20])
def test_the_best_encoder_is_chosen_with_the_sentence_held_out(bm25):
    held_out, kept = {"BM25": bm25, "ours": 40, "ready": 30}, {"BM25": 99, "ours": 90, "ready": 95}
    assert report.on_systems(rates_of(ranks_of(held_out, kept, ["sentence"]))) == (
        f"With the sentence held out, BM25 has a Top 5 of {bm25}%, and the best encoder of 40%. "
        "With it kept, they have 99% and 90%"
    )


@pytest.mark.parametrize(("kept", "held_out", "nearer"), [(99, 55, "held out"), (55, 10, "kept")])
def test_the_papers_condition_is_the_one_nearer_to_its_48(kept, held_out, nearer):
    ranks = ranks_of({"BM25": held_out, "ours": 48}, {"BM25": kept, "ours": 48}, ["sentence"])
    assert report.on_the_papers_condition(rates_of(ranks)) == (
        f"The paper's BM25 has a Top 1 of 48%. Ours is {kept}% with the sentence kept, and "
        f"{held_out}% with it held out. So the paper's is nearer to **{nearer}**."
    )


def test_only_a_significant_difference_gets_a_star():
    rates = rates_of(ranks_of({"BM25": 50, "ours": 51, "ready": 80}, styles=["sentence"]))
    table = report.starred_table(rates.query("condition == 'kept'"), ["system"], "measure", 0.05)
    assert list(table["Top 5"]) == ["50.0%", "51.0%", "80.0%*"]


@pytest.mark.parametrize(
    ("tuned", "raises", "lowers", "verdict"),
    [
        (70, "both", 0, "reproduced"),
        (25, "none of the 2", 2, "not reproduced"),
        (51, "none of the 2", 0, "inconclusive"),
    ],
)
def test_tuning_is_judged_against_the_model_that_it_started_from(tuned, raises, lowers, verdict):
    trained = {"before": "org/bert", "STS": "models/sts"}
    held_out = {"BM25": 99, "bert": 50, "tuned by STS": tuned}
    ranks = ranks_of(held_out, kept=dict.fromkeys(held_out, 100))
    table = report.tuning_table(ranks, lineup.systems("org/bert", trained, []), trained, 0.05)
    assert report.on_tuning(table.query("condition == 'held out'")) == (
        f"Tuning clearly raises Top 5 in {raises} comparisons, and clearly lowers it in {lowers}"
    )
    claim = by_id(report.tuning_claims(table))["ours/tuning/tuned by STS/sentence"]
    assert (claim.ours, claim.verdict) == ((tuned - 50) / 100, verdict)


@pytest.mark.parametrize(
    ("bm25", "wins", "place"),
    [(75, "both", "15.0 points ahead of"), (50, "none of the 2", "10.0 points behind")],
)
def test_bm25_is_set_against_the_best_encoder_in_each_style(bm25, wins, place):
    held_out = {"BM25": bm25, "ours": 40, "ready": 60}
    ranks = ranks_of(held_out, dict.fromkeys(held_out, 100), ["sentence", "keywords", "paraphrase"])
    rates, kinds = rates_of(ranks), lineup.by_kind(ranks)
    start = f"Held out, BM25 has the best Top 5 in {wins} styles"
    assert report.on_styles(rates.query("style != 'paraphrase'"), kinds) == start
    assert report.on_styles(rates, kinds) == (
        f"{start} with no paraphrase. With a paraphrase, it is {place} the best encoder on average"
    )


@pytest.mark.parametrize(
    ("bm25", "verdict"), [(20, "the encoder wins"), (80, "BM25 wins"), (51, "no clear winner")]
)
def test_the_takeaways_name_the_winner_with_the_sentence_held_out(bm25, verdict):
    held_out = {"BM25": bm25, "bert": 10, "ours": 50}
    ranks = ranks_of(held_out, dict.fromkeys(held_out, 100), ["sentence"], rank=3)
    top_5, top_1 = report.takeaways(ranks, 0.05)
    assert top_5 == (
        f"Top 5 by sentence, held out: {verdict}. BM25 finds {bm25}.0%, and the best encoder "
        "(ours) 50.0%."
    )
    assert top_1.startswith("Top 1 by sentence, held out: no clear winner. BM25 finds 0.0%")


@pytest.mark.parametrize(
    ("bm25", "verdict", "with_general"),
    [
        (80, "reproduced", "inconclusive"),
        (52, "inconclusive", "not reproduced"),
        (20, "not reproduced", "not reproduced"),
    ],
)
def test_the_conclusion_that_bm25_wins_on_sentences(bm25, verdict, with_general):
    held_out = {"BM25": bm25, "ours": 50, "ready": 79}
    ranks = ranks_of(held_out, dict.fromkeys(held_out, 100), ["sentence"])
    table = report.verdicts_table(ranks, lineup.by_kind(ranks), 0.05)
    first = report.condition_table(table, "held out").iloc[0]
    assert (first["our Top 5 for its winner"], first["for its loser"]) == (bm25 / 100, 0.5)
    assert (first["verdict"], first["with_the_general_encoder"]) == (verdict, with_general)
    assert report.on_verdicts(table) == (
        f"The paper's 8 conclusions, with the sentence held out: 7 not testable and 1 {verdict}."
    )


def test_a_headline_also_gives_the_general_encoders_verdict():
    claims = by_id(report.paper_claims(ranks_of({"BM25": 50, "bert": 10, "ours": 30, "ready": 80})))
    lead = claims["search-headline/tuned/paraphrase/over/BM25/paraphrase"]
    assert (lead.ours, lead.verdict) == (-0.2, "not reproduced")
    assert lead.paper == pytest.approx(0.60 - 0.46)
    assert "by Top 1: -0.200, not reproduced; general encoder: 0.300, reproduced" in lead.otherwise
    tuning = claims["search-headline/tuned/paraphrase/over/untuned/paraphrase"]
    assert (tuning.ours, tuning.verdict) == (0.2, "reproduced")
    assert tuning.paper == pytest.approx(0.60 - 0.45)
    assert "by Top 1: 0.200, reproduced" in tuning.otherwise and "general" not in tuning.otherwise


@pytest.mark.parametrize(
    ("tuned", "on_sentences", "on_paraphrases", "on_keywords"),
    [
        (20, "reproduced", "not reproduced", "not reproduced"),
        (80, "not reproduced", "reproduced", "not reproduced"),
        (51, "inconclusive", "inconclusive", "inconclusive"),
    ],
)
def test_a_gap_of_table_3_must_have_the_papers_sign(
    tuned, on_sentences, on_paraphrases, on_keywords
):
    """In Top 1 the paper has BM25 ahead on sentences, behind on paraphrases, level on keywords."""
    styles = ["sentence", "paraphrase", "paraphrase keywords"]
    claims = by_id(report.paper_claims(ranks_of({"BM25": 50, "ours": tuned}, styles=styles)))
    gaps = [claims[f"search-table-3/{style}/top-1"] for style in styles]
    assert [gap.paper for gap in gaps] == [-0.07, 0.08, 0]
    assert {gap.ours for gap in gaps} == {(tuned - 50) / 100}
    assert [gap.verdict for gap in gaps] == [on_sentences, on_paraphrases, on_keywords]


def test_a_printed_rate_is_judged_held_out_with_kept_beside_it():
    ranks = ranks_of({"BM25": 640}, {"BM25": 1000}, ["sentence"], rank=5, queries=1000)
    claims = by_id(report.paper_claims(ranks))
    top_1, top_5 = claims["search-table-1/BM25/top-1"], claims["search-table-1/BM25/top-5"]
    assert (top_1.paper, top_1.ours, top_1.verdict) == (0.48, 0, "not reproduced")
    assert (top_5.paper, top_5.ours, top_5.verdict) == (0.64, 0.64, "reproduced")
    assert top_5.otherwise == "kept: 1.000, not reproduced"
    assert claims["search-table-2/BM25/top-5"].verdict == "not testable here"


@pytest.mark.parametrize(
    ("kept", "verdict"), [(90, "reproduced"), (10, "not reproduced"), (51, "inconclusive")]
)
def test_keeping_the_sentence_is_claimed_to_help(kept, verdict):
    (claim,) = report.copied_query_claims(ranks_of({"BM25": 50}, {"BM25": kept}))
    assert (claim.ours, claim.verdict) == ((kept - 50) / 100, verdict)

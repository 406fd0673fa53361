import numpy as np
import pandas as pd
import pytest

from goldless.runtime import training
from goldless.search.engines.encoders import Encoder
from goldless.search.tuning import objectives, sts
from goldless.search.tuning.adaptation import Adapting, adapt

PAIRS = sts.load("sample:pairs").head(8)
TEXTS = list(PAIRS["first"]) * 30
ADAPTING = Adapting(learning_rate=1e-2, batch_size=8)


@pytest.mark.parametrize("objective", [objectives.MaskedWords, objectives.Denoising])
def test_the_loss_falls_and_only_the_used_rows_of_the_vocabulary_move(tiny, objective):
    base = Encoder(tiny("bert", head=False))
    trained, losses = adapt(base, objective, TEXTS, ADAPTING)
    assert losses["loss"].tail(5).mean() < 0.95 * losses["loss"].head(5).mean()
    before, after = (
        e.model.transformers_model.get_input_embeddings().weight for e in (base, trained)
    )
    tokenizer = base.model.tokenizer
    used = {token for ids in tokenizer(TEXTS)["input_ids"] for token in ids}
    moved = set(np.flatnonzero((before != after).any(dim=1)))
    assert used <= moved <= used | set(tokenizer.all_special_ids)
    assert not np.allclose(*(e.embed(TEXTS[:1], "query") for e in (base, trained)), atol=1e-2)


def test_similarity_training_fits_the_scores(tiny):
    pairs = list(PAIRS[["first", "second", "score"]].itertuples(index=False, name=None)) * 60
    trained, _ = adapt(Encoder(tiny("bert", head=False)), objectives.Similarity, pairs, ADAPTING)
    assert (sts.cosines(trained, PAIRS) - PAIRS["score"]).abs().mean() < 0.15


def test_a_stopped_run_resumes_with_its_decoder(tiny, monkeypatch, cache):
    def train():
        return adapt(Encoder(tiny("bert", head=False)), objectives.Denoising, TEXTS, ADAPTING)[1]

    steps = []

    def count(self, args, state, control, **_):
        steps.append(state.global_step)
        if len(steps) == 25:
            raise KeyboardInterrupt

    monkeypatch.setattr(training._Progress, "on_step_end", count)
    with pytest.raises(KeyboardInterrupt):
        train()
    resumed = train()
    assert steps[25:] == list(range(21, 31))
    monkeypatch.setenv("GOLDLESS_CACHE", str(cache / "other"))
    pd.testing.assert_frame_equal(resumed, train())


def test_correlations_are_pandas():
    found = pd.DataFrame({"before": np.arange(8.0) % 3, "after": PAIRS["score"] ** 2})
    table = sts.correlations(found, PAIRS, "before")
    before = found["before"].corr(PAIRS["score"], "spearman")
    assert list(table["spearman"]) == pytest.approx([before, 1])
    assert list(table["change"]) == pytest.approx([0, 1 - before])


def test_a_trained_copy_keeps_its_prefixes(tiny):
    base = Encoder(tiny("bert", head=False), ("query: ", "passage: "))
    assert adapt(base, objectives.MaskedWords, TEXTS[:8], ADAPTING)[0].prefixes == base.prefixes


def test_a_batch_stays_whole_where_there_are_two_gpus(tiny, monkeypatch):
    sizes, forward = [], objectives.Similarity.forward
    monkeypatch.setattr(training.TrainingArguments, "n_gpu", property(lambda _: 2))
    monkeypatch.setattr(
        objectives.Similarity,
        "forward",
        lambda self, **batch: sizes.append(len(batch["score"])) or forward(self, **batch),
    )
    pairs = list(PAIRS[["first", "second", "score"]].itertuples(index=False, name=None)) * 2
    adapt(Encoder(tiny("bert", head=False)), objectives.Similarity, pairs, ADAPTING)
    assert sizes == [8, 8]

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from sentence_transformers.sentence_transformer.losses import DenoisingAutoEncoderLoss

from goldless.reporting import nb09_encoders
from goldless.runtime import training
from goldless.search.engines.encoders import Encoder, load
from goldless.search.tuning import objectives, sts
from goldless.search.tuning.adaptation import TrainingSettings, adapt

PAIRS = sts.load("sample:pairs").head(8)
TEXTS = list(PAIRS["first"]) * 30
SETTINGS = TrainingSettings(learning_rate=1e-2, batch_size=8)


@pytest.mark.parametrize("objective", [objectives.MaskedWords, objectives.Denoising])
def test_the_loss_falls_and_only_the_used_rows_of_the_vocabulary_move(tiny, objective):
    base = Encoder(tiny("bert", head=False))
    trained, losses = adapt(base, objective, TEXTS, SETTINGS)
    assert losses["loss"].tail(5).mean() < 0.95 * losses["loss"].head(5).mean()
    before, after = (
        encoder.model.transformers_model.get_input_embeddings().weight
        for encoder in (base, trained)
    )
    tokenizer = base.model.tokenizer
    used = {token for ids in tokenizer(TEXTS)["input_ids"] for token in ids}
    moved = set(np.flatnonzero((before != after).any(dim=1)))
    assert used <= moved <= used | set(tokenizer.all_special_ids)
    assert not np.allclose(
        base.embed(TEXTS[:1], "query"), trained.embed(TEXTS[:1], "query"), atol=1e-2
    )


def batch_of(model):
    encoded = model.tokenizer(TEXTS[:4], padding=True, return_tensors="pt")
    return encoded["input_ids"], encoded["attention_mask"]


def test_mlm_starts_from_the_models_own_head(tiny, tmp_path):
    """This head always guesses one word, which a new head would not."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny("bert", head=False))
    saved = transformers.AutoModelForMaskedLM.from_pretrained(tiny("bert", head=False)).eval()
    saved.get_output_embeddings().bias.data[tokenizer(TEXTS[0])["input_ids"][1]] = 30
    saved.save_pretrained(tmp_path / "mlm")
    tokenizer.save_pretrained(tmp_path / "mlm")
    base = Encoder(tmp_path / "mlm")
    ids, mask = batch_of(base.model)
    ours = objectives.MaskedWords(base.model, base.version, set(ids.flatten().tolist())).eval()
    expected = saved(input_ids=ids, attention_mask=mask).logits[..., ours.kept_ids]
    assert expected.max() > 25
    torch.testing.assert_close(ours.predictor(**ours.features(ids)).logits, expected)


def test_mlm_hides_tokens_in_berts_shares(tiny):
    """Of 15%, eight in ten are masked and one in ten is replaced."""
    base = Encoder(tiny("bert", head=False))
    objective = objectives.MaskedWords(base.model, base.version, set(range(150))).eval()
    shown = []
    objective.predictor.register_forward_pre_hook(
        lambda _, __, inputs: shown.append(inputs["input_ids"]), with_kwargs=True
    )
    torch.manual_seed(0)
    ids = torch.full((400, 50), 140)
    objective(ids, torch.ones_like(ids))
    is_masked = shown[0] == objective.tokenizer.mask_token_id
    is_replaced = ~is_masked & (shown[0] != ids)
    assert is_masked.float().mean().item() == pytest.approx(0.12, abs=0.007)
    assert is_replaced.float().mean().item() == pytest.approx(0.015, abs=0.003)


def test_plain_tsdae_has_the_loss_and_gradients_of_sentence_transformers(tiny):
    version = Encoder(tiny("bert", head=False)).version
    torch.manual_seed(0)
    ours = objectives.PlainDenoising(load(version), version, set()).eval()
    torch.manual_seed(0)
    theirs = DenoisingAutoEncoderLoss(load(version)).eval()
    ids, mask = batch_of(ours)
    damaged = ours.damaged(ids, mask, None)
    both = [{"input_ids": side, "attention_mask": (side != 0).long()} for side in (damaged, ids)]
    losses = ours.rebuilding(damaged, ids), theirs(both, None)
    torch.testing.assert_close(*losses)
    sum(losses).backward()
    expected = dict(theirs.encoder.named_parameters())
    for name, weight in ours.encoder.named_parameters():
        torch.testing.assert_close(weight.grad, expected[name].grad, msg=name)


def test_tsdaes_decoder_cannot_see_the_token_that_it_must_guess(tiny):
    base = Encoder(tiny("bert", head=False))
    decoder = objectives.PlainDenoising(base.model, base.version, set()).loss.decoder.eval()
    ids = torch.tensor([[2, 50, 60, 70], [2, 50, 60, 80]])
    logits = decoder(input_ids=ids, encoder_hidden_states=torch.ones(2, 1, 32)).logits
    assert (logits[0] - logits[1]).abs().amax(dim=1).gt(1e-6).tolist() == [False] * 3 + [True]


def test_tsdae_deletes_six_words_in_ten_and_never_a_part_of_one(tiny, monkeypatch):
    seen, rebuilding = [], objectives.Denoising.rebuilding
    monkeypatch.setattr(
        objectives.Denoising,
        "rebuilding",
        lambda self, damaged, ids: seen.extend(damaged) or rebuilding(self, damaged, ids),
    )
    base = Encoder(tiny("bert", head=False))
    words = ["quixotry", "zymurgy", "the", "syzygy", "of"]
    assert len(base.model.tokenizer.tokenize(" ".join(words))) > 12
    adapt(
        base, objectives.Denoising, [" ".join(words)] * 160, TrainingSettings(1e-3, batch_size=80)
    )
    left = " ".join(base.model.tokenizer.batch_decode(seen, skip_special_tokens=True)).split()
    assert set(left) == set(words) and len(left) / 800 == pytest.approx(0.4, abs=0.05)


def test_a_swapped_embedding_costs_nothing_until_the_decoder_has_learnt_to_read_it(tiny):
    base = Encoder(tiny("bert", head=False))
    words = ["the", "of", "and", "is", "in", "to", "a", "it"]
    texts = [f"{word} " * 5 for word in words]  # only the embedding can tell the first word
    runs = [
        adapt(
            base, objectives.Denoising, texts * epochs, TrainingSettings(5e-3, batch_size=8), texts
        )[1]
        for epochs in (2, 150)
    ]
    short, long = nb09_encoders.unseen_losses_table(
        pd.concat(run.assign(training=n) for n, run in enumerate(runs))
    ).to_dict("records")
    assert short["before"] == pytest.approx(long["before"]) and long["steps"] == 150
    assert abs(short[nb09_encoders.SWAPPED_LOSS] - short["after"]) < 0.01
    assert long[nb09_encoders.SWAPPED_LOSS] - long["after"] > 0.05


def test_similarity_training_fits_the_scores(tiny):
    pairs = list(PAIRS[["first", "second", "score"]].itertuples(index=False, name=None)) * 60
    trained, _ = adapt(Encoder(tiny("bert", head=False)), objectives.Similarity, pairs, SETTINGS)
    assert (sts.cosines(trained, PAIRS) - PAIRS["score"]).abs().mean() < 0.15


def test_a_stopped_run_resumes_with_its_decoder(tiny, monkeypatch, cache):
    def train():
        return adapt(Encoder(tiny("bert", head=False)), objectives.Denoising, TEXTS, SETTINGS)[1]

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


def test_a_trained_copy_keeps_its_prefixes(tiny):
    base = Encoder(tiny("bert", head=False), ("query: ", "passage: "))
    assert adapt(base, objectives.MaskedWords, TEXTS[:8], SETTINGS)[0].prefixes == base.prefixes


def test_a_batch_stays_whole_where_there_are_two_gpus(tiny, monkeypatch):
    sizes, forward = [], objectives.Similarity.forward
    monkeypatch.setattr(training.TrainingArguments, "n_gpu", property(lambda _: 2))
    monkeypatch.setattr(
        objectives.Similarity,
        "forward",
        lambda self, **batch: sizes.append(len(batch["score"])) or forward(self, **batch),
    )
    pairs = list(PAIRS[["first", "second", "score"]].itertuples(index=False, name=None)) * 2
    adapt(Encoder(tiny("bert", head=False)), objectives.Similarity, pairs, SETTINGS)
    assert sizes == [8, 8]

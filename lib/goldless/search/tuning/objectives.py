"""The three ways in which Legal-BERTimbau was trained: MLM, TSDAE and sentence similarity.

Each is a module that takes a batch of token ids and returns {"loss": a scalar}. Unless a docstring
says otherwise, `input_ids`, `attention_mask` and `words` have shape (sentences, tokens).

A class's name goes into the cache's key of the encoders that it trains.
"""

from typing import Any

import torch
from sentence_transformers.sentence_transformer import losses
from torch import Tensor, nn
from transformers import AutoModelForMaskedLM

from goldless.runtime.models import ModelVersion

MASKED_SHARE = 0.15  # of the tokens, in MLM
DELETED_SHARE = 0.6  # of the words, in TSDAE
UNSEEN, SWAPPED = "dev", "dev, embeddings swapped"  # the names of the losses on unseen texts


class Objective(nn.Module):
    """A way to train an encoder. A subclass defines `build` and `forward`.

    Only the rows of the vocabulary in `tokens` are trained, and predictions are only among those.
    A multilingual vocabulary is four fifths of a small encoder, and would take most of the time.
    `features` maps token ids to the small vocabulary, and `trained_encoder` restores the full one.
    """

    _keys_to_ignore_on_save = None  # Trainer looks for this when it resumes
    accepts_loss_kwargs = False
    reads_words = False  # whether a batch should hold `words`: the number of each token's word

    def __init__(self, encoder: Any, version: ModelVersion, tokens: set[int]) -> None:
        super().__init__()
        self.encoder = encoder
        self.tokenizer = encoder.tokenizer
        predictor = self.build(version)

        up_to_padding = range(self.tokenizer.pad_token_id + 1)  # so that padding keeps its id
        kept_ids = {*tokens, *up_to_padding, *self.tokenizer.all_special_ids}
        self.kept_ids = torch.tensor(sorted(kept_ids))
        full = encoder.transformers_model.get_input_embeddings()
        self.full_embeddings = [full]  # inside a list, torch neither trains nor saves it
        small = nn.Embedding.from_pretrained(full.weight.detach()[self.kept_ids], freeze=False)
        encoder.transformers_model.set_input_embeddings(small)

        if predictor:
            output = nn.Linear(small.embedding_dim, len(self.kept_ids))
            output.weight = small.weight
            full_bias = predictor.get_output_embeddings().bias
            output.bias = nn.Parameter(full_bias.detach()[self.kept_ids])
            predictor.set_input_embeddings(small)
            predictor.set_output_embeddings(output)

    def build(self, version: ModelVersion) -> Any:
        """Add what the objective needs. Return the model that predicts tokens, if there is one."""

    def features(self, input_ids: Tensor) -> dict[str, Tensor]:
        """Return a model's inputs: the tokens' ids in the small vocabulary, and their mask."""
        mask = (input_ids != self.tokenizer.pad_token_id).long()
        small_ids = torch.searchsorted(self.kept_ids.to(input_ids.device), input_ids)
        return {"input_ids": small_ids, "attention_mask": mask}

    def drawn(self, input_ids: Tensor, share: float, words: Tensor | None = None) -> Tensor:
        """Choose each token with the chance `share`, but never a special one.

        With `words`, the tokens of a word are chosen together. The result is boolean, with the
        shape of `input_ids`.
        """
        is_special = torch.isin(input_ids, input_ids.new_tensor(self.tokenizer.all_special_ids))
        uniform = torch.rand(input_ids.shape, device=input_ids.device)
        if words is not None:
            uniform = uniform.gather(1, words % uniform.shape[1])  # each token takes its word's
        return ~is_special & (uniform < share)

    def checks(self, **batch: Tensor) -> dict[str, Tensor]:
        """Return, by name, the losses to measure on a batch of texts that were not trained on."""
        return {UNSEEN: self(**batch)["loss"]}

    def state_dict(self, *_: Any, **__: Any) -> Any:
        """Name each weight once: a checkpoint cannot hold tied ones twice."""
        return {name: weight.detach() for name, weight in self.named_parameters()}

    def trained_encoder(self) -> Any:
        """Put the trained rows back into the full vocabulary, and return the encoder."""
        (full,) = self.full_embeddings
        small = self.encoder.transformers_model.get_input_embeddings()
        full.weight.data[self.kept_ids] = small.weight.data.to(full.weight.device)
        self.encoder.transformers_model.set_input_embeddings(full)
        return self.encoder


class MaskedWords(Objective):
    """Masked language modelling, or MLM (Devlin and others, 2019): guess the hidden tokens.

        loss = -mean over i in M of log p(x_i | damaged sentence)

    M is a random 15% of the batch's tokens. As in BERT, eight in ten of them are shown as [MASK],
    one as a random token, and one as it is. The guesses come from the model's pretrained head, or
    from a new one if it has none.
    """

    def build(self, version: ModelVersion) -> Any:
        self.predictor = version.load(AutoModelForMaskedLM)
        setattr(self.predictor, self.predictor.base_model_prefix, self.encoder.transformers_model)
        return self.predictor

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> dict[str, Tensor]:
        is_chosen = self.drawn(input_ids, MASKED_SHARE)
        uniform = torch.rand_like(input_ids.float())
        is_masked = is_chosen & (uniform < 0.8)
        is_replaced = is_chosen & (uniform > 0.9)

        inputs = self.features(input_ids.masked_fill(is_masked, self.tokenizer.mask_token_id))
        random_ids = torch.randint_like(input_ids, len(self.kept_ids))
        inputs["input_ids"] = torch.where(is_replaced, random_ids, inputs["input_ids"])

        logits = self.predictor(**inputs).logits  # (sentences, tokens, small vocabulary)
        targets = self.features(input_ids)["input_ids"]
        total = nn.functional.cross_entropy(logits[is_chosen], targets[is_chosen], reduction="sum")
        return {"loss": total / is_chosen.sum().clamp(min=1)}


class Denoising(Objective):
    """TSDAE (Wang, Reimers and Gurevych, 2021): rebuild a sentence from a damaged copy's embedding.

        loss = -mean over i of log p(x_i | x_1 ... x_(i-1), e(damaged sentence))

    The copy has lost a random 60% of its words. A decoder, whose weights are tied to the encoder's,
    sees nothing of that copy but its embedding e.
    """

    reads_words = True

    def build(self, version: ModelVersion) -> Any:
        self.loss = losses.DenoisingAutoEncoderLoss(self.encoder)
        return self.loss.decoder

    def damaged(self, input_ids: Tensor, attention_mask: Tensor, words: Tensor | None) -> Tensor:
        """Delete random words and close the gaps. The shape is (sentences, most tokens left)."""
        is_kept = attention_mask.bool() & ~self.drawn(input_ids, DELETED_SHARE, words)
        sentences = [ids[keep] for ids, keep in zip(input_ids, is_kept, strict=True)]
        return nn.utils.rnn.pad_sequence(
            sentences, batch_first=True, padding_value=self.tokenizer.pad_token_id
        )

    def rebuilding(self, damaged: Tensor, input_ids: Tensor) -> Tensor:
        """The loss of rebuilding each row of `input_ids` from the same row of `damaged`."""
        return self.loss([self.features(damaged), self.features(input_ids)], None)

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor, words: Tensor | None = None
    ) -> dict[str, Tensor]:
        damaged = self.damaged(input_ids, attention_mask, words)
        return {"loss": self.rebuilding(damaged, input_ids)}

    def checks(self, **batch: Tensor) -> dict[str, Tensor]:
        """Return the loss, and the loss when each sentence is given its neighbour's embedding.

        If the two are alike, the decoder is not using the embedding.
        """
        damaged = self.damaged(**batch)
        return {
            UNSEEN: self.rebuilding(damaged, batch["input_ids"]),
            SWAPPED: self.rebuilding(damaged.roll(1, 0), batch["input_ids"]),
        }


class PlainDenoising(Denoising):
    """TSDAE over the full vocabulary, as sentence-transformers has it.

    It is slow, and serves only to check that the small vocabulary does no harm.
    """

    def __init__(self, encoder: Any, version: ModelVersion, tokens: set[int]) -> None:
        super().__init__(encoder, version, set(range(len(encoder.tokenizer))))


class Similarity(Objective):
    """Semantic textual similarity, or STS: bring the cosine of two sentences to people's score.

        loss = mean over pairs of (cos(e(a), e(b)) - score)^2

    This is the regression objective of Sentence-BERT (Reimers and Gurevych, 2019). `input_ids` has
    shape (2 * pairs, tokens): every a, then every b. `score` has shape (pairs,), from 0 to 1.
    """

    def build(self, version: ModelVersion) -> None:
        self.loss = losses.CosineSimilarityLoss(self.encoder)

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor, score: Tensor
    ) -> dict[str, Tensor]:
        return {"loss": self.loss([self.features(half) for half in input_ids.chunk(2)], score)}

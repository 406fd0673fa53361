"""The three ways in which Legal-BERTimbau was trained: MLM, TSDAE and sentence similarity.

Each is a module that takes a batch of token ids and returns a loss.
"""

from typing import Any

import torch
from sentence_transformers.sentence_transformer import losses
from torch import Tensor, nn
from transformers import AutoModelForMaskedLM

from goldless.runtime.models import ModelVersion

MASKED_SHARE = 0.15
DELETED_SHARE = 0.6
UNSEEN, SWAPPED = "dev", "dev, embeddings swapped"


class Objective(nn.Module):
    """Trains only the rows of the vocabulary that the texts use, and predicts only among those.

    A multilingual vocabulary is four fifths of a small encoder, and would take most of the time.
    """

    _keys_to_ignore_on_save = None  # Trainer looks for this when it resumes
    accepts_loss_kwargs = False
    reads_words = False  # whether a batch should hold `words`: the word of each token

    def __init__(self, encoder: Any, version: ModelVersion, tokens: set[int]) -> None:
        super().__init__()
        self.encoder, self.tokenizer = encoder, encoder.tokenizer
        predictor = self.build(version)
        first = range(self.tokenizer.pad_token_id + 1)  # so that padding keeps its id
        self.kept = torch.tensor(sorted({*tokens, *first, *self.tokenizer.all_special_ids}))
        self.whole = [encoder.transformers_model.get_input_embeddings()]  # a list: not trained
        small = nn.Embedding.from_pretrained(self.whole[0].weight.detach()[self.kept], freeze=False)
        encoder.transformers_model.set_input_embeddings(small)
        if predictor:
            output = nn.Linear(small.embedding_dim, len(self.kept))
            output.weight = small.weight
            output.bias = nn.Parameter(predictor.get_output_embeddings().bias.detach()[self.kept])
            predictor.set_input_embeddings(small)
            predictor.set_output_embeddings(output)

    def build(self, version: ModelVersion) -> Any:
        """Add what the objective needs. Return the model that predicts tokens, if there is one."""

    def features(self, input_ids: Tensor) -> dict[str, Tensor]:
        mask = (input_ids != self.tokenizer.pad_token_id).long()
        rows = torch.searchsorted(self.kept.to(input_ids.device), input_ids)
        return {"input_ids": rows, "attention_mask": mask}

    def drawn(self, input_ids: Tensor, share: float, words: Tensor | None = None) -> Tensor:
        """Mark a random share of the tokens that are not special, or of their whole `words`."""
        plain = ~torch.isin(input_ids, input_ids.new_tensor(self.tokenizer.all_special_ids))
        lot = torch.rand(input_ids.shape, device=input_ids.device)
        if words is not None:
            lot = lot.gather(1, words % lot.shape[1])
        return plain & (lot < share)

    def checks(self, **batch: Tensor) -> dict[str, Tensor]:
        """Name the losses to measure on texts that were not trained on."""
        return {UNSEEN: self(**batch)["loss"]}

    def state_dict(self, *_: Any, **__: Any) -> Any:
        """Name each weight once: a checkpoint cannot hold tied ones twice."""
        return {name: weight.detach() for name, weight in self.named_parameters()}

    def trained_encoder(self) -> Any:
        """Put the trained rows back into the whole vocabulary."""
        small = self.encoder.transformers_model.get_input_embeddings()
        self.whole[0].weight.data[self.kept] = small.weight.data.to(self.whole[0].weight.device)
        self.encoder.transformers_model.set_input_embeddings(self.whole[0])
        return self.encoder


class MaskedWords(Objective):
    """Guess the hidden tokens with the model's own head, or with a new one if it has none."""

    def build(self, version: ModelVersion) -> Any:
        self.predictor = version.load(AutoModelForMaskedLM)
        setattr(self.predictor, self.predictor.base_model_prefix, self.encoder.transformers_model)
        return self.predictor

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> dict[str, Tensor]:
        """As in BERT, a tenth of the chosen tokens are swapped at random and a tenth are left."""
        chosen, lot = self.drawn(input_ids, MASKED_SHARE), torch.rand_like(input_ids.float())
        shown = self.features(
            input_ids.masked_fill(chosen & (lot < 0.8), self.tokenizer.mask_token_id)
        )
        random = torch.randint_like(input_ids, len(self.kept))
        shown["input_ids"] = torch.where(chosen & (lot > 0.9), random, shown["input_ids"])
        logits, truth = self.predictor(**shown).logits, self.features(input_ids)["input_ids"]
        total = nn.functional.cross_entropy(logits[chosen], truth[chosen], reduction="sum")
        return {"loss": total / chosen.sum().clamp(min=1)}


class Denoising(Objective):
    """TSDAE: rebuild a sentence from the embedding of a copy that has lost most of its words."""

    reads_words = True

    def build(self, version: ModelVersion) -> Any:
        self.loss = losses.DenoisingAutoEncoderLoss(self.encoder)
        return self.loss.decoder

    def damaged(self, input_ids: Tensor, attention_mask: Tensor, words: Tensor | None) -> Tensor:
        kept = attention_mask.bool() & ~self.drawn(input_ids, DELETED_SHARE, words)
        rows = [row[keep] for row, keep in zip(input_ids, kept, strict=True)]
        return nn.utils.rnn.pad_sequence(rows, True, self.tokenizer.pad_token_id)

    def rebuilding(self, damaged: Tensor, input_ids: Tensor) -> Tensor:
        return self.loss([self.features(damaged), self.features(input_ids)], None)

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor, words: Tensor | None = None
    ) -> dict[str, Tensor]:
        return {"loss": self.rebuilding(self.damaged(input_ids, attention_mask, words), input_ids)}

    def checks(self, **batch: Tensor) -> dict[str, Tensor]:
        """A decoder that does as well with another sentence's embedding is not using it."""
        damaged, whole = self.damaged(**batch), batch["input_ids"]
        return {
            UNSEEN: self.rebuilding(damaged, whole),
            SWAPPED: self.rebuilding(damaged.roll(1, 0), whole),
        }


class PlainDenoising(Denoising):
    """TSDAE over the whole vocabulary, as sentence-transformers has it. It is slow: a control."""

    def __init__(self, encoder: Any, version: ModelVersion, tokens: set[int]) -> None:
        super().__init__(encoder, version, set(range(len(encoder.tokenizer))))


class Similarity(Objective):
    """Bring the cosine of two sentences to their score. A batch is all firsts, then all seconds."""

    def build(self, version: ModelVersion) -> None:
        self.loss = losses.CosineSimilarityLoss(self.encoder)

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor, score: Tensor
    ) -> dict[str, Tensor]:
        return {"loss": self.loss([self.features(half) for half in input_ids.chunk(2)], score)}

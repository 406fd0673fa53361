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


class Objective(nn.Module):
    """Trains only the rows of the vocabulary that the texts use, and predicts only among those.

    A multilingual vocabulary is four fifths of a small encoder, and would take most of the time.
    """

    _keys_to_ignore_on_save = None  # Trainer looks for this when it resumes
    accepts_loss_kwargs = False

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

    def drawn(self, input_ids: Tensor, share: float) -> Tensor:
        """Mark a random share of the tokens that are not special."""
        plain = ~torch.isin(input_ids, input_ids.new_tensor(self.tokenizer.all_special_ids))
        return plain & (torch.rand(input_ids.shape, device=input_ids.device) < share)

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
    """Guess the hidden tokens. A model that was published without this head gets a new one."""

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
    """TSDAE: rebuild a sentence from the embedding of a copy that has lost most of its tokens."""

    def build(self, version: ModelVersion) -> Any:
        self.loss = losses.DenoisingAutoEncoderLoss(self.encoder)
        return self.loss.decoder

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> dict[str, Tensor]:
        kept = attention_mask.bool() & ~self.drawn(input_ids, DELETED_SHARE)
        rows = [row[keep] for row, keep in zip(input_ids, kept, strict=True)]
        damaged = nn.utils.rnn.pad_sequence(rows, True, self.tokenizer.pad_token_id)
        return {"loss": self.loss([self.features(damaged), self.features(input_ids)], None)}


class Similarity(Objective):
    """Bring the cosine of two sentences to their score. A batch is all firsts, then all seconds."""

    def build(self, version: ModelVersion) -> None:
        self.loss = losses.CosineSimilarityLoss(self.encoder)

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor, score: Tensor
    ) -> dict[str, Tensor]:
        return {"loss": self.loss([self.features(half) for half in input_ids.chunk(2)], score)}

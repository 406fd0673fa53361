"""The forward pass of a chat model: it reads a prompt once, and then any answers that follow it.

Notebook 06b's model writes its own answers, and notebook 07c's reads those of others.
"""

from pathlib import Path
from typing import Any

import torch
from torch.nn.functional import cross_entropy
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, DynamicCache

from goldless.errors import InputError
from goldless.runtime import models
from goldless.runtime.forward import Bfloat16Pass, Features

CONTEXT_TOKENS = 3000  # the rest of a context is not read
DEPTH = 2 / 3  # of the layer whose states are kept: layer 20 of 30
_ROWS = 8  # of logits in 32 bits at once. A whole answer's take long to allocate


class ChatModel(Bfloat16Pass):
    """A language model with a chat template. A subclass writes `call`, from the steps here.

    An input is a named tuple, whose fields `call` gets as its features. Each is run alone.
    """

    def __init__(self, model: str | Path) -> None:
        models.silence_transformers()
        self.version = models.locate(model)
        self.tokenizer = self.version.load(AutoTokenizer)
        if not self.tokenizer.chat_template:
            raise InputError(f"{model} is no chat model: its tokenizer has no chat template.")
        self.layer = round(DEPTH * self.version.load(AutoConfig).num_hidden_layers)

    def tokens(self, text: str) -> list[int]:
        return self.tokenizer(text, add_special_tokens=False)["input_ids"]

    def prompt(self, question: str, context: str = "") -> list[int]:
        """The tokens that come before an answer."""
        passages = self.tokenizer.decode(self.tokens(context)[:CONTEXT_TOKENS])
        message = {"role": "user", "content": f"{passages}\n\n{question}".strip()}
        return self.tokens(
            self.tokenizer.apply_chat_template(
                [message], add_generation_prompt=True, tokenize=False
            )
        )

    def load_model(self) -> Any:
        return self.version.load(AutoModelForCausalLM, dtype=torch.float32)

    def collate(self, inputs: list[Any]) -> Features:
        (conversation,) = inputs
        return conversation._asdict()


def read_prompt(model: Any, prompt: list[int], keep_states: bool = False) -> tuple[Any, Any]:
    """Read all but the prompt's last token, and return the cache of their keys and values.

    With `keep_states`, the second result has their hidden states: (tokens, layers + 1, width).
    """
    cache = DynamicCache()
    ids = torch.tensor([prompt[:-1]], device=model.device)
    output = model.base_model(ids, cache=cache, use_cache=True, output_hidden_states=keep_states)
    return cache, _stacked(output) if keep_states else None


def read_answer(
    model: Any, cache: Any, prompt: list[int], answer: list[int]
) -> tuple[torch.Tensor, torch.Tensor]:
    """Go on from `read_prompt`, and leave its cache as it was, ready for another answer.

    Return each answer token's log-probability, with shape (tokens,), and its hidden states, with
    shape (tokens, layers + 1, width).
    """
    ids = torch.tensor([[prompt[-1], *answer]], device=model.device)
    output = model(ids, cache=cache, use_cache=True, output_hidden_states=True)
    cache.crop(-ids.shape[1])
    logits, next_tokens = output.logits[0, :-1], ids[0, 1:]
    log_probabilities = [
        -cross_entropy(some.float(), tokens, reduction="none")
        for some, tokens in zip(logits.split(_ROWS), next_tokens.split(_ROWS), strict=True)
    ]
    return torch.cat(log_probabilities), _stacked(output)[1:]


def _stacked(output: Any) -> torch.Tensor:
    return torch.stack(output.hidden_states, dim=2)[0].float()

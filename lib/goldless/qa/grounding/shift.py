"""A small language model reads an answer twice, with its passages and without. What changes?

If the answer rests on the passages, they change how the model represents it, and make its tokens
more probable. If it was made up, they change little.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import groupby
from typing import Any, NamedTuple

import pandas as pd
import torch

from goldless.errors import InputError
from goldless.progress import bar
from goldless.qa.grounding.statements import Exchange, passages_of
from goldless.qa.reading.chat_model import CONTEXT_TOKENS, ChatModel, read_answer, read_prompt
from goldless.runtime.cache import Row, cached_rows
from goldless.runtime.forward import Features, Outputs
from goldless.runtime.hardware import raise_if_cancelled

CONTEXT_CHARACTERS = 8000  # of longer passages, the sentences most like the answer are read
CONTEXT_SENTENCES = 30
ANSWER_TOKENS = 1024  # the rest of an answer is not read


class Conversation(NamedTuple):
    """The tokens of a prompt, and of each of the answers that follow it."""

    prompt: list[int]
    answers: list[list[int]]


class LanguageModel(ChatModel):
    """A chat model that reads answers, and writes none.

    Its outputs have a row for each token of the answers, in their order: the token's
    log-probability, with shape (1, tokens), and its hidden states, (1, tokens, layers + 1, width).
    """

    def shifts(self, exchanges: Sequence[Exchange]) -> pd.DataFrame:
        """A row of arrays for each answer. "Blind" is without the passages. They are cached.

        log_p, blind_log_p   (tokens,)      each token's log-probability
        state, blind_state   (width,)       the mean of the tokens' hidden states in `layer`
        shift                (layers + 1,)  1 - the cosine of those two means, in every layer
        """
        if not all(exchange.answer for exchange in exchanges):
            raise InputError("An answer is empty, and so has no hidden states. Leave it out.")
        read = [row._replace(context=_shortened(row)) for row in exchanges]
        in_order = sorted(set(read))  # which puts the answers to one prompt together
        settings = {"version": 1, "model": self.version.revision, "backend": self.route.name}
        rows = cached_rows("shift", settings, in_order, list, self._compute, None)
        position_of = {row: position for position, row in enumerate(in_order)}
        return rows.iloc[[position_of[row] for row in read]].reset_index(drop=True)

    def call(self, model: Any, features: Features) -> Outputs:
        """The prompt is read once. Each answer then goes on from its keys and values."""
        cache, _ = read_prompt(model, features["prompt"])
        readings = []
        for answer in features["answers"]:
            raise_if_cancelled()
            readings.append(read_answer(model, cache, features["prompt"], answer))
        log_probabilities, states = zip(*readings, strict=True)
        return torch.cat(log_probabilities)[None], torch.cat(states)[None]

    def _read(self, conversation: Conversation) -> list[tuple[torch.Tensor, torch.Tensor]]:
        """Each answer's log-probabilities and states."""
        ((_, (log_probabilities, states)),) = self.batches([conversation], [1])
        lengths = list(map(len, conversation.answers))
        return list(zip(log_probabilities[0].split(lengths), states[0].split(lengths), strict=True))

    def _compare(self, group: list[Exchange]) -> list[Row]:
        """The rows of `shifts`, for answers to one question from one context."""
        question, context, _ = group[0]
        answers = [self.tokens(exchange.answer)[:ANSWER_TOKENS] for exchange in group]
        informed = self._read(Conversation(self.prompt(question, context), answers))
        blind = self._read(Conversation(self.prompt(question), answers))
        rows = []
        for (log_p, states), (blind_log_p, blind_states) in zip(informed, blind, strict=True):
            mean, blind_mean = states.mean(dim=0), blind_states.mean(dim=0)
            columns = {
                "log_p": log_p,
                "blind_log_p": blind_log_p,
                "shift": 1 - torch.cosine_similarity(mean, blind_mean, dim=-1),
                "state": mean[self.layer],
                "blind_state": blind_mean[self.layer],
            }
            rows.append({name: values.cpu().numpy() for name, values in columns.items()})
        return rows

    def _compute(self, exchanges: list[Exchange]) -> Iterator[Row]:
        groups = [list(group) for _, group in groupby(exchanges, lambda exchange: exchange[:2])]

        def compare_all(some: list[list[Exchange]]) -> list[list[Row]]:
            return [self._compare(group) for group in some]

        self.prepare()
        with (
            bar("reading answers", len(exchanges), "answers") as advance,
            closing(self.in_groups(compare_all, groups, [CONTEXT_TOKENS] * len(groups))) as results,
        ):
            for rows in results:
                advance(len(rows))
                yield from rows


def _shortened(exchange: Exchange) -> str:
    if len(exchange.context) <= CONTEXT_CHARACTERS:
        return exchange.context
    return passages_of(exchange.context, "en").evidence_for(exchange.answer, CONTEXT_SENTENCES)

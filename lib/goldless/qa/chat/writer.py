"""A chat model writes a short answer to a question, and we measure the tokens that it wrote."""

import math
from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple

import pandas as pd
import torch

from goldless.io.storage import digest
from goldless.progress import bar
from goldless.qa.data.examples import Example, Question
from goldless.qa.data.squad_metrics import OVERLAP, exact_match, f1, words
from goldless.qa.reading.chat_model import CONTEXT_TOKENS, ChatModel, read_answer, read_prompt
from goldless.qa.reading.geometry import span_cosines
from goldless.runtime.cache import Row, cached_rows
from goldless.runtime.forward import Features, Outputs
from goldless.runtime.hardware import raise_if_cancelled

INSTRUCTION = "Answer with a few words from the text."
OPENING = 'Answer: "'  # we begin the reply for the model, or it would write whole sentences
CLOSING = '"”\n'  # a token with any of these characters ends the answer
MAX_TOKENS = 30  # in an answer, as for the readers
VARIANCE = 0.95  # that the PCA keeps, as in the paper


class Written(NamedTuple):
    """One answer, and the hidden states behind it, with the shape (tokens, layers, width)."""

    text: str
    probabilities: list[float]  # of each of its tokens, and of the one that ends it
    prompt_states: torch.Tensor  # from the passage on
    answer_states: torch.Tensor


class _Request(NamedTuple):
    prompt: list[int]


class Writer(ChatModel):
    """A chat model that answers greedily: it always writes its likeliest next token."""

    def write(self, question: Question) -> Written:
        """Answer one question.

        The states of the chat template's opening are left out. A decoder's first tokens have
        states so large that they would take nearly all the variance of a PCA.
        """
        prompt = self.prompt(f"{question.text}\n{INSTRUCTION}", question.context)
        with_empty_message = zip(prompt, self.prompt(""), strict=False)
        differs = [token != other for token, other in with_empty_message]
        opening_length = max(differs.index(True) if any(differs) else len(differs), 1)
        request = _Request(prompt + self.tokens(OPENING))
        ((_, outputs),) = self.batches([request], [1])
        log_probabilities, tokens, prompt_states, states = (each[0].cpu() for each in outputs)
        return Written(
            self.tokenizer.decode(tokens[:-1]).strip(),
            log_probabilities.exp().tolist(),
            prompt_states[opening_length:, 1:],  # layer 0 is the embeddings
            states[:-1, 1:],
        )

    def call(self, model: Any, features: Features) -> Outputs:
        """Write the answer and the token that ends it, and then read them as notebook 07c does."""
        prompt = features["prompt"]
        cache, prompt_states = read_prompt(model, prompt, keep_states=True)
        written: list[int] = []
        while not written or not (self._ends(written[-1]) or len(written) > MAX_TOKENS):
            raise_if_cancelled()
            ids = torch.tensor([(prompt + written)[-1:]], device=model.device)
            written.append(int(model(ids, cache=cache, use_cache=True).logits[0, -1].argmax()))
        cache.crop(-len(written))
        log_probabilities, states = read_answer(model, cache, prompt, written)
        outputs = log_probabilities, torch.tensor(written), prompt_states, states
        return tuple(output[None] for output in outputs)

    def _ends(self, token: int) -> bool:
        has_closing = not set(CLOSING).isdisjoint(self.tokenizer.decode([token]))
        return has_closing or token in self.tokenizer.all_special_ids


def answer_examples(writer: Writer, examples: list[Example]) -> pd.DataFrame:
    """Have the model answer the examples, and return a row for each. The rows are cached.

        id                the question's
        group, context    hashes of its article and of its passage
        answer            the text that the model wrote
        exact, overlap    whether that is right, by exact match and by an F1 of at least 0.5
        probability       the model's own, of the whole answer
        tokens            the answer's length
        in_passage        whether its words stand in the passage, in that order
        cos_L, std_L      the paper's Eq. 1 in each layer L from 1, after its PCA
        state             the mean of the answer's hidden states in `writer.layer`. An empty answer
                          has that of the prompt's end

    The model sees the question alone: only `exact` and `overlap` draw on the gold answer.
    """

    def measure_all(questions: list[Question]) -> list[Row]:
        return [_measure(writer.write(question), writer.layer) for question in questions]

    def compute(questions: list[Question]) -> Iterator[Row]:
        rows = writer.in_groups(measure_all, questions, [CONTEXT_TOKENS] * len(questions))
        with bar("writing answers", len(questions), "answers") as advance, closing(rows):
            for row in rows:
                advance(1)
                yield row

    settings = {
        "version": 1,
        "model": writer.version.revision,
        "backend": writer.route.name,
        "writing": [INSTRUCTION, OPENING, CLOSING, MAX_TOKENS, VARIANCE, writer.layer],
    }
    questions = [example.question for example in examples]
    rows = cached_rows("writing", settings, questions, _content, compute, None)
    grades = pd.DataFrame(map(_grade, rows["answer"], examples))
    return pd.concat([grades, rows], axis=1)


def _content(question: Question) -> object:
    return question.text, question.context


def _measure(written: Written, state_layer: int) -> Row:
    layers = torch.cat([written.prompt_states, written.answer_states]).transpose(0, 1)
    answer_positions = torch.arange(len(written.prompt_states), layers.shape[1]).numpy()
    states = written.answer_states if len(answer_positions) else written.prompt_states[-1:]
    row: Row = {
        "answer": written.text,
        "probability": math.prod(written.probabilities),
        "tokens": len(answer_positions),
        "state": states[:, state_layer - 1].mean(dim=0).numpy(),
    }
    (cosines,) = span_cosines(layers, [answer_positions], VARIANCE)
    for layer, (mean, deviation) in enumerate(cosines, start=1):
        row |= {f"cos_{layer}": mean, f"std_{layer}": deviation}
    return row


def _grade(answer: str, example: Example) -> Row:
    written, passage = (" ".join(words(text)) for text in (answer, example.question.context))
    return {
        "id": example.id,
        "group": digest(example.group)[:12],
        "context": digest(example.question.context)[:12],
        "exact": exact_match(answer, example.gold.texts),
        "overlap": f1(answer, example.gold.texts) >= OVERLAP,
        "in_passage": bool(written) and f" {written} " in f" {passage} ",
    }

"""An extractive reader: any Hugging Face question answering model, on contexts of any length."""

import hashlib
import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

from goldless.errors import InputError
from goldless.qa.data.examples import Question
from goldless.qa.reading import promising
from goldless.qa.reading.decoding import BestSpans, Spans, rank_spans
from goldless.qa.reading.windows import Window, Windowing, counts, cut, window_of
from goldless.runtime import models
from goldless.runtime.cache import Row, cached_rows
from goldless.runtime.forward import Features, ForwardPass, Outputs
from goldless.runtime.hardware import device, for_inference

WINDOWS_KEPT = 8  # hidden states are large: those of later windows are recomputed if asked for
N_BEST = 20


class Reader(ForwardPass):
    """On the CPU each window is read alone, so an answer never depends on other questions.

    A model without a trained answer head is refused unless `head_seed` says how to start one.
    With `may_abstain`, for models trained on unanswerable questions, the answer is empty when
    the first token outscores every span in every window. With `fast`, it runs in 8 bits on the CPU,
    and reads only the promising windows of a long context.
    """

    def __init__(
        self,
        model: str | Path,
        windowing: Windowing | None = None,
        max_answer_tokens: int = 30,
        may_abstain: bool = False,
        head_seed: int | None = None,
        fast: bool = False,
    ) -> None:
        if max_answer_tokens < 1:
            raise InputError(f"max_answer_tokens must be 1 or more, not {max_answer_tokens}.")
        models.quieten()
        self.version = models.locate(model)
        if self.version.config().get("is_encoder_decoder"):
            raise InputError(
                f"{model} has a decoder, as BART and T5 have, which is not supported. Name a "
                "reader of BERT's kind."
            )
        self.windowing = windowing or Windowing()
        self.max_answer_tokens = max_answer_tokens
        self.may_abstain = may_abstain
        self.head_seed = head_seed
        self.fast = fast
        self.tokenizer: Any = self.version.load(AutoTokenizer)
        self.tokenizer.padding_side = "right"  # or padding would move the answers' positions
        if may_abstain:
            self.require_first_token()
        if self.windowing.length > self.tokenizer.model_max_length:
            raise InputError(
                f"{model} takes at most {self.tokenizer.model_max_length} tokens, "
                f"not windows of {self.windowing.length}."
            )
        self._tokenizing = threading.Lock()

    def require_first_token(self) -> None:
        """Abstaining and training both point at a window's first token for "no answer here"."""
        if self.tokenizer("a", "b").sequence_ids()[0] is not None:
            raise InputError(
                f"{self.version.name} puts no special token first, so it can answer but cannot be "
                "trained or abstain here. Name a reader of BERT's kind."
            )

    @classmethod
    def of_setting(cls, row: Any, path: Callable[[str], Path], any_revision: bool = False) -> Self:
        """Rebuild the reader of a row of readers.parquet. `path` finds a model of that run."""
        windowing = Windowing(int(row.window_length), int(row.overlap))
        reader = cls(
            path(row.model) if row.trained_here else row.model,
            windowing,
            int(row.max_answer_tokens),
        )
        if row.revision != reader.version.revision and not any_revision:
            raise InputError(f"{reader.version.location} has changed. Run notebook 02 again.")
        return reader

    @property
    def settings(self) -> dict[str, object]:
        """Everything that decides this reader's output."""
        decoding = [self.max_answer_tokens, self.may_abstain, self.head_seed]
        identity = {
            "model": self.version.revision,
            "backend": self.route.name,
            "decoding": decoding,
        }
        return (
            identity | asdict(self.windowing) | ({"windows": promising.RULE} if self.fast else {})
        )

    @cached_property
    def model(self) -> Any:
        """The weights, loaded on first use: cached results need none."""
        return for_inference(self.load_model())

    @property
    def network(self) -> Any:
        return self.model

    @property
    def weights_name(self) -> object:
        return [super().weights_name, self.head_seed]

    @cached_property
    def weights(self) -> str:
        """A hash of the weights themselves, the same wherever and however they are saved."""

        def compute(_: object) -> list[Row]:
            found = hashlib.sha256()
            for name, values in sorted(self.load_model().named_parameters()):
                found.update(name.encode())
                found.update(values.detach().contiguous().numpy())
            return [{"hash": found.hexdigest()}]

        return cached_rows("weights", {"version": 1}, [self.version.revision], str, compute, 1)[
            "hash"
        ][0]

    def load_model(self) -> Any:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.head_seed or 0)
            model, report = self.version.load(
                AutoModelForQuestionAnswering, output_loading_info=True, dtype=torch.float32
            )
        if report["missing_keys"] and self.head_seed is None:
            raise InputError(
                f"{self.version.location} has no trained question answering head. "
                "Fine-tune it first, or name a model that was."
            )
        return model

    def windows(self, question: Question) -> list[Window]:
        with self._tokenizing:
            windows = cut(question, self.tokenizer, self.windowing)
        return promising.among(windows, question) if self.fast else windows

    def window_counts(self, questions: list[Question]) -> list[int]:
        with self._tokenizing:
            found = counts(questions, self.tokenizer, self.windowing)
        return list(map(promising.how_many, found)) if self.fast else found

    def decode(self, ids: list[int]) -> str:
        with self._tokenizing:
            return self.tokenizer.decode(ids, skip_special_tokens=True)

    def as_input(self, text: str) -> Window:
        with self._tokenizing:
            return cut(Question("What happened?", text), self.tokenizer, self.windowing)[0]

    def collate(self, inputs: list[Window]) -> Features:
        shape = len(inputs), max(len(window) for window in inputs)
        columns = {name: np.zeros(shape, np.int64) for name in inputs[0].inputs}
        columns["input_ids"] += self.tokenizer.pad_token_id or 0
        for row, window in enumerate(inputs):
            for name, values in window.inputs.items():
                columns[name][row, : len(values)] = values
        return {name: torch.from_numpy(column) for name, column in columns.items()}

    def call(self, model: Any, features: Features) -> Outputs:
        """Return the start and end logits, then each layer's states."""
        output = model(**features, output_hidden_states=True)
        logits = torch.stack([output.start_logits, output.end_logits], dim=1)
        return logits, *output.hidden_states[1:]  # 0 is the embeddings

    def forward(self, window: Window) -> tuple[np.ndarray, torch.Tensor]:
        """Return the logits (2 x tokens) and the hidden states (layers x tokens x width)."""
        ((_, (logits, *layers)),) = self.batches([window], [len(window)])
        return logits[0].float().cpu().numpy(), torch.cat(layers).float().cpu()

    def read(self, question: Question) -> "Reading":
        """Read a window at a time, and rank every span."""
        windows, logits, kept = self.windows(question), [], {}
        for index, window in enumerate(windows):
            scores, hidden = self.forward(window)
            logits.append(scores)
            if index < WINDOWS_KEPT:
                kept[index] = hidden
        spans = rank_spans(windows, logits, self.max_answer_tokens)
        return Reading(self, question, windows, logits, spans, kept)

    def read_many(
        self,
        questions: list[Question],
        spans_of_interest: Sequence[tuple[int, int] | None] = (),
        advance: Callable[[int], None] = lambda windows: None,
    ) -> list["Reading"]:
        """Read in batches, and rank each question's `N_BEST` spans on the device.

        Hidden states are kept for the answer's window, and for that of a span of interest.
        """
        each = [self.windows(question) for question in questions]
        windows = [window for own in each for window in own]
        places = [(q, number) for q, own in enumerate(each) for number in range(len(own))]
        wanted = {q: window_of(each[q], *span) for q, span in enumerate(spans_of_interest) if span}
        table = BestSpans(each, self.max_answer_tokens, device())
        logits = [[np.empty(0)] * len(own) for own in each]
        kept: list[dict[int, torch.Tensor]] = [{} for _ in each]
        leader = [(-np.inf, 0)] * len(each)  # the best score, and minus its window's number
        for chosen, (scores, *layers) in self.batches(windows, list(map(len, windows))):
            on_host = scores.float().cpu().numpy()
            for row, (at, best) in enumerate(zip(chosen, table.add(chosen, scores), strict=True)):
                (q, number), tokens = places[at], len(windows[at])
                logits[q][number] = on_host[row, :, :tokens]
                leader[q] = max(leader[q], (best, -number))
                needed = (-leader[q][1], wanted.get(q))
                kept[q] = {n: hidden for n, hidden in kept[q].items() if n in needed}
                if number in needed:
                    kept[q][number] = torch.stack([own[row, :tokens] for own in layers]).float()
            advance(len(chosen))
        parts = zip(questions, each, logits, table.best(N_BEST), kept, strict=True)
        return [Reading(self, *own) for own in parts]


@dataclass(frozen=True)
class Reading:
    """A reader's answer to one question, and what it computed on the way."""

    reader: Reader
    question: Question
    windows: list[Window] = field(repr=False)
    logits: list[np.ndarray] = field(repr=False)
    spans: Spans = field(repr=False)
    _hidden: dict[int, torch.Tensor] = field(repr=False)

    @property
    def null_odds(self) -> float:
        """How far "no answer here", in the window least sure of it, outscores the best span."""
        return float(min(scores[:, 0].sum() for scores in self.logits) - self.spans.score[0])

    @property
    def span(self) -> tuple[int, int]:
        if self.reader.may_abstain and self.null_odds > 0:
            return 0, 0
        return int(self.spans.start[0]), int(self.spans.end[0])

    @property
    def answer(self) -> str:
        return self.question.context[slice(*self.span)]

    @property
    def window(self) -> int:
        """The window that the answer comes from."""
        return int(self.spans.window[0])

    def independent(self) -> tuple[np.ndarray, str]:
        """The tokens and text from the window's best start to its best end, each chosen alone.

        Such an answer is empty if the end comes first, and may stray into the question.
        """
        window, (first, last) = self.windows[self.window], self.logits[self.window].argmax(axis=1)
        tokens, inside = np.arange(first, last + 1), np.isin(window.context, [first, last])
        if len(tokens) and np.isin([first, last], window.context).all():
            chars = window.chars[inside]
            return tokens, self.question.context[chars[0, 0] : chars[-1, 1]]
        return tokens, self.reader.decode(window.inputs["input_ids"][first : last + 1])

    def hidden(self, window: int) -> torch.Tensor:
        """Layers x tokens x width. Those that `read_many` kept are on the device."""
        if window not in self._hidden:
            self._hidden[window] = self.reader.forward(self.windows[window])[1]
        return self._hidden[window]

    def window_of(self, start: int, end: int) -> int:
        return window_of(self.windows, start, end)

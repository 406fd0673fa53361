"""An extractive reader: any Hugging Face question answering model, on contexts of any length."""

import copy
import hashlib
import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import torch
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

from goldless.errors import InputError
from goldless.qa.data.examples import Question
from goldless.qa.reading import window_selection
from goldless.qa.reading.decoding import BestSpans, Spans, rank_spans
from goldless.qa.reading.windows import Window, Windowing, count_windows, cut, window_of
from goldless.runtime import models
from goldless.runtime.cache import Row, cached_rows
from goldless.runtime.forward import Features, ForwardPass, Outputs
from goldless.runtime.hardware import device, for_inference

WINDOWS_KEPT = 8  # hidden states are large: those of later windows are recomputed if asked for
STATES_PER_TOKEN = 2304  # at this many numbers to a token, a GPU's group keeps about 1 GB of them
N_BEST = 20  # how many of a question's best spans are kept
CLOSE_CALL = 0.3  # a gap between two scores, which rounding to bfloat16 is not trusted to keep
Rounding = Literal["never", "unless close", "always"]


class Reader(ForwardPass):
    """A model that answers a question by pointing at a span of its context.

    On the CPU each window is read alone, so an answer never depends on other questions.

    A model without a trained answer head is refused unless `head_seed` says how to start one.
    With `may_abstain`, for models trained on unanswerable questions, the answer is empty when
    the first token outscores every span in every window. With `fast`, it runs in 8 bits on the CPU,
    and reads only those windows of a long context that `window_selection` picks.

    `rounding` says whether to multiply in bfloat16, on a CPU where that is faster. With "unless
    close", a close call is read again in 32 bits, so that the answer is the same as with "never".
    """

    def __init__(
        self,
        model: str | Path,
        windowing: Windowing | None = None,
        max_answer_tokens: int = 30,
        may_abstain: bool = False,
        head_seed: int | None = None,
        fast: bool = False,
        rounding: Rounding = "never",
    ) -> None:
        if max_answer_tokens < 1:
            raise InputError(f"max_answer_tokens must be 1 or more, not {max_answer_tokens}.")
        models.silence_transformers()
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
        self.rounding, self.may_round = rounding, rounding != "never"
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

    @property
    def has_special_first_token(self) -> bool:
        """Whether a window begins with a token such as [CLS], to stand for "no answer here"."""
        return self.tokenizer("a", "b").sequence_ids()[0] is None

    def require_first_token(self) -> None:
        """Refuse a model that has no special first token, which abstaining and training need."""
        if not self.has_special_first_token:
            raise InputError(
                f"{self.version.name} puts no special token first, so it can answer but cannot be "
                "trained or abstain here. Name a reader of BERT's kind."
            )

    @classmethod
    def of_setting(cls, row: Any, path: Callable[[str], Path], any_revision: bool = False) -> Self:
        """Rebuild the reader that a row of notebook 02's readers.parquet describes.

        `path` gives the folder of a model that the run trained. A model whose files have changed
        since is refused, unless `any_revision` is set.
        """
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
        """Everything that decides this reader's output, for cache keys."""
        settings: dict[str, object] = {
            "model": self.version.revision,
            "backend": self.route.name,
            "decoding": [self.max_answer_tokens, self.may_abstain, self.head_seed],
            **asdict(self.windowing),
        }
        if self.fast:
            settings["windows"] = window_selection.CACHE_SETTINGS
        if self._reads_again:
            settings["close_call"] = CLOSE_CALL
        return settings

    @cached_property
    def model(self) -> Any:
        """The weights, loaded on first use: cached results need none."""
        return for_inference(self.load_model(), self.route.rounded)

    @property
    def _reads_again(self) -> bool:
        return self.route.rounded and self.rounding == "unless close"

    @cached_property
    def _in_32_bits(self) -> Self:
        """A copy for the close calls."""
        exact = copy.copy(self)
        exact.rounding, exact.may_round = "never", False
        for name in ("route", "model"):
            vars(exact).pop(name, None)
        return exact

    def prepare(self) -> None:
        super().prepare()
        if self._reads_again:
            self._in_32_bits.prepare()

    @property
    def network(self) -> Any:
        return self.model

    @property
    def weights_name(self) -> object:
        return [super().weights_name, self.head_seed]

    @cached_property
    def weights_hash(self) -> str:
        """A hash of the weights themselves, the same wherever and however they are saved."""

        def compute(_: object) -> list[Row]:
            sha256 = hashlib.sha256()
            for name, values in sorted(self.load_model().named_parameters()):
                sha256.update(name.encode())
                sha256.update(values.detach().contiguous().numpy())
            return [{"hash": sha256.hexdigest()}]

        rows = cached_rows("weights", {"version": 1}, [self.version.revision], str, compute, 1)
        return rows["hash"][0]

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
        """Return the windows that this reader reads for a question."""
        with self._tokenizing:
            windows = cut(question, self.tokenizer, self.windowing)
        return window_selection.select_windows(windows, question) if self.fast else windows

    def window_counts(self, questions: list[Question]) -> list[int]:
        """Count each question's `windows`, without cutting them."""
        with self._tokenizing:
            counts = count_windows(questions, self.tokenizer, self.windowing)
        return list(map(window_selection.selected_count, counts)) if self.fast else counts

    def group_lengths(self, window_counts: list[int]) -> list[int]:
        """What each question counts for in `in_groups`: its tokens, and on a GPU more than that.

        A group's hidden states are kept until all of it is read, so large models get small groups.
        """
        weight = 1
        if self.route.half:
            config = self.network.config
            weight = math.ceil(config.num_hidden_layers * config.hidden_size / STATES_PER_TOKEN)
        return [count * self.windowing.length * weight for count in window_counts]

    def decode(self, ids: list[int]) -> str:
        """Turn token ids back into text, without the special tokens."""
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
        """Return the logits (batch x 2 x tokens), then each layer (batch x tokens x width)."""
        output = model(**features, output_hidden_states=True)
        logits = torch.stack([output.start_logits, output.end_logits], dim=1)
        return logits, *output.hidden_states[1:]  # 0 is the embeddings

    def forward(self, window: Window) -> tuple[np.ndarray, torch.Tensor]:
        """Return the logits (2 x tokens) and the hidden states (layers x tokens x width)."""
        ((_, (logits, *layers)),) = self.batches([window], [len(window)])
        return logits[0].float().cpu().numpy(), torch.cat(layers).float().cpu()

    def read(self, question: Question) -> "Reading":
        """Answer one question: read its windows one at a time, and rank every span."""
        windows = self.windows(question)
        logits = []
        hidden_states = {}
        for number, window in enumerate(windows):
            window_logits, hidden = self.forward(window)
            logits.append(window_logits)
            if number < WINDOWS_KEPT:
                hidden_states[number] = hidden
        spans = rank_spans(windows, logits, self.max_answer_tokens)
        return self._settled(Reading(self, question, windows, logits, spans, hidden_states))

    def _settled(self, reading: "Reading") -> "Reading":
        """The reading itself, or one in 32 bits if rounding may have decided its answer."""
        if not self._reads_again:
            return reading
        scores = reading.spans.score
        is_close = len(scores) > 1 and scores[0] - scores[1] < CLOSE_CALL
        if is_close or (self.may_abstain and abs(reading.null_odds) < CLOSE_CALL):
            (exact,) = self._in_32_bits.read_many([reading.question])
            return replace(exact, reader=self)
        return reading

    def read_many(
        self,
        questions: list[Question],
        spans_of_interest: Sequence[tuple[int, int] | None] = (),
        advance: Callable[[int], None] = lambda windows: None,
    ) -> list["Reading"]:
        """Answer many questions in batches, and rank the `N_BEST` spans of each on the device.

        Hidden states are kept for the answer's window. `spans_of_interest` may give each question
        a span of characters whose window is kept too. `advance` is told the size of each batch.
        """
        windows = [self.windows(question) for question in questions]
        all_windows = [window for question_windows in windows for window in question_windows]
        # Where each of those comes from: its question's index, and its number within that question.
        origins = [
            (question, number)
            for question, question_windows in enumerate(windows)
            for number in range(len(question_windows))
        ]
        window_of_interest = {
            question: window_of(windows[question], *span)
            for question, span in enumerate(spans_of_interest)
            if span
        }
        best_spans = BestSpans(windows, self.max_answer_tokens, device())
        logits = [[np.empty(0)] * len(question_windows) for question_windows in windows]
        hidden_states: list[dict[int, torch.Tensor]] = [{} for _ in questions]
        best_score = [-np.inf] * len(questions)
        best_window = [0] * len(questions)

        lengths = [len(window) for window in all_windows]
        for batch, (batch_logits, *layers) in self.batches(all_windows, lengths):
            host_logits = batch_logits.float().cpu().numpy()
            window_scores = best_spans.add(batch, batch_logits)
            for row, (index, score) in enumerate(zip(batch, window_scores, strict=True)):
                question, number = origins[index]
                length = lengths[index]
                logits[question][number] = host_logits[row, :, :length]
                wins_tie = score == best_score[question] and number < best_window[question]
                if score > best_score[question] or wins_tie:
                    best_score[question], best_window[question] = score, number

                needed = {best_window[question], window_of_interest.get(question)}
                states = hidden_states[question]
                for outdone in [kept for kept in states if kept not in needed]:
                    del states[outdone]
                if number in needed:
                    stacked = torch.stack([layer[row, :length] for layer in layers])
                    states[number] = stacked.cpu().float()  # a group's would fill a small GPU
            advance(len(batch))

        spans = best_spans.best(N_BEST)
        by_question = zip(questions, windows, logits, spans, hidden_states, strict=True)
        return [self._settled(Reading(self, *fields)) for fields in by_question]


@dataclass(frozen=True)
class Reading:
    """A reader's answer to one question, and what it computed on the way."""

    reader: Reader
    question: Question
    windows: list[Window] = field(repr=False)
    logits: list[np.ndarray] = field(repr=False)  # per window, 2 x tokens: start and end
    spans: Spans = field(repr=False)
    _hidden: dict[int, torch.Tensor] = field(repr=False)  # by window, for those that were kept

    @property
    def null_odds(self) -> float:
        """How far "no answer" outscores the best span. Above 0, the reader would rather abstain.

        "No answer" scores the start plus the end logit of the first token, in the window where
        that sum is lowest.
        """
        null_score = min(window_logits[:, 0].sum() for window_logits in self.logits)
        return float(null_score - self.spans.score[0])

    @property
    def span(self) -> tuple[int, int]:
        """The answer's start and end in the context, or (0, 0) if the reader abstains."""
        if self.reader.may_abstain and self.null_odds > 0:
            return 0, 0
        return int(self.spans.start[0]), int(self.spans.end[0])

    @property
    def answer(self) -> str:
        return self.question.context[slice(*self.span)]

    @property
    def window(self) -> int:
        """The number of the window that the answer comes from."""
        return int(self.spans.window[0])

    def independent_answer(self) -> tuple[np.ndarray, str]:
        """Decode the answer's window naively: take its best start and its best end separately.

        Return the token positions from one to the other, and their text. Such an answer is empty
        if the end comes first, and may stray into the question.
        """
        window = self.windows[self.window]
        first, last = self.logits[self.window].argmax(axis=1)
        tokens = np.arange(first, last + 1)
        if len(tokens) and np.isin([first, last], window.context).all():
            chars = window.chars[np.isin(window.context, [first, last])]
            return tokens, self.question.context[chars[0, 0] : chars[-1, 1]]
        return tokens, self.reader.decode(window.inputs["input_ids"][first : last + 1])

    def hidden(self, window: int) -> torch.Tensor:
        """Return a window's hidden states: layers x tokens x width, without the embeddings.

        They are on the CPU. Any that were not kept are computed again.
        """
        if window not in self._hidden:
            _, self._hidden[window] = self.reader.forward(self.windows[window])
        return self._hidden[window]

    def window_of(self, start: int, end: int) -> int:
        """The number of the first window that holds the most of the characters `start:end`."""
        return window_of(self.windows, start, end)

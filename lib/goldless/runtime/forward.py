"""The forward pass under every model: many windows or texts in, logits or vectors out.

A kind of model says how it is loaded, batched and called. The route is chosen here: torch on the
CPU, 8-bit integers on the CPU, or batches in half precision on a GPU.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch

from goldless.errors import InputError
from goldless.progress import tell
from goldless.runtime import int8
from goldless.runtime.hardware import Item, Result, backend, device, give_way, on_workers
from goldless.runtime.int8 import Features, Int8, Outputs
from goldless.runtime.models import ModelVersion

GPU_TOKENS = 32_768  # in one batch, until memory runs out
BATCHES_SORTED_TOGETHER = 4


@dataclass
class Route:
    name: str  # part of every cache key of a model's output
    tokens: int = 0  # in one batch, padding included; one input always fits
    half: bool = False
    converted: Int8 | None = None
    note: str = ""  # why a fast route was not taken


class NoRoom(InputError):
    """The device's memory is full."""


def in_half_precision() -> Route:
    return Route(f"torch, float16, {device()}", GPU_TOKENS, half=True)


class ForwardPass(ABC):
    version: ModelVersion
    fast: bool
    cpu_tokens = 0  # in one batch on the CPU. Inputs as long as windows gain nothing from batches

    @abstractmethod
    def load_model(self) -> Any:
        """A new copy of the weights, in 32 bits on the CPU."""

    @property
    @abstractmethod
    def network(self) -> Any:
        """The weights as `for_inference` lays them out, loaded on first use."""

    @abstractmethod
    def collate(self, inputs: list[Any]) -> Features:
        """Pad inputs into one batch."""

    @abstractmethod
    def call(self, model: Any, features: Features) -> Outputs:
        """Run a batch. Each output has a row per input."""

    @abstractmethod
    def as_input(self, text: str) -> Any:
        """An input made of a text, for converting the model."""

    @property
    def weights_name(self) -> object:
        return [type(self).__name__, self.version.revision]

    @cached_property
    def route(self) -> Route:
        if device() != "cpu":
            return in_half_precision()
        if not self.fast:
            return Route(backend(), self.cpu_tokens)
        try:
            return Route(int8.name(), converted=int8.stored(self.weights_name) or self._convert())
        except (InputError, OSError):
            raise
        except Exception as error:  # the exporter, ONNX and ONNX Runtime each raise their own
            cause = str(error).strip().partition("\n")[0][:200].rstrip(".")
            note = f"{self.version.name} cannot be converted, so it ran in 32 bits: {cause}."
            tell(note)
            return Route(backend(), self.cpu_tokens, note=note)

    def _convert(self) -> Int8:
        tell(f"Converting {self.version.name} to 8 bits. This is done once.")
        probes = [self.collate([self.as_input(text)]) for text in int8.PROBES]
        return int8.convert(self.weights_name, self.load_model(), self.call, probes)

    def prepare(self) -> None:
        """Load the weights, as is best done before the workers need them."""
        _ = self.route.converted.session if self.route.converted else self.network

    def batches(
        self, inputs: Sequence[Any], lengths: Sequence[int]
    ) -> Iterator[tuple[list[int], Outputs]]:
        """Yield the positions of some inputs and their outputs, longest first, on the device.

        A batch that does not fit in memory halves the size of all that follow.
        """
        waiting = sorted(range(len(inputs)), key=lambda at: -lengths[at])
        while waiting:
            give_way()
            longest = max(lengths[waiting[0]], 1)
            chosen = waiting[: max(self.route.tokens // longest, 1)]
            try:
                outputs = self._run(self.collate([inputs[at] for at in chosen]))
            except torch.OutOfMemoryError as error:
                if len(chosen) == 1:
                    raise NoRoom(
                        f"The GPU has no room to run {self.version.name} on one input. Free its "
                        "memory, or set CUDA_VISIBLE_DEVICES= to use the CPU."
                    ) from error
                self.route.tokens = len(chosen) // 2 * longest
            else:
                del waiting[: len(chosen)]
                yield chosen, outputs

    def _run(self, features: Features) -> Outputs:
        if self.route.converted:
            return self.route.converted(features)
        moved = {k: v.to(device()) if torch.is_tensor(v) else v for k, v in features.items()}
        network = self.network  # loaded in inference mode, it could never be trained
        with torch.inference_mode():
            if self.route.half:
                with torch.autocast(device(), torch.float16):
                    outputs = self.call(network, dict(moved))
                if outputs[0].isfinite().all():  # some models overflow 16 bits
                    return outputs
            return self.call(network, moved)

    def in_groups(
        self,
        work: Callable[[list[Item]], list[Result]],
        items: Sequence[Item],
        lengths: Sequence[int],
    ) -> Generator[Result, None, None]:
        """Hand the workers runs of items that fill a few batches. Yield the results in order."""
        self.prepare()
        room = self.route.tokens * (BATCHES_SORTED_TOGETHER if self.route.half else 1)
        groups: list[list[Item]] = []
        filled = 0
        for item, length in zip(items, lengths, strict=True):
            filled += length
            if not groups or filled > room or not room:
                groups.append([])
                filled = length
            groups[-1].append(item)

        def in_halves_if_need_be(group: list[Item]) -> list[Result]:
            """What a group keeps of its batches, and does with them, takes memory too."""
            try:
                return work(group)
            except (torch.OutOfMemoryError, NoRoom):
                if len(group) == 1:
                    raise
            half = len(group) // 2
            return in_halves_if_need_be(group[:half]) + in_halves_if_need_be(group[half:])

        with closing(on_workers(in_halves_if_need_be, groups)) as finished:
            for results in finished:
                yield from results

"""The forward pass under every model: many windows or texts in, logits or vectors out.

A kind of model says how it is loaded, batched and called. The route is chosen here: torch on the
CPU, in 32 bits or in bfloat16, 8-bit integers on the CPU, or batches in half precision on a GPU.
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
from goldless.runtime import bfloat16, int8
from goldless.runtime.hardware import (
    Item,
    Result,
    backend,
    device,
    for_inference,
    has_bfloat16,
    lazily_across_cores,
    raise_if_cancelled,
)
from goldless.runtime.int8 import Features, Int8, Outputs
from goldless.runtime.models import ModelVersion

GPU_TOKENS = 32_768  # in one batch, until memory runs out
BATCHES_SORTED_TOGETHER = 4


@dataclass
class Route:
    """How a model is run: on which device, in which precision, and in batches of what size."""

    name: str  # part of every cache key of a model's output
    tokens: int = 0  # in one batch, padding included; one input always fits
    half: bool = False  # in 16-bit floats
    converted: Int8 | None = None  # the 8-bit model, if it runs in place of torch's
    note: str = ""  # why a fast route was not taken
    rounded: bool = False  # whether the large products are in bfloat16: see `for_inference`


class NoRoom(InputError):
    """The device's memory is full."""


def half_precision_route() -> Route:
    """The route that a GPU takes: large batches in 16-bit floats."""
    return Route(f"torch, float16, {device()}", GPU_TOKENS, half=True)


class ForwardPass(ABC):
    """The base of every kind of model that runs on many inputs.

    A subclass sets `version` and `fast` and writes the abstract methods. It then runs inputs with
    `batches`, and spreads them over the cores with `in_groups`.
    """

    version: ModelVersion
    fast: bool  # whether to run in 8 bits on a CPU
    may_round = False  # whether to multiply in bfloat16, on a CPU where that is faster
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
        """What identifies these weights in the cache of converted models."""
        return [type(self).__name__, self.version.revision]

    @cached_property
    def route(self) -> Route:
        """The way in which this model runs. The first use may convert it to 8 bits."""
        if device() != "cpu":
            return half_precision_route()
        if not self.fast:
            if self.may_round and bfloat16.pays_for(self.version.config().get("model_type")):
                return Route("torch, bfloat16 products, cpu", self.cpu_tokens, rounded=True)
            return Route(backend(), self.cpu_tokens)
        try:
            name = int8.route_name()
            converted = int8.load_converted(self.weights_name) or self._convert()
            return Route(name, converted=converted)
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
        """Load the weights. Call this before workers start, or each may load its own copy."""
        converted = self.route.converted
        _ = converted.session if converted else self.network  # both load on first use

    def batches(
        self, inputs: Sequence[Any], lengths: Sequence[int]
    ) -> Iterator[tuple[list[int], Outputs]]:
        """Run the inputs in batches, longest first. `lengths` holds each input's tokens.

        For each batch, yield its inputs' positions in `inputs`, and their outputs on the device.
        A batch that does not fit in memory halves the size of the rest. The next call starts
        afresh, since the memory may have been another worker's.
        """
        waiting = sorted(range(len(inputs)), key=lambda position: -lengths[position])
        tokens = self.route.tokens
        while waiting:
            raise_if_cancelled()
            padded_length = max(lengths[waiting[0]], 1)
            batch_size = max(tokens // padded_length, 1)
            positions = waiting[:batch_size]
            try:
                outputs = self._run(self.collate([inputs[position] for position in positions]))
            except torch.OutOfMemoryError as error:
                if len(positions) == 1:
                    raise NoRoom(
                        f"The GPU has no room to run {self.version.name} on one input. Free its "
                        "memory, or set CUDA_VISIBLE_DEVICES= to use the CPU."
                    ) from error
                tokens = len(positions) // 2 * padded_length
            else:
                del waiting[: len(positions)]
                yield positions, outputs

    def _run(self, features: Features) -> Outputs:
        if self.route.converted:
            return self.route.converted(features)
        on_device = {
            name: value.to(device()) if torch.is_tensor(value) else value
            for name, value in features.items()
        }
        network = self.network  # out here: weights loaded in inference mode cannot be trained
        with torch.inference_mode():
            if self.route.half and (outputs := self._run_in_half(network, dict(on_device))):
                return outputs
            return self.call(network, on_device)

    def _run_in_half(self, network: Any, features: Features) -> Outputs | None:
        """Return None if the model overflows 16 bits, in its results or in its own constants."""
        try:
            with torch.autocast(device(), torch.float16):
                outputs = self.call(network, features)
        except RuntimeError as error:
            if "overflow" in str(error):  # as the first DeBERTa's attention mask does
                return None
            raise
        return outputs if outputs[0].isfinite().all() else None

    def in_groups(
        self,
        work: Callable[[list[Item]], list[Result]],
        items: Sequence[Item],
        lengths: Sequence[int],
    ) -> Generator[Result, None, None]:
        """Call `work` on groups of consecutive items, on all cores. Yield its results in order.

        `work` returns a result per item, and `lengths` holds each item's tokens. A group fills one
        batch, or a few on a GPU, so that `batches` can sort it into batches with little padding.
        """
        self.prepare()
        batches_per_group = BATCHES_SORTED_TOGETHER if self.route.half else 1
        groups = _group_by_tokens(items, lengths, self.route.tokens * batches_per_group)

        def work_within_memory(group: list[Item]) -> list[Result]:
            """Halve a group that does not fit. What `work` keeps takes memory too."""
            try:
                return work(group)
            except (torch.OutOfMemoryError, NoRoom):
                if len(group) == 1:
                    raise
            middle = len(group) // 2
            return work_within_memory(group[:middle]) + work_within_memory(group[middle:])

        with closing(lazily_across_cores(work_within_memory, groups)) as results_by_group:
            for results in results_by_group:
                yield from results


class Bfloat16Pass(ForwardPass):
    """A model that cannot be converted to 8 bits, and whose results bear rounding to bfloat16.

    It runs in bfloat16 on a CPU that has the instructions for it, and otherwise as any other.
    """

    fast = False

    @cached_property
    def route(self) -> Route:
        if has_bfloat16():
            return Route("torch, bfloat16, cpu", self.cpu_tokens)
        return super().route

    @cached_property
    def network(self) -> Any:
        model = self.load_model()
        if has_bfloat16():
            for weights in model.parameters():  # buffers, such as rotary frequencies, stay exact
                weights.data = weights.data.bfloat16()
        return for_inference(model)

    def as_input(self, text: str) -> Any:
        raise TypeError("This kind of model is never converted.")


def _group_by_tokens(
    items: Sequence[Item], lengths: Sequence[int], max_tokens: int
) -> list[list[Item]]:
    """Cut `items` into groups of at most `max_tokens`, or of one item. With 0, each is alone."""
    groups: list[list[Item]] = []
    tokens_in_group = 0
    for item, length in zip(items, lengths, strict=True):
        if not groups or max_tokens == 0 or tokens_in_group + length > max_tokens:
            groups.append([])
            tokens_in_group = 0
        groups[-1].append(item)
        tokens_in_group += length
    return groups

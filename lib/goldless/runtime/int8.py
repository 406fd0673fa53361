"""Convert a model to 8-bit integers for ONNX Runtime, once, and check what comes out.

ONNX Runtime rounds each linear layer's whole input on one scale. A transformer has a few huge
channels and a few huge tokens, which leave the rest too few steps, so both are evened out first.
"""

import logging
import tempfile
import warnings
from collections.abc import Callable
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch

from goldless.io.storage import file_digest
from goldless.runtime.cache import step_folder

Features = dict[str, Any]
Outputs = tuple[torch.Tensor, ...]
Call = Callable[[Any, Features], Outputs]

RECIPE = 1  # its version, for the cache
CPU = ["CPUExecutionProvider"]
TOLERANCE = 0.25  # of the first output's length, on a text that the conversion did not see
HUGE_TOKEN = 4  # times the median token
# Model-written. The first sets the scales, and the others check the result at other lengths.
PROBES = [
    "The ferry from Almada crossed the river 14 times a day until 1966, when the bridge opened. "
    "Its captain, Maria Duarte, kept a log of every fog, strike and broken engine; historians "
    'still use it. "Nobody was ever late," she wrote, which was not true. Fares rose by 3.5% a '
    "year (more in wartime), and children rode free. Why did the service survive? Commuters liked "
    "the view, and the café on board sold good coffee. O último barco partiu em março.",
    "Bees store honey for the winter. A strong colony needs about 20 kilograms of it, and a "
    "keeper who takes more must feed them sugar.",
    "Which court heard the appeal?",
]


@lru_cache(maxsize=4)
def _session(path: Path) -> Any:
    """Only the latest models stay loaded, however many are compared."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    return onnxruntime.InferenceSession(path, options, CPU)


class Int8:
    """A converted model. It takes one unpadded input at a time, so none depends on another."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def session(self) -> Any:
        return _session(self.path)

    def __call__(self, features: Features) -> Outputs:
        inputs = {own.name: features[own.name].numpy() for own in self.session.get_inputs()}
        return tuple(map(torch.from_numpy, self.session.run(None, inputs)))


def name() -> str:
    return f"onnxruntime, int{8 - _overflows()}, cpu, recipe {RECIPE}"


@cache
def _overflows() -> bool:
    """An x86 processor without VNNI adds two products in 16 bits, so its weights get only 7."""
    import onnx
    import onnxruntime

    model = onnx.parser.parse_model("""<ir_version: 9, opset_import: ["": 20]>
        probe (uint8[4, 64] a, int8[64, 16] b) => (int32[4, 16] c) { c = MatMulInteger(a, b) }""")
    session = onnxruntime.InferenceSession(model.SerializeToString(), None, CPU)
    largest = {"a": np.full((4, 64), 255, np.uint8), "b": np.full((64, 16), 127, np.int8)}
    return bool((session.run(None, largest)[0] != 64 * 255 * 127).any())


def stored(identity: object) -> Int8 | None:
    """The file is named by its hash, so damage shows."""
    paths = _folder(identity).glob("*.onnx")
    return next((Int8(path) for path in paths if file_digest(path) == path.stem), None)


def convert(identity: object, model: Any, call: Call, probes: list[Features]) -> Int8:
    """Store `call(model, features)` in 8 bits, spoiling `model`. Raise if that cannot be done."""
    from onnxruntime.quantization import quantize_dynamic

    with torch.no_grad():
        expected = [call(model.eval(), dict(features))[0] for features in probes[1:]]
        _even_out(model, lambda: call(model, dict(probes[0])))
    folder = _folder(identity)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        full, small = Path(scratch, "full.onnx"), Path(scratch, "small.onnx")
        export(model, call, probes[0], full)
        logging.disable(logging.WARNING)  # its advice goes to the root logger
        try:
            quantize_dynamic(full, small, ["MatMul"], per_channel=True, reduce_range=_overflows())
        finally:
            logging.disable(logging.NOTSET)
        found = Int8(small)
        for features, right in zip(probes[1:], expected, strict=True):
            error = (found(features)[0] - right).norm() / right.norm()
            if not error < TOLERANCE:
                raise ValueError(f"in 8 bits its output is off by {error:.0%}")
        found.path = small.replace(folder / f"{file_digest(small)}.onnx")
    return found


def export(model: Any, call: Call, example: Features, path: Path) -> None:
    """Trace the model on one input. Without padding it needs no mask, which saves time."""
    inputs = {name: ids for name, ids in example.items() if name.endswith("_ids")}

    class Traced(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, *values: torch.Tensor) -> Outputs:
            return call(self.model, dict(zip(inputs, values, strict=True)))

    for part in model.modules():
        if hasattr(part, "set_attn_implementation"):
            part.set_attn_implementation("eager")  # which ONNX Runtime fuses better
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            Traced().eval(),
            tuple(inputs.values()),
            path,
            input_names=list(inputs),
            dynamic_axes={name: {1: "tokens"} for name in inputs},
            opset_version=20,
            dynamo=False,
        )


def _folder(identity: object) -> Path:
    return step_folder("int8", [identity, name(), version("onnxruntime")])


class _Evened(torch.nn.Module):
    """The same linear layer, with the size of its input's channels moved into its weights."""

    def __init__(self, linear: torch.nn.Linear, seen: torch.Tensor) -> None:
        super().__init__()
        sizes = seen.abs().flatten(end_dim=-2)
        channels = sizes.amax(dim=0).clamp(min=float(sizes.mean())).sqrt()
        tokens = (sizes / channels).amax(dim=1)
        self.by_token = bool(tokens.max() > HUGE_TOKEN * tokens.median())
        self.shrink = torch.nn.Parameter(1 / channels)
        self.weight = torch.nn.Parameter((linear.weight * channels).T.contiguous())
        self.bias = linear.bias

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        inputs = inputs * self.shrink
        if self.by_token:
            size = inputs.abs().amax(dim=-1, keepdim=True) + 1e-6
            product = (inputs / size) @ self.weight * size
        else:
            product = inputs @ self.weight
        return product if self.bias is None else product + self.bias


def _even_out(model: Any, run: Callable[[], object]) -> None:
    seen: dict[torch.nn.Module, torch.Tensor] = {}
    hooks = [
        part.register_forward_pre_hook(lambda own, inputs: seen.update({own: inputs[0]}))
        for part in model.modules()
        if type(part) is torch.nn.Linear
    ]
    run()
    for hook in hooks:
        hook.remove()
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if child in seen:
                setattr(parent, name, _Evened(child, seen[child]))

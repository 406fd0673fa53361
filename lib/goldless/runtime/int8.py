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

Features = dict[str, Any]  # a batch, as a tokenizer gives it
Outputs = tuple[torch.Tensor, ...]  # each with a row per input
Call = Callable[[Any, Features], Outputs]  # runs a model on a batch

RECIPE_VERSION = 1  # part of the cache key: raise it when the conversion changes
CPU_PROVIDERS = ["CPUExecutionProvider"]
TOLERANCE = 0.25  # the largest relative error of the first output, on texts that set no scale
HUGE_TOKEN = 4  # a token is huge if its largest value is this many times the median token's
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
    options.intra_op_num_threads = 1  # each worker has one core
    options.log_severity_level = 3  # errors only
    return onnxruntime.InferenceSession(path, options, CPU_PROVIDERS)


class Int8:
    """A converted model. It takes one unpadded input at a time, so none depends on another."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def session(self) -> Any:
        return _session(self.path)

    def __call__(self, features: Features) -> Outputs:
        names = [graph_input.name for graph_input in self.session.get_inputs()]
        inputs = {name: features[name].numpy() for name in names}
        return tuple(map(torch.from_numpy, self.session.run(None, inputs)))


def route_name() -> str:
    """This way of running a model, as cache keys name it."""
    weight_bits = 7 if _products_overflow() else 8
    return f"onnxruntime, int{weight_bits}, cpu, recipe {RECIPE_VERSION}"


@cache
def _products_overflow() -> bool:
    """Whether this processor multiplies the largest 8-bit values wrongly.

    An x86 processor without VNNI adds two products in 16 bits, so its weights may have only 7.
    """
    import onnx
    import onnxruntime

    model = onnx.parser.parse_model("""<ir_version: 9, opset_import: ["": 20]>
        probe (uint8[4, 64] a, int8[64, 16] b) => (int32[4, 16] c) { c = MatMulInteger(a, b) }""")
    session = onnxruntime.InferenceSession(model.SerializeToString(), None, CPU_PROVIDERS)
    largest = {"a": np.full((4, 64), 255, np.uint8), "b": np.full((64, 16), 127, np.int8)}
    return bool((session.run(None, largest)[0] != 64 * 255 * 127).any())


def load_converted(identity: object) -> Int8 | None:
    """Return the model that `convert` stored under `identity`, unless it is missing or damaged."""
    for path in _folder(identity).glob("*.onnx"):
        if file_digest(path) == path.stem:
            return Int8(path)
    return None


def convert(identity: object, model: Any, call: Call, probes: list[Features]) -> Int8:
    """Convert `call(model, features)` to 8 bits, and cache it under `identity`.

    `model` is changed in place, and must not be used afterwards. The first probe sets the scales.
    On each of the others, ‖converted - original‖ / ‖original‖ of the first output must be below
    `TOLERANCE`, or this raises a ValueError.
    """
    from onnxruntime.quantization import quantize_dynamic

    with torch.no_grad():
        originals = [call(model.eval(), dict(features))[0] for features in probes[1:]]
        _even_out(model, lambda: call(model, dict(probes[0])))
    folder = _folder(identity)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        float_file, int_file = Path(scratch, "full.onnx"), Path(scratch, "small.onnx")
        export(model, call, probes[0], float_file)
        logging.disable(logging.WARNING)  # the quantizer's advice goes to the root logger
        try:
            quantize_dynamic(
                float_file,
                int_file,
                ["MatMul"],
                per_channel=True,
                reduce_range=_products_overflow(),
            )
        finally:
            logging.disable(logging.NOTSET)
        converted = Int8(int_file)
        for features, original in zip(probes[1:], originals, strict=True):
            error = (converted(features)[0] - original).norm() / original.norm()
            if not error < TOLERANCE:  # which refuses NaN too
                raise ValueError(f"in 8 bits its output is off by {error:.0%}")
        converted.path = int_file.replace(folder / f"{file_digest(int_file)}.onnx")
    return converted


def export(model: Any, call: Call, example: Features, path: Path) -> None:
    """Write the model to `path` as 32-bit ONNX, by tracing it on `example`, a batch of one.

    The attention mask is left out, which saves time: a single input has no padding.
    """
    inputs = {name: ids for name, ids in example.items() if name.endswith("_ids")}

    class Traced(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, *values: torch.Tensor) -> Outputs:
            return call(self.model, dict(zip(inputs, values, strict=True)))

    for module in model.modules():
        if hasattr(module, "set_attn_implementation"):
            module.set_attn_implementation("eager")  # which ONNX Runtime fuses better
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            Traced().eval(),
            tuple(inputs.values()),
            str(path),  # torch takes no Path for a model of over 2 GB
            input_names=list(inputs),
            dynamic_axes={name: {1: "tokens"} for name in inputs},
            opset_version=20,
            dynamo=False,
        )


def _folder(identity: object) -> Path:
    return step_folder("int8", [identity, route_name(), version("onnxruntime")])


class _Evened(torch.nn.Module):
    """A linear layer that gives the same result from inputs of more even size.

    It computes x Wᵀ + b as (x / s) (W s)ᵀ + b. A channel's scale s is the square root of its
    largest |x| in `sample_inputs`, or of the mean |x| over all channels if that is larger. If some
    tokens are still huge, each token is also divided by its largest value before the product, and
    multiplied by it afterwards. `sample_inputs` has the shape (..., channels).
    """

    def __init__(self, linear: torch.nn.Linear, sample_inputs: torch.Tensor) -> None:
        super().__init__()
        sizes = sample_inputs.abs().flatten(end_dim=-2)  # (tokens, channels)
        channel_scales = sizes.amax(dim=0).clamp(min=float(sizes.mean())).sqrt()
        token_sizes = (sizes / channel_scales).amax(dim=1)
        self.by_token = bool(token_sizes.max() > HUGE_TOKEN * token_sizes.median())
        self.shrink = torch.nn.Parameter(1 / channel_scales)
        self.weight = torch.nn.Parameter((linear.weight * channel_scales).T.contiguous())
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
    """Replace each linear layer by an `_Evened` one, scaled to the inputs that `run` gives it."""
    inputs_by_layer: dict[torch.nn.Module, torch.Tensor] = {}

    def record_input(layer: torch.nn.Module, arguments: tuple[torch.Tensor, ...]) -> None:
        inputs_by_layer[layer] = arguments[0]

    hooks = [
        layer.register_forward_pre_hook(record_input)
        for layer in model.modules()
        if type(layer) is torch.nn.Linear
    ]
    run()
    for hook in hooks:
        hook.remove()
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if child in inputs_by_layer:
                setattr(parent, name, _Evened(child, inputs_by_layer[child]))

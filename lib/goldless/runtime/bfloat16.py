"""Whether the tools' readers and encoders multiply in bfloat16 on this processor."""

from functools import partial
from platform import node
from timeit import repeat

import torch

from goldless.runtime import hardware
from goldless.runtime.cache import Row, cached_rows

LEAST_GAIN = 1.5  # of one product. With less, rounding and reading again would use the gain up


def pays_for(model_type: str) -> bool:
    """Whether this family of models can use it, and a probe shows it to be faster.

    The probe's result is cached, so that a machine takes the same route in every run.
    """
    if not (hardware.has_bfloat16() and hardware.can_pack() and model_type in hardware.PACKABLE):
        return False

    def probe(_: object) -> list[Row]:
        """On a worker, which has one thread, as a model's has."""
        return hardware.across_cores(lambda _: {"gain": _gain()}, [0])

    settings = {"version": 1, "torch": torch.__version__}
    rows = cached_rows("timing", settings, [node()], str, probe, None)
    return bool(rows["gain"][0] >= LEAST_GAIN)


@torch.no_grad()
def _gain() -> float:
    """How many times faster than in 32 bits one layer of BERT's size is."""
    linear = torch.nn.utils.skip_init(torch.nn.Linear, 768, 768)
    for weights in linear.parameters():
        weights.fill_(0.5)
    inputs = torch.ones(1, 192, 768)
    exact, rounded = (
        min(repeat(partial(hardware.PackedLinear(linear, dtype), inputs), number=1, repeat=20))
        for dtype in (torch.float32, torch.bfloat16)
    )
    return exact / rounded

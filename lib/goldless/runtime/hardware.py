"""The device that models run on, and spreading their work over the processor's cores."""

import os
import threading
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import torch

from goldless.progress import tell

Item = TypeVar("Item")
Result = TypeVar("Result")
# Model families whose linear layers can be replaced by `PackedLinear`: they only call those
# layers, and never read the weights themselves.
PACKABLE = ("bert", "deberta-v2", "distilbert", "llama", "roberta", "xlm-roberta")
QUEUED_PER_WORKER = 16  # items that may be done while an earlier, longer one is awaited
BFLOAT16_VARIABLE = "GOLDLESS_BFLOAT16"  # 0 keeps every model on the CPU in 32 bits
_HEAD_OUTPUTS = 16  # a layer with fewer gives the logits, and is never rounded
_worker = threading.local()


@cache
def device() -> str:
    """Return "cuda" if a GPU works, and otherwise "cpu".

    A tiny matrix product is the test: torch also sees GPUs that its build or driver cannot use.
    An eigendecomposition follows, since torch loads that code at its first use, and fails if two
    workers get there together.
    """
    with warnings.catch_warnings(record=True) as caught:  # torch warns of a driver that is too old
        warnings.simplefilter("always")
        try:
            if torch.cuda.is_available():
                ones = torch.ones(2, 2, device="cuda")
                (ones @ ones).sum().item()
                torch.linalg.eigh(ones)
                return "cuda"
            cause = str(caught[0].message) if caught else ""
        except (RuntimeError, AssertionError) as error:  # the second, from a build without CUDA
            cause = str(error)
    if cause:
        tell(f"The GPU cannot be used, so models run on the CPU: {cause.strip().splitlines()[0]}")
    return "cpu"


def backend() -> str:
    """The ordinary way of running a model, as cache keys name it."""
    return f"torch, float32, {device()}"


def has_bfloat16() -> bool:
    """Whether models run on a CPU with bfloat16 instructions, which halve the time."""
    if os.environ.get(BFLOAT16_VARIABLE) == "0":
        return False
    return device() == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def across_cores(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Return `work(item)` for every item, in order, computed on all cores."""
    return list(lazily_across_cores(work, items))


def lazily_across_cores(
    work: Callable[[Item], Result], items: Iterable[Item]
) -> Generator[Result, None, None]:
    """Yield `work(item)` for every item, in order, with one single-threaded worker per core.

    On a CPU that is faster than letting all cores share each matrix product. A GPU gets two
    workers: enough to keep it busy, and few enough for its memory. Closing the generator
    cancels the work that is left.
    """
    cores = torch.get_num_threads()
    workers = cores if device() == "cpu" else 2
    stop = threading.Event()

    def start_worker() -> None:
        torch.set_num_threads(1)
        _worker.stop = stop

    pool = ThreadPoolExecutor(workers, initializer=start_worker)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) >= QUEUED_PER_WORKER * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)


def raise_if_cancelled() -> None:
    """Call this between the steps of a long item, to end it after Ctrl-C or another's failure."""
    stop = getattr(_worker, "stop", None)
    if stop and stop.is_set():
        raise CancelledError


class PackedLinear(torch.nn.Module):
    """A linear layer whose weights are laid out once in the order that oneDNN reads them.

    It multiplies in `dtype`, which is by default that of its weights.
    """

    def __init__(self, linear: torch.nn.Linear, dtype: torch.dtype | None = None) -> None:
        super().__init__()
        self.dtype = dtype or linear.weight.dtype
        weight = linear.weight.detach().to(self.dtype)
        self.packed = torch.ops.mkldnn._reorder_linear_weight(weight, 192)
        self.bias = None if linear.bias is None else linear.bias.detach().to(self.dtype)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        inputs = inputs.to(self.dtype)
        return torch.ops.mkldnn._linear_pointwise(inputs, self.packed, self.bias, "none", [], "")


@cache
def can_pack() -> bool:
    """Whether `PackedLinear` works here.

    Its operators are private to torch, so a small layer must first give the right answer.
    """
    if not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return False
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        linear, inputs = torch.nn.Linear(8, 4), torch.randn(1, 3, 8)
        try:
            return torch.allclose(PackedLinear(linear)(inputs), linear(inputs), atol=1e-5)
        except (AttributeError, RuntimeError, TypeError):
            return False


def for_inference(model: Any, rounded: bool = False) -> Any:
    """Move a model to the device. On x86, also lay its weights out as the processor reads them.

    Otherwise every product repacks them, which is a fifth of its time for one short window.
    The operators are those that torch.compile emits, and the arithmetic keeps its precision.

    If `rounded`, the large products are in bfloat16. The sums between layers, the norms and the
    head stay in 32 bits.
    """
    model = model.to(device()).eval()
    if device() == "cpu" and model.config.model_type in PACKABLE and can_pack():
        for parent in list(model.modules()):
            for name, child in parent.named_children():
                if type(child) is torch.nn.Linear:
                    is_rounded = rounded and child.out_features >= _HEAD_OUTPUTS
                    setattr(
                        parent, name, PackedLinear(child, torch.bfloat16 if is_rounded else None)
                    )
    return model

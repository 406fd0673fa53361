import warnings

import pytest
import torch

from goldless.runtime.hardware import device


def old_driver():
    warnings.warn("The NVIDIA driver is too old.\nUpdate it.", stacklevel=1)
    return False


def no_kernel(*sizes, device):
    raise RuntimeError("CUDA error: no kernel image is available\nCompile with DSA.")


@pytest.mark.parametrize(
    ("available", "ones", "chosen", "cause"),
    [
        (lambda: True, lambda *sizes, device: torch.zeros(sizes), "cuda", ""),
        (lambda: True, no_kernel, "cpu", "CUDA error: no kernel image is available"),
        (old_driver, no_kernel, "cpu", "The NVIDIA driver is too old."),
        (lambda: False, no_kernel, "cpu", ""),
    ],
)
def test_a_gpu_is_used_only_if_it_multiplies(available, ones, chosen, cause, monkeypatch, capsys):
    monkeypatch.setattr(torch.cuda, "is_available", available)
    monkeypatch.setattr(torch, "ones", ones)
    assert device.__wrapped__() == chosen
    line = f"The GPU cannot be used, so models run on the CPU: {cause}"
    assert capsys.readouterr().err.splitlines() == [line] * bool(cause)

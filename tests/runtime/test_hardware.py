import warnings

import pytest
import torch
from transformers import AutoModel

from goldless.runtime import hardware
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
    expected = [f"The GPU cannot be used, so models run on the CPU: {cause}"] if cause else []
    assert capsys.readouterr().err.splitlines() == expected


@pytest.mark.parametrize("operator", [None, lambda inputs, *rest: torch.zeros(1, 3, 4)])
def test_a_private_operator_that_is_gone_or_wrong_is_not_used(operator, monkeypatch, tiny):
    monkeypatch.setattr(torch.ops.mkldnn, "_linear_pointwise", operator, raising=False)
    monkeypatch.setattr(hardware, "can_pack", hardware.can_pack.__wrapped__)
    model = hardware.for_inference(AutoModel.from_pretrained(tiny()))
    assert any(type(part) is torch.nn.Linear for part in model.modules())

"""Which device computes, and how it does its arithmetic."""

import torch
from torch import Tensor, nn


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class _Steady(nn.Conv2d):
    def forward(self, x: Tensor) -> Tensor:
        if not x.is_cpu or torch.is_grad_enabled() or torch.is_autocast_enabled("cpu"):
            return super().forward(x)
        assert not isinstance(self.padding, str)
        return torch.mkldnn_convolution(
            x,
            self.weight,
            self.bias,
            self.padding,
            self.stride,
            self.dilation,
            self.groups,
        )


def steady(net: nn.Module) -> None:
    """Have oneDNN do every convolution on the CPU.

    torch picks a kernel by the size of the batch, and its rounding would then move a film's frame
    with the films beside it. Its other kernels are also slower.
    """
    for layer in net.modules() if torch.backends.mkldnn.is_available() else ():
        if type(layer) is nn.Conv2d and not isinstance(layer.padding, str):
            layer.__class__ = _Steady

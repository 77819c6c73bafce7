"""Which device computes, and how it does its arithmetic."""

from copy import deepcopy
from typing import Any, TypeVar

import torch
from timm.layers import GELU, Mlp
from torch import Tensor, nn

Net = TypeVar("Net", bound=nn.Module)
# How many numbers of an MLP's wide middle a core's cache is trusted to hold.
_CACHED = 700_000


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class _Packed(nn.Module):
    """A convolution by oneDNN, whose weights are laid out for it once and not at every call.

    torch picks a kernel by the size of the batch, and its rounding would then move a film's frame
    with the films beside it. These calls are private to torch, so requirements.txt bounds its version.
    `benchmarks/onednn.py` measures what they earn.
    """

    def __init__(self, layer: nn.Conv2d, precision: torch.dtype = torch.float32, gelu: bool = False) -> None:
        super().__init__()
        self.weight, self.bias = (p if p is None else p.to(precision) for p in (layer.weight, layer.bias))
        self.form = (layer.padding, layer.stride, layer.dilation, layer.groups)
        self.precision, self.gelu = precision, gelu
        self.packed: Tensor | None = None

    def forward(self, x: Tensor) -> Tensor:
        if self.packed is None:
            self.packed = torch.ops.mkldnn._reorder_convolution_weight(self.weight, *self.form, x.shape)
        after, kind = ("gelu", "none") if self.gelu else ("none", "")
        return torch.ops.mkldnn._convolution_pointwise.default(
            x.to(self.precision), self.packed, self.bias, *self.form, after, [], kind
        )


class _PackedMlp(nn.Module):
    """A block's MLP, on only as many films at a time as keep its wide middle in the cache."""

    def __init__(self, mlp: Any, precision: torch.dtype) -> None:
        super().__init__()
        self.wide, self.narrow = _Packed(mlp.fc1, precision, gelu=True), _Packed(mlp.fc2, precision)
        self.norm, self.width = mlp.norm, mlp.fc1.out_channels

    def forward(self, x: Tensor) -> Tensor:
        pieces = x.split(max(1, _CACHED // (self.width * x[0, 0].numel())))
        results = [self.narrow(self.norm(self.wide(piece))) for piece in pieces]
        return torch.cat(results) if len(results) > 1 else results[0]


def for_inference(net: Net, low: bool) -> Net:
    """The network as it reads films on the CPU. The copy cannot be trained or saved.

    Most of the arithmetic lies in the blocks' MLPs. With `low`, they use bfloat16 where the processor
    has it. The sums that run from block to block stay in float32, so rounding does not pile up.
    """
    device = next(net.parameters()).device
    if device.type != "cpu" or not torch.backends.mkldnn.is_available():
        return net
    net = deepcopy(net).requires_grad_(False)
    precision = torch.bfloat16 if low and has_bfloat16(device) else torch.float32
    for name, mlp in list(net.named_modules()):
        if isinstance(mlp, Mlp) and type(mlp.fc1) is nn.Conv2d and isinstance(mlp.act, GELU | nn.GELU):
            net.set_submodule(name, _PackedMlp(mlp, precision))
    for name, layer in list(net.named_modules()):
        if type(layer) is nn.Conv2d and layer.padding_mode == "zeros" and not isinstance(layer.padding, str):
            net.set_submodule(name, _Packed(layer))
    return net

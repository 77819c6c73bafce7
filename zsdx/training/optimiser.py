"""How training steps are taken: timm's Muon for the matrices that a stage picks, and AdamW for the rest.

An orthogonalised step moves a matrix as far along its faint directions as along its strong ones, so
rare and small signs are learned in fewer steps.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import torch
from timm.optim import Muon
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR
from torch.overrides import TorchFunctionMode

_WEIGHT_DECAY = 0.05
_WARMUP, _FINAL_RATE = 0.03, 0.02
# timm scales Muon's step to the size of AdamW's. The stages' rates are chosen for twice that.
_MUON_GAIN = 2
_MUON = {"use_muon": True, "nesterov": True, "ns_steps": 4, "ns_coefficients": "original"}
_ADAMW = {"use_muon": False, "betas": (0.9, 0.999), "eps": 1e-8}


def new_optimiser(
    net: nn.Module, rate: Callable[[str], float], orthogonal: Callable[[str, Tensor], bool]
) -> Muon:
    groups = defaultdict(list)
    for name, weights in net.named_parameters():
        if weights.requires_grad:
            decay = _WEIGHT_DECAY if weights.ndim > 1 else 0.0
            if orthogonal(name, weights):
                settings = _MUON | {"lr": rate(name) * _MUON_GAIN, "weight_decay": decay / _MUON_GAIN}
            else:
                settings = _ADAMW | {"lr": rate(name), "weight_decay": decay}
            groups[tuple(settings.items())].append(weights)
    return Muon([dict(settings, params=weights) for settings, weights in groups.items()])


def cosine_schedule(optimiser: torch.optim.Optimizer, steps: int) -> LambdaLR:
    """A linear warm-up, then a cosine decay."""

    def share_of_peak(step: int) -> float:
        cosine = (1 + math.cos(math.pi * step / steps)) / 2
        return (_FINAL_RATE + (1 - _FINAL_RATE) * cosine) * min(1, (step + 1) / (_WARMUP * steps + 1))

    return LambdaLR(optimiser, share_of_peak)


class Float32ForBfloat16(TorchFunctionMode):
    """Within it, a cast to bfloat16 gives float32.

    Neither timm's Muon nor torch's has a setting for the precision of its Newton-Schulz iteration, and
    a processor that has to emulate bfloat16 takes many times as long over it.
    """

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Any,
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        if kwargs.get("dtype") is torch.bfloat16:
            kwargs = kwargs | {"dtype": torch.float32}
        return func(*args, **kwargs)

"""The image model proper: framed films in, a map of each sign out. Nothing else knows its networks."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from zsdx.vision.framing import Floats, Pixels
from zsdx.vision.networks import STRIDE, PatchNet, as_batch
from zsdx.vision.precision import for_inference


class SignMaps(NamedTuple):
    logits: Tensor
    """(films, anchors, rows, columns), before calibration."""
    features: Tensor
    """(films, features): the backbones' means over the lungs, which films are compared by."""


def _over_lungs(features: Tensor, lungs: Tensor) -> Tensor:
    weight = F.adaptive_avg_pool2d(lungs, features.shape[2]) + 0.05
    even = F.layer_norm(features.permute(0, 2, 3, 1), features.shape[1:2]).flatten(1, 2)
    return (weight.flatten(2) @ even)[:, 0] / weight.sum((2, 3))


@dataclass(frozen=True, eq=False)
class SignModel:
    nets: Sequence[PatchNet]
    """Their maps are averaged."""
    size: int
    """The side of the squares that it takes, in pixels."""
    anchors: Tensor

    @property
    def grid(self) -> int:
        """The side of the maps that it gives."""
        return self.size // STRIDE

    @cached_property
    def _inference_nets(self) -> list[PatchNet]:
        return [for_inference(net, low=True) for net in self.nets]

    def __call__(self, squares: Sequence[Pixels], lungs: Sequence[Floats]) -> SignMaps:
        """`lungs` are the outlines of both lungs over each square."""
        maps, features = [], []
        for net in self._inference_nets:
            pictures = as_batch(net, [*map(net.normalise, squares)])
            anchors = self.anchors.to(pictures.device)
            along = anchors @ net.project.weight, anchors @ net.project.bias
            hidden, levels = net.forward_features(pictures)
            maps.append(F.linear(hidden, *along))
            if net.config.flip_average:  # signs look the same in a mirror, and sides come from anatomy
                maps.append(F.linear(net.forward_features(pictures.flip(3))[0], *along).flip(2))
            outlines = as_batch(net, lungs)
            features += [_over_lungs(level, outlines) for level in levels]
        return SignMaps(torch.stack(maps).mean(0).permute(0, 3, 1, 2).cpu(), torch.cat(features, 1).cpu())

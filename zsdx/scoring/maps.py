"""Many films' sign maps and anatomy, stacked so that a clause meets them all at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from zsdx.language.mention import Place
from zsdx.vision.encoder import SeenFilm

# From the apex (0) to the base (1). Zones overlap, as they do in reports.
_ZONES = {
    "any": (-9, 9),
    "upper": (-9, 0.38),
    "middle": (0.28, 0.68),
    "lower": (0.55, 9),
    "upper and middle": (-9, 0.62),
    "middle and lower": (0.36, 9),
}
_PERIPHERY = 0.58


def total(maps: Tensor) -> Tensor:
    return maps.sum(dim=(-2, -1)) + 1e-9


def to_peak(maps: Tensor) -> Tensor:
    return maps / maps.amax(dim=(1, 2), keepdim=True).clamp_min(1e-30)


@dataclass(frozen=True, eq=False)
class FilmMaps:
    """`signs` is (films, signs, rows, columns); then come the fields of `Anatomy`, and the features."""

    signs: Tensor
    chest: Tensor
    lung: Tensor
    height: Tensor
    across: Tensor
    features: Tensor

    @classmethod
    def of(cls, films: Sequence[SeenFilm]) -> "FilmMaps":
        signs = torch.stack([film.patches for film in films])
        fields = zip(*(vars(film.anatomy).values() for film in films), strict=True)
        chest, lung, height, across = (torch.from_numpy(np.stack(field)) for field in fields)
        return cls(signs, chest, lung, height, across, torch.stack([film.features for film in films]))

    @classmethod
    def joined(cls, parts: Sequence["FilmMaps"]) -> "FilmMaps":
        return cls(*map(torch.cat, zip(*(vars(part).values() for part in parts), strict=True)))

    def some(self, films: slice) -> "FilmMaps":
        return FilmMaps(*(values[films] for values in vars(self).values()))

    def side(self, side: str) -> Tensor:
        return torch.sigmoid(self.across * (25 if side == "left" else -25))

    def zone(self, place: Place) -> Tensor:
        top, bottom = _ZONES[place.zone]
        return torch.sigmoid((self.height - top) * 22) * torch.sigmoid((bottom - self.height) * 22)

    def depth(self, place: Place) -> Tensor:
        if place.depth == "any":
            return torch.ones_like(self.across)
        return torch.sigmoid((self.across.abs() - _PERIPHERY) * (12 if place.depth == "peripheral" else -12))

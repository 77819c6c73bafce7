"""Example films, and a disease that is refined by them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace

import torch
from torch import Tensor
from torch.nn import functional as F

from zsdx.language.clause import Disease
from zsdx.scoring.evidence import Calibration
from zsdx.scoring.maps import FilmMaps

# Processors and releases differ by about 0.002 on one film, and two films by 0.02 or more.
_SAME_FILM = 0.004


@dataclass(frozen=True, eq=False, repr=False)
class Example:
    """One film's embeddings. With its own names and calibration, its maps mean the same under any model."""

    having: bool
    map_names: tuple[str, ...]
    maps: FilmMaps
    calibration: Calibration
    encoder: str
    """A digest of the patch networks, which alone give its features their meaning."""

    @property
    def checksum(self) -> float:
        """Tells films apart, and is coarse enough to be the same whenever this one is seen again."""
        return round(float(self.maps.signs.mean((2, 3)).sum()), 1)

    def is_of(self, features: Tensor) -> bool:
        own = self.maps.features[0]
        return own.shape == features.shape and bool((own - features).square().mean().sqrt() < _SAME_FILM)

    def translated(self, map_names: tuple[str, ...], usual: Tensor, calibration: Calibration) -> "Example":
        """With another model's maps, in its order. Those that it lacks are that model's `usual` ones."""
        if map_names == self.map_names:
            return self
        either = (*self.map_names, *map_names)
        order = [either.index(name) for name in map_names]
        usual = F.interpolate(usual[None], self.maps.signs.shape[2:], mode="bilinear")
        return replace(
            self,
            map_names=map_names,
            maps=replace(self.maps, signs=torch.cat([self.maps.signs, usual], 1)[:, order]),
            calibration=Calibration(
                torch.cat([self.calibration.scale, calibration.scale])[order],
                torch.cat([self.calibration.offset, calibration.offset])[order],
            ),
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Refined(Disease):
    unrefined: Disease = field(repr=False)
    examples: tuple[Example, ...] = field(repr=False)

    @classmethod
    def of(cls, disease: Disease, examples: Sequence[Example]) -> Disease:
        """The disease with these examples as well. Negatives wait for a first confirmed film."""
        every = (*examples_of(disease), *examples)
        if not any(example.having for example in every):
            return disease
        described = {each.name: getattr(disease, each.name) for each in fields(Disease) if each.init}
        return cls(**described, unrefined=unrefined(disease), examples=every)

    def counted(self) -> str:
        having = sum(example.having for example in self.examples)
        lacking = len(self.examples) - having
        confirmed = "1 confirmed film" if having == 1 else f"{having} confirmed films"
        return f"{confirmed} and {lacking} without it" if lacking else confirmed


def examples_of(disease: Disease) -> tuple[Example, ...]:
    return disease.examples if isinstance(disease, Refined) else ()


def unrefined(disease: Disease) -> Disease:
    """The disease as it was before it had examples."""
    return disease.unrefined if isinstance(disease, Refined) else disease

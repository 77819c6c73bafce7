"""Adapting to one site's unlabelled films: each film's signs are drawn towards those of its like.

Films that look alike mostly show alike, while the model's errors on them differ. Nothing is assumed
about how many of the site's patients are ill.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional as F

from zsdx.scoring.evidence import Calibration, sign_odds
from zsdx.scoring.grids import Grids
from zsdx.scoring.likeness import whitening
from zsdx.signs import SIGNS

LEAST_FILMS, MOST_FILMS = 50, 5000
_NEIGHBOURS, _SHARE = 10, 0.35
# In log-odds, so that a plain finding outlasts neighbours that lack it.
_MOST = 1.0


@dataclass(frozen=True, eq=False)
class Site:
    name: str
    traits: Tensor = field(repr=False)
    odds: Tensor = field(repr=False)
    """Each of its films' signs, as the model read them before."""

    def words(self) -> str:
        return f"adapted to {self.name} ({len(self.traits):,} films)"

    @cached_property
    def _basis(self) -> Tensor:
        return whitening(self.traits)

    def _direction(self, traits: Tensor) -> Tensor:
        return F.normalize((traits - self.traits.mean(0)) @ self._basis)

    @cached_property
    def _own(self) -> Tensor:
        return self._direction(self.traits)

    def adapt(self, grids: Grids, calibration: Calibration) -> Grids:
        alike, nearest = (self._direction(grids.traits) @ self._own.T).topk(_NEIGHBOURS + 1)
        # A neighbour fades out as it nears the last place, so a small change to a film moves little.
        counts = F.normalize((alike - alike[:, -1:]).sqrt() + 1e-6, p=1)
        theirs = torch.einsum("fn,fns->fs", counts, self.odds[nearest])
        shift = (_SHARE * (theirs - sign_odds(grids, calibration))).clamp(-_MOST, _MOST)
        shift = F.pad(shift / calibration.scale[: len(SIGNS)], (0, grids.signs.shape[1] - len(SIGNS)))
        return replace(grids, signs=grids.signs + shift[:, :, None, None])

"""Adapting to one site's unlabelled films: each film's signs are drawn towards those of its like.

Films that look alike mostly show alike, while the model's errors on them differ. Nothing is assumed
about how many of the site's patients are ill.
"""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional as F

from zsdx.scoring.evidence import Calibration, sign_logits
from zsdx.scoring.likeness import whitening
from zsdx.scoring.maps import FilmMaps
from zsdx.signs import Vocabulary

LEAST_FILMS, MOST_FILMS = 50, 5000
_NEIGHBOURS, _SHARE = 10, 0.35
# In log-odds, so that a plain finding outlasts neighbours that lack it.
_MOST = 1.0


@dataclass(frozen=True, eq=False)
class Site:
    name: str
    features: Tensor = field(repr=False)
    logits: Tensor = field(repr=False)
    """Each of its films' signs, as the model read them before."""

    def words(self) -> str:
        return f"adapted to {self.name} ({len(self.features):,} films)"

    @cached_property
    def digest(self) -> str:
        """Of its films, since two sites may share a name."""
        return hashlib.sha256(torch.cat([self.features, self.logits], 1).numpy().tobytes()).hexdigest()

    @cached_property
    def _basis(self) -> Tensor:
        return whitening(self.features)

    def _direction(self, features: Tensor) -> Tensor:
        return F.normalize((features - self.features.mean(0)) @ self._basis)

    @cached_property
    def _own(self) -> Tensor:
        return self._direction(self.features)

    def adapt(self, maps: FilmMaps, calibration: Calibration, vocabulary: Vocabulary) -> FilmMaps:
        alike, nearest = (self._direction(maps.features) @ self._own.T).topk(_NEIGHBOURS + 1)
        # A neighbour fades out as it nears the last place, so a small change to a film moves little.
        weights = F.normalize((alike - alike[:, -1:]).sqrt() + 1e-6, p=1)
        theirs = torch.einsum("fn,fns->fs", weights, self.logits[nearest])
        shift = (_SHARE * (theirs - sign_logits(maps, calibration, vocabulary))).clamp(-_MOST, _MOST)
        shift = F.pad(
            shift / calibration.scale[: len(vocabulary)], (0, maps.signs.shape[1] - len(vocabulary))
        )
        return replace(maps, signs=maps.signs + shift[:, :, None, None])

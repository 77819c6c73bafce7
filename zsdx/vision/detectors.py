"""Is this film like those that the model was trained on? It is scored either way, but the user is told."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from zsdx.films import Film
from zsdx.notices import Notice, NoticeKind
from zsdx.vision.framing import Floats
from zsdx.vision.survey import SurveyFeatures

ADULT = 18
_CAUTION = "The model learned its signs from adults at one hospital, so trust its scores less."
# It is not flipped back, nor refused: a heart may truly lie on the right, or be pushed there.
_MIRRORED = (
    "This film looks mirrored, or its heart lies to the right. Check the side marker: "
    "if it is mirrored, left and right are swapped in these results."
)


def overall(features: SurveyFeatures) -> Floats:
    """A survey's features, averaged over the frame."""
    return np.concatenate([grid.mean(axis=(1, 2)) for grid in features])


def texture(features: SurveyFeatures) -> Floats:
    """The shallowest alone, which noise, sharpening and cropping move more than disease does."""
    return overall(features[:1])


def layout(features: SurveyFeatures) -> Floats:
    """The shallower features, each in its place."""
    return np.concatenate([grid.ravel() for grid in features[:2]])


def _passes(classifier: Tensor, measures: Floats) -> bool:
    return len(classifier) > 0 and bool(classifier[:-1] @ torch.from_numpy(measures) + classifier[-1] > 0)


@dataclass(frozen=True)
class NoticeDetectors:
    """A test is empty if there were too few films to fit it."""

    child: Tensor
    """Weights, then a bias, whose sum with a film's `overall` features is above 0 for a young child's."""
    mirrored: Tensor
    """The same with its `layout`, for a mirrored film."""
    usual: Tensor
    """The training films' mean `texture`, then the rows that whiten it to a radius of 1."""

    def _is_unusual(self, features: SurveyFeatures) -> bool:
        measures = torch.from_numpy(texture(features))
        return len(self.usual) > 0 and bool((self.usual[1:] @ (measures - self.usual[0])).norm() > 1)

    def notes(self, film: Film, features: SurveyFeatures) -> Iterator[Notice]:
        if _passes(self.mirrored, layout(features)):
            yield Notice(NoticeKind.MIRRORED, _MIRRORED)
        if film.age is not None and film.age < ADULT:
            yield Notice(NoticeKind.CHILD, f"This is a child's film. {_CAUTION}")
        elif film.age is None and _passes(self.child, overall(features)):
            yield Notice(NoticeKind.CHILD, f"This looks like a child's film. {_CAUTION}")
        elif self._is_unusual(features):
            yield Notice(NoticeKind.UNUSUAL, f"This film is unlike the training films. {_CAUTION}")

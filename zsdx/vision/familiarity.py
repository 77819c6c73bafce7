"""Is this film like those that the model was trained on? It is scored either way, but the user is told."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from zsdx.films import Film
from zsdx.notices import Notice, NoticeKind
from zsdx.vision.framing import Floats, Pixels
from zsdx.vision.networks import SurveyNet, as_batch
from zsdx.vision.survey import Looks, small

ADULT = 18
_CAUTION = "The model learned its signs from adults at one hospital, so trust its scores less."
# It is not flipped back, nor refused: a heart may truly lie on the right, or be pushed there.
_MIRRORED = (
    "This film looks mirrored, or its heart lies to the right. Check the side marker: "
    "if it is mirrored, left and right are swapped in these results."
)


def overall(looks: Looks) -> Floats:
    """A survey's looks, averaged over the frame."""
    return np.concatenate([grid.mean(axis=(1, 2)) for grid in looks])


def texture(looks: Looks) -> Floats:
    """The shallowest alone, which noise, sharpening and cropping move more than disease does."""
    return overall(looks[:1])


def layout(looks: Looks) -> Floats:
    """The shallower looks, each in its place."""
    return np.concatenate([grid.ravel() for grid in looks[:2]])


@torch.inference_mode()
def second_looks(net: SurveyNet, squares: Sequence[Pixels]) -> list[Looks]:
    """Like a survey's looks, but from a pass of its own over each film's framed lungs."""
    depths = [maps.cpu().numpy() for maps in net.backbone(as_batch(net, [*map(small, squares)]))]
    return [list(looks) for looks in zip(*depths, strict=True)]


def _passes(line: Tensor, measures: Floats) -> bool:
    return len(line) > 0 and bool(line[:-1] @ torch.from_numpy(measures) + line[-1] > 0)


@dataclass(frozen=True)
class Familiarity:
    """A test is empty if there were too few films to fit it."""

    child: Tensor
    """Weights, then a bias, whose sum with a film's `overall` looks is above 0 for a young child's."""
    mirrored: Tensor
    """The same with its `layout`, for a mirrored film."""
    usual: Tensor
    """The training films' mean `texture`, then the rows that whiten it to a radius of 1."""
    second_look: bool = False
    """Model folders of formats 2 and 3 fitted theirs to `second_looks`, and `usual` at middle depth."""

    def _is_unusual(self, looks: Looks) -> bool:
        measures = torch.from_numpy(overall(looks[1:2]) if self.second_look else texture(looks))
        return len(self.usual) > 0 and bool((self.usual[1:] @ (measures - self.usual[0])).norm() > 1)

    def notes(self, film: Film, looks: Looks) -> Iterator[Notice]:
        if _passes(self.mirrored, layout(looks)):
            yield Notice(NoticeKind.MIRRORED, _MIRRORED)
        if film.age is not None and film.age < ADULT:
            yield Notice(NoticeKind.CHILD, f"This is a child's film. {_CAUTION}")
        elif film.age is None and _passes(self.child, overall(looks)):
            yield Notice(NoticeKind.CHILD, f"This looks like a child's film. {_CAUTION}")
        elif self._is_unusual(looks):
            yield Notice(NoticeKind.UNUSUAL, f"This film is unlike the training films. {_CAUTION}")

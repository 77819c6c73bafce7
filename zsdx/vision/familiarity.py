"""Is this film like those that the model was trained on? It is scored either way, but the user is told."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from zsdx.films import Film
from zsdx.vision import framing
from zsdx.vision.framing import Pixels
from zsdx.vision.networks import SurveyNet, as_batch

ADULT = 18
_CAUTION = "The model learned its signs from adults at one hospital, so trust its scores less."


@torch.inference_mode()
def looks(net: SurveyNet, squares: Sequence[Pixels]) -> tuple[Tensor, Tensor]:
    """The survey network's mean features over framed lungs: all of them, and those of middle depth."""
    maps = net.backbone(as_batch(net, [framing.equalise(square) for square in squares]))
    means = [features.mean(dim=(2, 3)).cpu() for features in maps]
    return torch.cat(means, 1), means[1]


@dataclass(frozen=True)
class Familiarity:
    """Either test is empty if there were too few films to fit it."""

    child: Tensor
    """Weights, then a bias, whose sum with a film's looks is above 0 for a young child's."""
    usual: Tensor
    """The training films' mean looks, then the rows that whiten them to a radius of 1."""

    def notes(self, film: Film, every: Tensor, middle: Tensor) -> tuple[str, ...]:
        if film.age is not None and film.age < ADULT:
            return (f"This is a child's film. {_CAUTION}",)
        if film.age is None and len(self.child) and self.child[:-1] @ every + self.child[-1] > 0:
            return (f"This looks like a child's film. {_CAUTION}",)
        if len(self.usual) and (self.usual[1:] @ (middle - self.usual[0])).norm() > 1:
            return (f"This film is unlike the training films. {_CAUTION}",)
        return ()

"""Is this film like those that the model was trained on? It is scored either way, but the user is told."""

from dataclasses import dataclass

import torch
from torch import Tensor

from zsdx.films import Film
from zsdx.vision import framing
from zsdx.vision.framing import Pixels, Window
from zsdx.vision.networks import SURVEY_SIZE, SurveyNet

ADULT = 18
_CAUTION = "The model was trained on adults at one hospital, so trust its scores less."


@torch.inference_mode()
def traits(net: SurveyNet, pixels: Pixels, frame: Window) -> tuple[Tensor, Tensor]:
    """The survey network's mean features over the framed lungs: all of them, and those of middle depth."""
    picture = torch.from_numpy(framing.equalise(framing.cut(pixels, frame, SURVEY_SIZE)))
    maps = net.backbone(picture[None, None].to(next(net.parameters()).device))
    means = [features[0].mean(dim=(1, 2)).cpu() for features in maps]
    return torch.cat(means), means[1]


@dataclass(frozen=True)
class Familiarity:
    """Either test is empty if there were too few films to fit it."""

    child: Tensor
    """Weights, then a bias, whose sum with a film's traits is above 0 for a young child's."""
    usual: Tensor
    """The training films' mean traits, then the rows that whiten them to a radius of 1."""

    def notes(self, film: Film, every: Tensor, middle: Tensor) -> tuple[str, ...]:
        if film.age is not None and film.age < ADULT:
            return (f"This is a child's film. {_CAUTION}",)
        if film.age is None and len(self.child) and self.child[:-1] @ every + self.child[-1] > 0:
            return (f"This looks like a child's film. {_CAUTION}",)
        if len(self.usual) and (self.usual[1:] @ (middle - self.usual[0])).norm() > 1:
            return (f"This film is unlike the training films. {_CAUTION}",)
        return ()

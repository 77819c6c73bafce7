"""The first look at a picture: is it a frontal chest, which way up, and where are the lungs?"""

from dataclasses import dataclass, replace

import numpy as np
import torch

from zsdx.errors import ViewError
from zsdx.films import Film
from zsdx.vision import framing
from zsdx.vision.framing import Floats, Pixels, Window
from zsdx.vision.networks import SURVEY_SIZE, VIEWS, SurveyNet

_LATERAL_VIEWS = {"LL", "RL", "LAT", "LATERAL"}
_OTHER_PARTS = {
    *("HEAD", "SKULL", "JAW", "CSPINE", "LSPINE", "PELVIS", "HIP", "EXTREMITY"),
    *("ARM", "HUMERUS", "ELBOW", "FOREARM", "WRIST", "HAND", "FINGER"),
    *("LEG", "FEMUR", "KNEE", "TIBIA", "ANKLE", "FOOT"),
}
_CHOOSE = "Choose the frontal (PA or AP) chest film."
# A picture is altered only when the result is beyond doubt.
_AS_IT_IS, _ALTERED = 0.4, 0.8
_LEAST_LUNG = 0.03


@dataclass(frozen=True)
class Survey:
    window: Window
    lungs: Floats
    """The patient's right and left lung over `window`, from 0 to 1."""
    view: str
    fit: float
    """How surely it is a frontal chest, upright, and not a negative."""


@torch.inference_mode()
def look(net: SurveyNet, pixels: Pixels) -> Survey:
    window = framing.whole(pixels)
    picture = torch.from_numpy(framing.equalise(framing.cut(pixels, window, SURVEY_SIZE)))
    outputs = net(picture[None, None].to(next(net.parameters()).device))
    lungs, view, turns, negative = (output[0].cpu() for output in outputs)
    # Faint guesses far from the lungs would otherwise pull the frame about.
    outlines = np.clip((lungs.sigmoid().numpy() - 0.1) / 0.8, 0, 1)
    fit = float(view.softmax(0)[0] * turns.softmax(0)[0] * negative.softmax(0)[0])
    return Survey(
        window, outlines, VIEWS[int(view.argmax())], fit * (outlines.max(axis=0).mean() > _LEAST_LUNG)
    )


@dataclass(frozen=True)
class Admitted:
    """A film that may be read, the right way up."""

    film: Film
    inner: Pixels
    """Its pixels without their borders, which `survey` is of."""
    offset: tuple[int, int]
    survey: Survey
    notes: tuple[str, ...]


def _attempt(net: SurveyNet, film: Film, turns: int, negative: bool) -> Admitted:
    notes: tuple[str, ...] = ()
    if negative:
        film = replace(film, pixels=255 - film.pixels)
        notes += ("The file holds a negative, so it was inverted.",)
    if turns:
        film = replace(film, pixels=np.ascontiguousarray(np.rot90(film.pixels, turns)))
        notes += (
            f"The film was {'upside down' if turns == 2 else 'on its side'}, so it was turned upright.",
        )
    inner, left, top = framing.trim(film.pixels)
    return Admitted(film, inner, (left, top), look(net, inner), notes)


def admit(net: SurveyNet, film: Film, any_view: bool) -> Admitted:
    """Put a film the right way up, or raise `ViewError`. `any_view` overrules the refusal."""
    chosen = _attempt(net, film, 0, False)
    doubt = ""
    if chosen.survey.fit < _AS_IT_IS:
        others = (
            _attempt(net, film, turns, negative)
            for negative in (False, True)
            for turns in range(4)
            if turns or negative
        )
        if righted := next((other for other in others if other.survey.fit > _ALTERED), None):
            chosen = righted
        else:
            doubt = (
                "This looks like a lateral view."
                if chosen.survey.view == "lateral"
                else "This is not a frontal chest X-ray."
            )
    if film.view in _LATERAL_VIEWS:
        doubt = "The DICOM header says that this is a lateral view."
    elif film.body_part in _OTHER_PARTS:
        doubt = f"The DICOM header says that this is not a chest X-ray (body part {film.body_part})."
    if doubt and not any_view:
        raise ViewError(film.name, f"{doubt} {_CHOOSE}")
    if doubt:
        return replace(
            chosen,
            notes=(*chosen.notes, f"{doubt} The user overruled the refusal, so the scores may mean nothing."),
        )
    return chosen

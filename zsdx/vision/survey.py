"""The first look at a picture: is it a frontal chest, which way up, and where are the lungs?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from zsdx.errors import ViewError
from zsdx.films import Film
from zsdx.films.kind import LATERAL
from zsdx.notices import Notice, NoticeKind
from zsdx.vision import framing
from zsdx.vision.banding import is_banded
from zsdx.vision.framing import Floats, Pixels, Window
from zsdx.vision.networks import SURVEY_SIZE, VIEWS, SurveyNet, as_batch

_OTHER_PARTS = {
    *("HEAD", "SKULL", "JAW", "CSPINE", "LSPINE", "PELVIS", "HIP", "EXTREMITY"),
    *("ARM", "HUMERUS", "ELBOW", "FOREARM", "WRIST", "HAND", "FINGER"),
    *("LEG", "FEMUR", "KNEE", "TIBIA", "ANKLE", "FOOT"),
}
# A picture is altered only when the result is beyond doubt.
_AS_IT_IS, _ALTERED = 0.4, 0.8
_LEAST_LUNG = 0.03
_CELLS = 4

SurveyFeatures = list[Floats]
"""The network's features at each of its depths, on a coarse grid over the lungs' frame."""


@dataclass(frozen=True)
class Survey:
    window: Window
    lungs: Floats
    """The patient's right and left lung over `window`, from 0 to 1."""
    frame: Window
    """The square around the lungs."""
    features: SurveyFeatures
    view: str
    fit: float
    """How surely it is a frontal chest, upright, and not a negative."""


def _as_input(pixels: Pixels) -> Floats:
    """A whole picture as the survey network takes it."""
    return framing.equalise(framing.cut(pixels, framing.whole(pixels), SURVEY_SIZE))


@torch.inference_mode()
def survey_pictures(net: SurveyNet, pictures: Sequence[Pixels]) -> list[Survey]:
    features = net.backbone(as_batch(net, [*map(_as_input, pictures)]))
    lungs, view, turns, negative = (out.cpu() for out in net.forward_head(features))
    depths = [maps.cpu().numpy() for maps in features]
    # Faint guesses far from the lungs would otherwise pull the frame about.
    outlines = np.clip((lungs.sigmoid().numpy() - 0.1) / 0.8, 0, 1)
    fits = (view.softmax(1)[:, 0] * turns.softmax(1)[:, 0] * negative.softmax(1)[:, 0]).numpy()
    fits = fits * (outlines.max(axis=1).mean(axis=(1, 2)) > _LEAST_LUNG)
    surveys = []
    for i, window in enumerate(map(framing.whole, pictures)):
        frame = framing.around_lungs(outlines[i], window)
        pooled = [framing.pooled(maps[i], window, frame, _CELLS) for maps in depths]
        surveys.append(
            Survey(window, outlines[i], frame, pooled, VIEWS[int(view[i].argmax())], float(fits[i]))
        )
    return surveys


@dataclass(frozen=True)
class Admitted:
    """A film that may be read, the right way up."""

    film: Film
    inner: Pixels
    """Its pixels without their borders, which `survey` is of."""
    offset: tuple[int, int]
    survey: Survey
    notes: tuple[Notice, ...]


def _turned(film: Film, turns: int, negative: bool) -> tuple[Film, tuple[Notice, ...]]:
    notes: tuple[Notice, ...] = ()
    if negative:
        film = replace(film, pixels=255 - film.pixels)
        notes += (Notice(NoticeKind.INVERTED, "The file holds a negative, so it was inverted."),)
    if turns:
        film = replace(film, pixels=np.ascontiguousarray(np.rot90(film.pixels, turns)))
        lying = "upside down" if turns == 2 else "on its side"
        notes += (Notice(NoticeKind.ROTATED, f"The film was {lying}, so it was turned upright."),)
    return film, notes


def attempts(net: SurveyNet, films: Sequence[tuple[Film, tuple[Notice, ...]]]) -> list[Admitted]:
    trimmed = [framing.trim(film.pixels) for film, _ in films]
    surveys = survey_pictures(net, [inner for inner, _, _ in trimmed])
    return [
        Admitted(film, inner, (left, top), survey, notes)
        for (film, notes), (inner, left, top), survey in zip(films, trimmed, surveys, strict=True)
    ]


def _other_ways(film: Film) -> list[tuple[Film, tuple[Notice, ...]]]:
    """A film that its header left the wrong way up is tried as it was stored, which undoes any flip too."""
    stored = film.as_stored or film
    ways = [_turned(stored, turns, negative) for negative in (False, True) for turns in range(4)]
    return [_turned(film, 0, True), *ways] if film.as_stored else ways[1:]


def _judged(net: SurveyNet, chosen: Admitted, any_view: bool) -> Admitted | ViewError:
    film, doubt = chosen.film, ""
    if chosen.survey.fit < _AS_IT_IS:
        others = attempts(net, _other_ways(film))
        if righted := next((other for other in others if other.survey.fit > _ALTERED), None):
            chosen = righted
        else:
            doubt = (
                "This looks like a lateral view."
                if chosen.survey.view == "lateral"
                else "This is not a frontal chest X-ray."
            )
    if film.view == LATERAL:
        doubt = "The DICOM header says that this is a lateral view."
    elif film.body_part in _OTHER_PARTS:
        doubt = f"The DICOM header says that this is not a chest X-ray (body part {film.body_part})."
    advice = "Choose the frontal (PA or AP) chest film."
    if not doubt and is_banded(chosen.inner):
        doubt = "The picture has too few shades of grey to show faint signs."
        advice = "Export it again as DICOM or in full greyscale, with no reduced palette."
    if doubt and not any_view:
        # What the file gave away about itself is often why it does not look like a chest film.
        return ViewError(film.name, " ".join([doubt, *film.notices, advice]), film)
    if doubt:
        overruled = f"{doubt} The user overruled the refusal, so the scores may mean nothing."
        return replace(chosen, notes=(*chosen.notes, Notice(NoticeKind.OVERRULED, overruled)))
    return chosen


def admit(net: SurveyNet, films: Sequence[Film], any_view: bool) -> list[Admitted | ViewError]:
    """Each film the right way up, or why it is refused. `any_view` overrules the refusal."""
    return [_judged(net, first, any_view) for first in attempts(net, [(film, ()) for film in films])]

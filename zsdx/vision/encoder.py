"""Film to patch embeddings. This half is computed once per film, whatever is asked of it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from zsdx.errors import FilmError
from zsdx.films import Film
from zsdx.films.sources import Source
from zsdx.notices import Notice
from zsdx.parallel import THREADS, isolating, on_each, one_core, side_by_side
from zsdx.vision import framing
from zsdx.vision.anatomy import Anatomy, locate
from zsdx.vision.detectors import NoticeDetectors
from zsdx.vision.framing import Floats, Window
from zsdx.vision.networks import SurveyNet
from zsdx.vision.precision import for_inference
from zsdx.vision.sign_model import SignModel
from zsdx.vision.survey import Admitted, admit

MAP_SIDE = 128
# The films that one thread takes through the networks together. More would outgrow a core's cache.
_TOGETHER = 8
AT_ONCE = 2 * _TOGETHER * THREADS
"""How many films keep every core busy, for callers that must stop between some and the next."""


@lru_cache(maxsize=64)
def _spreading(side: int, longest: int, start: float, span: float, cells: int) -> Floats:
    """For each row of a map over a film, how much it takes of each row of a map over the frame."""
    count = max(1, round(side * MAP_SIDE / longest))
    at = ((np.arange(count) + 0.5) * longest / MAP_SIDE - start) * cells / span - 0.5
    near = np.clip(1 - np.abs(np.clip(at, 0, cells - 1)[:, None] - np.arange(cells)), 0, 1)
    near *= (np.abs(at - (cells - 1) / 2) < cells / 2)[:, None]
    return ndimage.gaussian_filter1d(near, 0.012 * MAP_SIDE * span / longest, axis=0).astype(np.float32)


@dataclass(frozen=True, eq=False)
class SeenFilm:
    """A film, the right way up, with its patches in the shared space."""

    film: Film
    notes: tuple[Notice, ...]
    frame: Window
    """The square of the film that the patches span."""
    patches: Tensor = field(repr=False)
    """Each patch's coordinates along the anchors, which are all of it that a clause can meet."""
    features: Tensor = field(repr=False)
    """The backbone's mean features over the lungs: what example films are compared by."""
    anatomy: Anatomy = field(repr=False)
    lungs: Floats = field(repr=False)
    """The outline of both lungs over the frame."""

    def on_film(self, values: Floats) -> Floats:
        """A map over the frame as a map over the whole film, `MAP_SIDE` on its longer side."""
        rows, columns = (
            _spreading(side, max(self.film.pixels.shape), start, self.frame.side, len(values))
            for side, start in zip(self.film.pixels.shape, (self.frame.top, self.frame.left), strict=True)
        )
        smooth = rows @ values @ columns.T
        return smooth * (values.max() / max(smooth.max(), 1e-30))


def _failed(film: Source | Film, error: Exception) -> SeenFilm | FilmError:
    """A fault on one file of many must not end their reading. A caller that gives a film gets the fault."""
    if isinstance(film, Film):
        raise error
    return FilmError.unexpected(film.name, error)


@dataclass(frozen=True, eq=False)
class ImageEncoder:
    """The gate (the survey network and the notices' detectors), then the sign model."""

    survey: SurveyNet
    detectors: NoticeDetectors
    sign_model: SignModel

    @cached_property
    def _inference_survey(self) -> SurveyNet:
        """At full precision: rounding would move the frame, and every score with it."""
        return for_inference(self.survey, low=False)

    def _seen(self, admitted: Sequence[Admitted]) -> Iterator[SeenFilm]:
        surveys = [each.survey for each in admitted]
        outlines = [framing.outlines_in(survey.lungs, survey.window, survey.frame) for survey in surveys]
        lungs = [both.max(axis=0) for both in outlines]
        squares = [
            framing.cut(each.inner, each.survey.frame, self.sign_model.size, gap=1.5) for each in admitted
        ]
        maps = self.sign_model(squares, lungs)
        for i, each in enumerate(admitted):
            yield SeenFilm(
                each.film,
                (*each.film.notices, *self.detectors.notes(each.film, each.survey.features), *each.notes),
                each.survey.frame.moved(*each.offset),
                maps.logits[i].contiguous(),
                maps.features[i].clone(),
                locate(outlines[i], self.sign_model.grid),
                lungs[i],
            )

    def _see_some(self, any_view: bool, some: Sequence[Source | Film]) -> list[SeenFilm | FilmError]:
        films = [film.attempt() if isinstance(film, Source) else film for film in some]
        with torch.no_grad(), one_core():
            judged = on_each(Film, films, partial(admit, self._inference_survey, any_view=any_view))
            return on_each(Admitted, judged, self._seen)

    def see(self, films: Iterable[Source | Film], any_view: bool = False) -> Iterator[SeenFilm | FilmError]:
        """Each film, or why it is refused. Every core takes a few films all the way, so none waits."""
        return side_by_side(partial(isolating, partial(self._see_some, any_view), _failed), films, _TOGETHER)

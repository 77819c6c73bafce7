"""Film to patch embeddings. This half is computed once per film, whatever is asked of it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor
from torch.nn import functional as F

from zsdx.errors import FilmError
from zsdx.films import Film
from zsdx.films.sources import Source
from zsdx.notices import Notice
from zsdx.parallel import THREADS, on_each, side_by_side
from zsdx.vision import framing
from zsdx.vision.anatomy import Anatomy, locate
from zsdx.vision.familiarity import Familiarity, second_looks
from zsdx.vision.framing import Floats, Pixels, Window
from zsdx.vision.networks import STRIDE, PatchNet, SurveyNet, as_batch
from zsdx.vision.precision import for_inference, one_core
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


@dataclass(frozen=True)
class _Framed:
    square: Pixels
    lungs: Floats
    anatomy: Anatomy


@dataclass(frozen=True)
class _Quick:
    survey: SurveyNet
    """At full precision: rounding would move the frame, and every score with it."""
    patch_nets: list[PatchNet]


def _over_lungs(features: Tensor, lungs: Tensor) -> Tensor:
    weight = F.adaptive_avg_pool2d(lungs, features.shape[2]) + 0.05
    even = F.layer_norm(features.permute(0, 2, 3, 1), features.shape[1:2]).flatten(1, 2)
    return (weight.flatten(2) @ even)[:, 0] / weight.sum((2, 3))


@dataclass(frozen=True, eq=False)
class ImageEncoder:
    survey: SurveyNet
    patch_nets: Sequence[PatchNet]
    size: int
    anchors: Tensor
    familiarity: Familiarity

    @cached_property
    def _quick(self) -> _Quick:
        low = [for_inference(net, low=True) for net in self.patch_nets]
        return _Quick(for_inference(self.survey, low=False), low)

    def _frame(self, admitted: Admitted) -> _Framed:
        survey = admitted.survey
        lungs = framing.outlines_in(survey.lungs, survey.window, survey.frame)
        square = framing.cut(admitted.inner, survey.frame, self.size, gap=1.5)
        return _Framed(square, lungs.max(axis=0), locate(lungs, self.size // STRIDE))

    def _embed(self, framed: Sequence[_Framed]) -> tuple[Tensor, Tensor]:
        maps, features = [], []
        for net in self._quick.patch_nets:
            pictures = as_batch(net, [net.greys(each.square) for each in framed])
            anchors = self.anchors.to(pictures.device)
            along = anchors @ net.project.weight, anchors @ net.project.bias
            hidden, levels = net.forward_features(pictures)
            maps.append(F.linear(hidden, *along))
            if net.mirror:  # signs look the same in a mirror, and sides come from anatomy
                maps.append(F.linear(net.forward_features(pictures.flip(3))[0], *along).flip(2))
            lungs = as_batch(net, [each.lungs for each in framed])
            features += [_over_lungs(level, lungs) for level in levels]
        return torch.stack(maps).mean(0).permute(0, 3, 1, 2).cpu(), torch.cat(features, 1).cpu()

    def _seen(self, admitted: Sequence[Admitted]) -> Iterator[SeenFilm]:
        framed = [self._frame(film) for film in admitted]
        looks = (
            second_looks(self._quick.survey, [each.square for each in framed])
            if self.familiarity.second_look
            else [film.survey.looks for film in admitted]
        )
        patches, features = self._embed(framed)
        for i, (film, how) in enumerate(zip(admitted, framed, strict=True)):
            notes = (*film.film.notices, *self.familiarity.notes(film.film, looks[i]), *film.notes)
            frame = film.survey.frame.moved(*film.offset)
            yield SeenFilm(
                film.film, notes, frame, patches[i].contiguous(), features[i].clone(), how.anatomy, how.lungs
            )

    def _see_some(self, any_view: bool, some: Sequence[Source | Film]) -> list[SeenFilm | FilmError]:
        films = [film.attempt() if isinstance(film, Source) else film for film in some]
        with torch.no_grad(), one_core():
            judged = on_each(Film, films, partial(admit, self._quick.survey, any_view=any_view))
            return on_each(Admitted, judged, self._seen)

    def see(self, films: Iterable[Source | Film], any_view: bool = False) -> Iterator[SeenFilm | FilmError]:
        """Each film, or why it is refused. Every core takes a few films all the way, so none waits."""
        return side_by_side(partial(self._see_some, any_view), films, _TOGETHER)

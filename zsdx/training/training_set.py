"""The training films, each trimmed, surveyed and given its targets once."""

from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw

from zsdx.data import augment, targets
from zsdx.data.datasets import Record
from zsdx.data.painting import Canvas, paint
from zsdx.data.sign_table import SignTable
from zsdx.errors import DataError, FilmError
from zsdx.films import read_film
from zsdx.progress import tell, track
from zsdx.signs import Vocabulary
from zsdx.training.run import ahead
from zsdx.vision import anatomy
from zsdx.vision.attention import search_areas
from zsdx.vision.framing import Floats, Pixels, Window
from zsdx.vision.networks import STRIDE, SurveyNet
from zsdx.vision.survey import admit, attempts

_RARE = 0.25
_PAINTED = 3 / 16


@dataclass(frozen=True)
class TrainingFilm:
    record: Record
    pixels: Pixels
    surveyed: Window
    lungs: Floats
    frame: Window
    boxes: dict[str, Pixels]
    """For each boxed label, a picture of its boxes that spans `surveyed`."""


@dataclass(frozen=True)
class Sample:
    """A film as one batch shows it: moved, perhaps mirrored, and perhaps painted on."""

    index: int
    how: augment.Warp
    square: Pixels
    anatomy: anatomy.Anatomy
    area: Floats
    """Where each sign is looked for."""
    canvas: Canvas | None


@dataclass(frozen=True)
class TrainingSet:
    """Each array has one row per film."""

    vocabulary: Vocabulary
    films: list[TrainingFilm]
    target: Floats
    weight: Floats
    sampling_weight: np.ndarray
    """How often a film is drawn."""
    full: np.ndarray
    """Whether it has its full resolution."""
    clear: np.ndarray
    """Whether lesions may be painted on it."""

    def _sample(self, random: Generator, index: int, size: int, painted: bool) -> Sample:
        film, grid, mirror = self.films[index], size // STRIDE, random.random() < 0.5
        how = augment.jitter(random, film.frame, 1.0, mirror)
        square = augment.warp(film.pixels, how, size)
        sides = film.lungs[:: -1 if mirror else 1].astype(np.float32)
        lungs = np.stack(
            [augment.warp(lung, how, size if painted else 2 * grid, film.surveyed) for lung in sides]
        )
        canvas = paint(random, square, lungs) if painted else None
        if canvas:
            square = np.clip(canvas.values, 0, 255).astype(np.uint8)
        located = anatomy.locate(lungs, grid)
        return Sample(index, how, square, located, search_areas(located, self.vocabulary), canvas)

    def draw(self, random: Generator, count: int, size: int, small: float) -> list[Sample]:
        """A batch. `small` is how often a small film is drawn, against a full one."""
        chances = self.sampling_weight * np.where(self.full, 1, small)
        painted = round(_PAINTED * count) if self.clear.any() else 0
        chosen = [
            *random.choice(np.flatnonzero(self.clear), painted),
            *random.choice(len(self.films), count - painted, p=chances / chances.sum()),
        ]
        return [self._sample(random, index, size, n < painted) for n, index in enumerate(chosen)]


def _prepare(survey: SurveyNet, size: int, screened: bool, record: Record) -> TrainingFilm | str:
    """The film, or why it is left out."""
    try:
        film = read_film(record.path)
    except FilmError as error:
        return str(error)
    # No larger than training can use, since every film stays in memory.
    (small := Image.fromarray(film.pixels)).thumbnail((round(1.3 * size),) * 2)
    film = replace(film, pixels=np.asarray(small))
    [admitted] = admit(survey, [film], any_view=False) if screened else attempts(survey, [(film, ())])
    if isinstance(admitted, FilmError):
        return str(admitted)
    original, pixels, seen = admitted.film.pixels, admitted.inner, admitted.survey
    origin, boxes = seen.window.moved(*admitted.offset), {}
    for label in {box.label for box in record.boxes}:
        image = Image.new("L", (128, 128))
        for box in (box for box in record.boxes if box.label == label):
            corners = np.array([[box.x, box.y], [box.x + box.w, box.y + box.h]]) * original.shape[::-1]
            corners = (corners - (origin.left, origin.top)) * 128 / origin.side
            # A box's corners are seldom part of the lesion.
            ImageDraw.Draw(image).rounded_rectangle(
                corners.ravel().tolist(), np.ptp(corners, axis=0).min() / 3, 255
            )
        boxes[label] = np.asarray(image)
    return TrainingFilm(record, pixels, seen.window, seen.lungs.astype(np.float16), seen.frame, boxes)


def _sampling_weight(record: Record) -> float:
    """Boxes and small signs teach the most."""
    if any(box.label != targets.RSNA_OPACITY for box in record.boxes):
        return 2.5
    if record.labels & {"Pneumothorax", "Nodule", "Mass", "Cardiomegaly"}:
        return 1.6
    return 0.7 if targets.NORMAL in record.labels and not record.boxes else 1.0


def prepare_films(
    records: list[Record], survey: SurveyNet, size: int, screened: bool = False
) -> list[TrainingFilm]:
    """`screened` turns films upright and leaves out other views, as a user's own folder may need."""
    device, films = next(survey.parameters()).device, []
    made = ahead(partial(_prepare, deepcopy(survey).cpu(), size, screened), records, device)
    for film in track(made, "Preparing films", len(records)):
        if isinstance(film, str):
            tell(f"Left out: {film}")
        else:
            films.append(film)
    if not films:
        raise DataError("None of the training films can be used.")
    return films


def with_targets(table: SignTable, films: list[TrainingFilm]) -> TrainingSet:
    records = [film.record for film in films]
    full = np.array([record.split == "train" for record in records])
    clear = full & [
        r.labels == {targets.NORMAL} and r.rsna_class in ("", targets.RSNA_NORMAL) for r in records
    ]
    inflation = np.array([anatomy.inflation(film.lungs.astype(np.float32)) for film in films])
    upright = clear & [record.view != "AP" for record in records]
    usual = inflation[upright] if upright.sum() > 1 else inflation
    drained = targets.patients_with_pneumothorax(records)
    labels = [
        targets.sign_targets(table, record, z, record.patient in drained)
        for record, z in zip(records, (inflation - usual.mean()) / (usual.std() + 1e-6), strict=True)
    ]
    target, weight = map(np.stack, zip(*labels, strict=True))
    # A rare sign's few films count for more, or the common signs would crowd it out.
    weight *= 1 + (target > 0.9) * (np.clip((_RARE / (target.mean(0) + 1e-3)) ** 0.6, 1, 6) - 1)
    return TrainingSet(
        table.vocabulary, films, target, weight, np.array([_sampling_weight(r) for r in records]), full, clear
    )

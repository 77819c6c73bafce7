"""The training films, each trimmed, surveyed and given its targets once."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from zsdx.films import read_film
from zsdx.learning import targets
from zsdx.learning.datasets import DataFolder, Record
from zsdx.progress import track
from zsdx.vision import anatomy, framing
from zsdx.vision.framing import Floats, Pixels, Window
from zsdx.vision.networks import SurveyNet
from zsdx.vision.survey import look

BOX_SIGNS = targets.NAMED | {targets.RSNA_OPACITY: "pneumonia"}
_RARE = 0.25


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
class Course:
    """Each array has one row per film."""

    films: list[TrainingFilm]
    target: Floats
    weight: Floats
    attention: np.ndarray
    """How often a film is drawn."""
    full: np.ndarray
    """Whether it has its full resolution."""
    clear: np.ndarray
    """Whether lesions may be painted on it."""


def _prepare(survey: SurveyNet, record: Record) -> TrainingFilm:
    original = read_film(record.path).pixels
    pixels, left, top = framing.trim(original)
    seen = look(survey, pixels)
    origin, boxes = seen.window.moved(left, top), {}
    for label in {box.label for box in record.boxes} & BOX_SIGNS.keys():
        image = Image.new("L", (128, 128))
        for box in (box for box in record.boxes if box.label == label):
            corners = np.array([[box.x, box.y], [box.x + box.w, box.y + box.h]]) * original.shape[::-1]
            corners = (corners - (origin.left, origin.top)) * 128 / origin.side
            # A box's corners are seldom part of the lesion.
            ImageDraw.Draw(image).rounded_rectangle(
                corners.ravel().tolist(), np.ptp(corners, axis=0).min() / 3, 255
            )
        boxes[label] = np.asarray(image)
    frame = framing.around_lungs(seen.lungs, seen.window)
    return TrainingFilm(record, pixels, seen.window, seen.lungs.astype(np.float16), frame, boxes)


def _attention(record: Record) -> float:
    """Boxes and small signs teach the most."""
    if any(box.label != targets.RSNA_OPACITY for box in record.boxes):
        return 2.5
    if record.labels & {"Pneumothorax", "Nodule", "Mass", "Cardiomegaly"}:
        return 1.6
    return 0.7 if targets.NORMAL in record.labels and not record.boxes else 1.0


def prepare(data: DataFolder, survey: SurveyNet) -> Course:
    records = data.to_fit("train", "train-small")
    films = [_prepare(survey, record) for record in track(records, "Preparing films")]
    full = np.array([record.split == "train" for record in records])
    clear = full & [
        r.labels == {targets.NORMAL} and r.rsna_class in ("", targets.RSNA_NORMAL) for r in records
    ]
    inflation = np.array([anatomy.inflation(film.lungs.astype(np.float32)) for film in films])
    upright = clear & [record.view != "AP" for record in records]
    usual = inflation[upright] if upright.sum() > 1 else inflation
    drained = targets.patients_with_pneumothorax(records)
    labels = [
        targets.sign_targets(record, z, record.patient in drained)
        for record, z in zip(records, (inflation - usual.mean()) / (usual.std() + 1e-6), strict=True)
    ]
    target, weight = map(np.stack, zip(*labels, strict=True))
    # A rare sign's few films count for more, or the common signs would crowd it out.
    weight *= 1 + (target > 0.9) * (np.clip((_RARE / (target.mean(0) + 1e-3)) ** 0.6, 1, 6) - 1)
    return Course(films, target, weight, np.array([_attention(r) for r in records]), full, clear)

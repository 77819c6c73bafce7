"""Training the patch network to put each patch near the signs that it shows."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from PIL import Image, ImageDraw
from torch import Tensor, nn
from torch.nn import functional as F

from zsdx.films import read_film
from zsdx.learning import augment, targets
from zsdx.learning.datasets import DataFolder, Record
from zsdx.learning.loop import Run, fit
from zsdx.learning.painting import paint
from zsdx.progress import track
from zsdx.signs import INDEX, SIGNS
from zsdx.vision import anatomy, framing
from zsdx.vision.attention import pool, search_areas
from zsdx.vision.framing import Floats, Pixels, Window
from zsdx.vision.networks import STRIDE, PatchNet, SurveyNet
from zsdx.vision.survey import look

_BATCH = 16
_PAINTED = 3
_RARE = 0.25
# Until each share of the steps, the share of the full size: large signs are cheap to learn small.
_GROWTH = ((0.3, 0.5), (0.65, 0.7), (1.0, 1.0))
_BOX_SIGNS = targets.NAMED | {targets.RSNA_OPACITY: "pneumonia"}


@dataclass(frozen=True)
class _Film:
    """A training film, trimmed and surveyed once."""

    record: Record
    pixels: Pixels
    surveyed: Window
    lungs: Floats
    frame: Window
    boxes: dict[str, Pixels]
    """For each boxed label, a picture of its boxes that spans `surveyed`."""


@dataclass
class _Lesson:
    """One picture, with targets and their weights for the film and for each patch."""

    picture: Floats
    area: Floats
    target: Floats
    weight: Floats
    patch_target: Floats
    patch_weight: Floats


def _prepare(survey: SurveyNet, record: Record) -> _Film:
    original = read_film(record.path).pixels
    pixels, left, top = framing.trim(original)
    seen = look(survey, pixels)
    origin, boxes = seen.window.moved(left, top), {}
    for label in {box.label for box in record.boxes} & _BOX_SIGNS.keys():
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
    return _Film(record, pixels, seen.window, seen.lungs.astype(np.float16), frame, boxes)


def _coarse(fine: np.ndarray, grid: int) -> Floats:
    return np.asarray(Image.fromarray(fine.astype(np.float32)).resize((grid, grid), Image.Resampling.BOX))


def _place(lesson: _Lesson, sign: int, where: Floats, inside: float, outside: float) -> None:
    """Teach where a sign lies. A small lesion weighs about as much as a large one."""
    where = np.clip(where / max(float(where.max()), 0.3), 0, 1)
    lesson.patch_target[sign] = where * max(float(lesson.target[sign]), 0.5)
    lesson.patch_weight[sign] = (
        inside * where / max(float(where.sum()), 2) + 4 * outside * (1 - where) / where.size
    )


def _lesson(
    random: Generator, film: _Film, labels: tuple[Floats, Floats], size: int, painted: bool
) -> _Lesson:
    grid, mirror = size // STRIDE, random.random() < 0.5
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
    target, weight = (part.copy() for part in labels)
    blank = np.zeros((len(SIGNS), grid, grid), np.float32)
    absent: np.ndarray = blank + ((target < 0.02) * weight / grid**2)[:, None, None]
    lesson = _Lesson(
        framing.equalise(augment.weather(random, square)),
        search_areas(located),
        target,
        weight,
        blank,
        absent,
    )
    for sign in targets.SHAPE:
        lesson.patch_target[sign], lesson.patch_weight[sign] = located.lung * target[sign], 1 / grid**2
    if canvas:
        unsure = [INDEX[name] for name in canvas.unsure] + targets.SHAPE
        weight[unsure] = lesson.patch_weight[unsure] = 0
        for name, where in canvas.shown.items():
            target[INDEX[name]], weight[INDEX[name]] = 1, 1
            _place(lesson, INDEX[name], _coarse(where, grid), 0.7 / len(canvas.shown) ** 0.5, 0.5)
        # Real films decide what counts; painted ones mostly teach where.
        lesson.weight = (weight * 0.4).astype(np.float32)
        return lesson
    for label, picture in sorted(film.boxes.items()):
        where = _coarse(augment.warp(picture, how, 4 * grid, film.surveyed) / 255, grid)
        sign = INDEX[_BOX_SIGNS[label]]
        target[sign] = 1
        # RSNA boxed every opacity. NIH's boxes leave some out.
        _place(lesson, sign, where, 1.5, 1 if label == targets.RSNA_OPACITY else 0.4)
        if label == targets.RSNA_OPACITY:
            for name in ("consolidation", "ground-glass opacity", "infiltrate", "lung opacity"):
                _place(lesson, INDEX[name], where, 0.3, 0.2)
    return lesson


class _Pupil(nn.Module):
    """The patch network, with a scale and offset per sign that calibration later replaces."""

    def __init__(self, net: PatchNet, anchors: Tensor) -> None:
        super().__init__()
        self.net = net
        self.anchors = nn.Buffer(anchors)
        self.scale = nn.Parameter(torch.ones(len(SIGNS)))
        self.offset = nn.Parameter(torch.ones(len(SIGNS)))
        with torch.no_grad():  # start with every sign unlikely everywhere
            net.project.bias.copy_(-3.5 * anchors.sum(0))


def _attention(record: Record) -> float:
    """How often a film is drawn. Boxes and small signs teach the most."""
    if any(box.label != targets.RSNA_OPACITY for box in record.boxes):
        return 2.5
    if record.labels & {"Pneumothorax", "Nodule", "Mass", "Cardiomegaly"}:
        return 1.6
    return 0.7 if targets.NORMAL in record.labels and not record.boxes else 1.0


def train_patches(
    run: Run, data: DataFolder, survey: SurveyNet, anchors: Tensor, net: PatchNet, size: int, steps: int
) -> None:
    """Train `net` so that a patch's dot product with a sign's anchor is the log-odds of that sign."""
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
    # A rare sign's few films count for more, or the common signs would crowd it out.
    commonness = np.mean([target for target, _ in labels], axis=0)
    for target, weight in labels:
        weight *= 1 + (target > 0.9) * (np.clip((_RARE / (commonness + 1e-3)) ** 0.6, 1, 6) - 1)
    attention = np.array([_attention(record) for record in records])
    pupil = _Pupil(net, anchors).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    forward = torch.compile(net, dynamic=False) if run.compile else net

    def loss(random: Generator, done: float) -> Tensor:
        phase = next(index for index, (until, _) in enumerate(_GROWTH) if done < until)
        side = max(64, round(size * _GROWTH[phase][1] / 32) * 32)
        # The small films hold no fine detail, so they fade out as the size grows.
        odds = attention * np.where(full, 1, (0.8, 0.3, 0.08)[phase])
        painted = _PAINTED if clear.any() else 0
        chosen = [
            *random.choice(np.flatnonzero(clear), painted),
            *random.choice(len(films), _BATCH - painted, p=odds / odds.sum()),
        ]
        lessons = [_lesson(random, films[i], labels[i], side, n < painted) for n, i in enumerate(chosen)]
        pictures, area, target, weight, patch_target, patch_weight = (
            torch.from_numpy(np.stack(part)).float().to(run.device)
            for part in zip(*(vars(x).values() for x in lessons), strict=True)
        )
        patches = forward(pictures[:, None])
        with torch.autocast(run.device.type, enabled=False):
            logits = (patches @ pupil.anchors.T).permute(0, 3, 1, 2)
            whole = F.binary_cross_entropy_with_logits(
                pool(logits, area) * pupil.scale + pupil.offset, target, weight, reduction="sum"
            )
            local = F.binary_cross_entropy_with_logits(logits, patch_target, patch_weight, reduction="sum")
        return (whole + local) / _BATCH / 4

    fit(run, "patches", pupil, loss, steps, lambda name: 1.5e-4 if "backbone" in name else 1e-3)

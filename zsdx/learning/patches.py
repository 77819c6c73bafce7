"""Training the patch network to put each patch near the signs that it shows."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional as F

from zsdx.learning import augment, targets
from zsdx.learning.course import BOX_SIGNS, Course
from zsdx.learning.loop import Run, fit
from zsdx.learning.painting import paint
from zsdx.signs import INDEX, SIGNS
from zsdx.vision import anatomy
from zsdx.vision.attention import pool, search_areas
from zsdx.vision.framing import Floats
from zsdx.vision.networks import STRIDE, PatchNet

_BATCH = 16
_PAINTED = 3
# Until each share of the steps, the share of the full size: large signs are cheap to learn small.
_GROWTH = ((0.3, 0.5), (0.65, 0.7), (1.0, 1.0))


@dataclass
class _Lesson:
    """One picture, with targets and their weights for the film and for each patch."""

    picture: Floats
    area: Floats
    target: Floats
    weight: Floats
    patch_target: Floats
    patch_weight: Floats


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
    random: Generator, course: Course, index: int, net: PatchNet, size: int, painted: bool
) -> _Lesson:
    film, grid, mirror = course.films[index], size // STRIDE, random.random() < 0.5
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
    target, weight = course.target[index].copy(), course.weight[index].copy()
    blank = np.zeros((len(SIGNS), grid, grid), np.float32)
    absent: np.ndarray = blank + ((target < 0.02) * weight / grid**2)[:, None, None]
    lesson = _Lesson(
        net.greys(augment.weather(random, augment.tone(random, square))),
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
        sign = INDEX[BOX_SIGNS[label]]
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


def _mixes(name: str, weights: Tensor) -> bool:
    """Whether it is a hidden layer that mixes channels."""
    return weights.ndim > 1 and weights.shape[1] >= 32 and "project" not in name


def train_patches(
    run: Run, stage: str, course: Course, anchors: Tensor, net: PatchNet, size: int, steps: int
) -> None:
    """Train `net` so that a patch's dot product with a sign's anchor is the log-odds of that sign."""
    films, clear = course.films, course.clear
    pupil = _Pupil(net, anchors).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    forward = torch.compile(net, dynamic=False) if run.compile else net

    def loss(random: Generator, done: float) -> Tensor:
        phase = next(index for index, (until, _) in enumerate(_GROWTH) if done < until)
        side = max(64, round(size * _GROWTH[phase][1] / 32) * 32)
        # The small films hold no fine detail, so they fade out as the size grows.
        odds = course.attention * np.where(course.full, 1, (0.8, 0.3, 0.08)[phase])
        painted = _PAINTED if clear.any() else 0
        chosen = [
            *random.choice(np.flatnonzero(clear), painted),
            *random.choice(len(films), _BATCH - painted, p=odds / odds.sum()),
        ]
        lessons = [_lesson(random, course, i, net, side, n < painted) for n, i in enumerate(chosen)]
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

    fit(run, stage, pupil, loss, steps, lambda name: 1.5e-4 if "backbone" in name else 1e-3, _mixes)

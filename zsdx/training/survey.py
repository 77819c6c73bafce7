"""Training the survey network: lung outlines, the view, and the way up."""

import numpy as np
import torch
from numpy.random import Generator
from PIL import Image, ImageDraw
from scipy import ndimage, special
from torch import Tensor
from torch.nn import functional as F

from zsdx.data import augment
from zsdx.data.datasets import DataFolder, Record
from zsdx.films import read_film
from zsdx.progress import track
from zsdx.training.loop import fit
from zsdx.training.run import Run
from zsdx.vision import framing
from zsdx.vision.backbones import pretrained
from zsdx.vision.framing import Floats, Pixels, Window
from zsdx.vision.networks import SURVEY_SIZE, VIEWS, SurveyNet
from zsdx.vision.survey import survey_pictures

_SIZE = 192
_FRAME = Window(0, 0, _SIZE)
_BATCH = 32
_FRONTAL, _LATERAL, _OTHER = range(len(VIEWS))
_UNKNOWN = -100

Outlined = tuple[Pixels, Floats]


def _square(pixels: Pixels) -> Pixels:
    return framing.cut(pixels, framing.whole(pixels), _SIZE)


def _load(records: list[Record]) -> list[Pixels]:
    return [_square(read_film(record.path).pixels) for record in records]


def _two_lungs(mask: np.ndarray) -> Floats:
    """The two largest blobs of a mask, the viewer's left one first."""
    blobs, _ = ndimage.label(mask)
    largest = np.argsort(np.bincount(blobs.ravel(), minlength=3)[1:])[-2:] + 1
    lungs = [(blobs == label).astype(np.float32) for label in largest]
    return np.stack(sorted(lungs, key=lambda lung: framing.extent(lung.sum(axis=0))))


def _cloud(random: Generator, square: Pixels, lungs: Floats) -> Pixels:
    """Whiten part of the lungs. Only clear lungs are outlined, and sick ones must be found too."""
    size = len(square)
    where = lungs.max(axis=0) if random.random() < 0.6 else lungs[random.integers(2)]
    where = np.clip(ndimage.gaussian_filter(where, 2.0) * 1.7, 0, 1)
    slope = np.linspace(-1, 1, size, dtype=np.float32)[:, None] * random.uniform(-1, 3)
    field = augment.noise(random, size, random.uniform(3, 9)) + 0.4 * augment.noise(random, size, 30)
    cover = special.expit(1.5 * (field + slope + random.uniform(-1, 2))) * where * random.uniform(0.4, 1)
    tissue = np.percentile(square[size // 3 : -size // 4, size // 3 : -size // 3], random.uniform(60, 90))
    return (square + cover * np.maximum(tissue - square, 0)).astype(np.uint8)


def _clutter(random: Generator, square: Pixels, marks: int) -> Pixels:
    """Draw wires, markers and lettering."""
    image = Image.fromarray(square)
    pen = ImageDraw.Draw(image)
    for _ in range(marks):
        x, y, w, h = random.uniform(0, len(square), 4) * (1, 1, 0.3, 0.3)
        grey, kind = (
            int(random.choice([0, 255, int(random.integers(256))])),
            random.integers(3 if marks < 5 else 5),
        )
        if kind == 0:
            pen.line(list(random.uniform(0, len(square), 4)), grey)
        elif kind < 3:
            pen.text((x, y), "".join(map(chr, random.integers(48, 91, random.integers(1, 12)))), grey)
        else:
            (pen.ellipse if kind == 3 else pen.rectangle)((x - w, y - h, x + w, y + h), grey)
    return np.asarray(image)


def _invent(random: Generator, chest: Pixels) -> Pixels:
    """A picture that is no chest film: textures and shapes, or a scrap of one."""
    if random.random() < 0.3:
        side = random.uniform(0.15, 0.38) * _SIZE
        left, top = random.uniform(0, _SIZE - side, 2)
        return framing.cut(chest, Window(left, top, side), _SIZE)
    field = sum(augment.noise(random, _SIZE, cells) * random.random() ** 2 for cells in (2, 4, 10, 30, 120))
    if random.random() < 0.5:
        field = np.maximum(field, np.fliplr(field))
    picture = np.clip(128 + field * random.uniform(0, 70), 0, 255).astype(np.uint8)
    return _clutter(random, picture, int(random.integers(0, 40)))


def _example(
    random: Generator, picture: Pixels, lungs: Floats | None, view: int
) -> tuple[Floats, Floats, list[int]]:
    """A changed picture, its outlines (NaN if unknown), and its view, turns and polarity."""
    mirror = random.random() < (0.25 if view == _FRONTAL else 0.5)
    window = _FRAME
    if lungs is not None:
        if random.random() < 0.55:
            picture = _cloud(random, picture, lungs)
        close = framing.around_lungs(lungs, _FRAME)
        side = close.side * random.triangular(0.95, 1.15, 1.9)
        slack = side - close.side
        window = Window(close.left - slack / 2, close.top - slack * random.uniform(0.1, 0.7), side)
    how = augment.jitter(random, window, 1.4 if view == _FRONTAL else 2.2, mirror)
    if random.random() < 0.3:  # squashed exports, and children's wide chests
        a, b, c, d, e, f = how
        k = random.uniform(0.85, 1.35)
        how = (a, b * k, c + b * (1 - k) / 2, d, e * k, f + e * (1 - k) / 2)
    square = augment.degrade(random, augment.warp(picture, how, SURVEY_SIZE))
    square = _clutter(random, square, int(random.integers(0, 4))).copy()
    for edge in (square, square[::-1], square.T, square.T[::-1]):
        if random.random() < 0.2:
            edge[: random.integers(1, 12)] = random.choice([0, 0, 255])
    turns = int(random.integers(1, 4)) if random.random() < 0.15 else 0
    negative = int(random.random() < 0.12)
    square = np.rot90(255 - square if negative else square, turns)
    outlines = np.full((2, SURVEY_SIZE // 2, SURVEY_SIZE // 2), np.nan, np.float32)
    if lungs is not None and not turns and not negative:
        # A mirrored film's sides swap with it.
        outlines = np.stack(
            [augment.warp(lung, how, SURVEY_SIZE // 2, _FRAME) for lung in lungs[:: -1 if mirror else 1]]
        )
    return (
        framing.equalise(square),
        outlines,
        [view, *([turns, negative] if view == _FRONTAL else [_UNKNOWN] * 2)],
    )


def _outline(net: SurveyNet, pictures: list[Pixels]) -> list[Outlined]:
    """The network's own outlines of films that nobody outlined, where it is sure of them."""
    found = []
    for picture in track(pictures, "Outlining lungs"):
        lungs = survey_pictures(net, [picture])[0].lungs
        sure = np.stack([framing.resample(lung, _FRAME, _FRAME, (_SIZE, _SIZE)) for lung in lungs])
        doubt = float((sure * (1 - sure)).sum() / (sure.sum() + 1))
        found.append((doubt, picture, _two_lungs(sure.max(axis=0) > 0.5).astype(np.uint8)))
    found.sort(key=lambda entry: entry[0])
    return [(picture, lungs) for _, picture, lungs in found[: max(1, len(found) * 3 // 4)]]  # type: ignore[misc]


def train_survey(run: Run, data: DataFolder, backbone: str, steps: int) -> SurveyNet:
    """Learn from the drawn outlines, then again with the network's own outlines of more films."""
    anatomy = data.to_fit("anatomy")
    masks = (_square(record.mask().astype(np.uint8) * 255) > 127 for record in anatomy)
    drawn = list(zip(_load(anatomy), map(_two_lungs, masks), strict=True))
    gate = data.to_fit("gate-train")
    laterals = _load([r for r in gate if r.view == "lateral"])
    others = _load([r for r in gate if r.view == "not-chest"])
    other_sites = _load([r for r in gate if r.frontal])
    train = data.to_fit("train")
    chests = _load(train[:: max(1, len(train) // 2000)])
    guessed: list[Outlined] = []
    torch.manual_seed(run.seed)
    net = SurveyNet(pretrained(backbone, drop_path=0.05)).to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def choose(random: Generator) -> tuple[Pixels, Floats | None, int]:
        roll, index = random.random(), int(random.integers(2**31))
        if roll < 0.07 and laterals:
            return laterals[index % len(laterals)], None, _LATERAL
        if roll < 0.19 and others:
            return others[index % len(others)], None, _OTHER
        if roll < 0.25:
            return _invent(random, chests[index % len(chests)]), None, _OTHER
        if roll < 0.42:
            pool = other_sites if roll < 0.31 and other_sites else chests
            return pool[index % len(pool)], None, _FRONTAL
        outlined = guessed if guessed and roll < 0.82 else drawn
        picture, lungs = outlined[index % len(outlined)]
        return picture, lungs.astype(np.float32), _FRONTAL

    def draw(random: Generator, _: float) -> list[Tensor]:
        batch = zip(*(_example(random, *choose(random)) for _ in range(_BATCH)), strict=True)
        return [torch.from_numpy(np.stack(part)) for part in batch]

    def loss(batch: list[Tensor]) -> Tensor:
        pictures, outlines, answers = (part.to(run.device) for part in batch)
        lungs, *guesses = net(pictures[:, None])
        errors = F.binary_cross_entropy_with_logits(lungs, outlines.nan_to_num(), reduction="none")
        total = 8 * (errors * outlines.isfinite()).mean()
        for guess, answer in zip(guesses, answers.T, strict=True):
            total = (
                total + 0.4 * F.cross_entropy(guess, answer, reduction="sum", label_smoothing=0.01) / _BATCH
            )
        return total

    def rate(name: str) -> float:
        return 4e-4 if name.startswith("backbone") else 2e-3

    fit(run, "outlines", net, draw, loss, max(1, steps * 2 // 5), rate)
    guessed += _outline(net, chests + other_sites)
    fit(run, "survey", net, draw, loss, max(1, steps * 3 // 5), rate)
    return net

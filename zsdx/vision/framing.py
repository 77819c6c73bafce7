"""Cutting a film down to what a network looks at, and putting maps back on the film."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Pixels = NDArray[np.uint8]
Floats = NDArray[np.float32]

# A row whose grey levels span no more than this is a border, allowing for JPEG noise.
_FLAT = 6
# The window's side over the lungs' longer side: room for the pleura and the hidden lung bases.
_MARGIN = 1.26
_OUTLINE_SIDE = 64


@dataclass(frozen=True)
class Window:
    """A square on a picture, in pixels. It may reach past the edges."""

    left: float
    top: float
    side: float

    def moved(self, right: float, down: float) -> "Window":
        return Window(self.left + right, self.top + down, self.side)


def trim(pixels: Pixels) -> tuple[Pixels, int, int]:
    """The picture inside any flat borders, and its left and top offsets."""
    left = top = 0
    while True:
        rows = np.flatnonzero(np.ptp(pixels, axis=1) > _FLAT)
        columns = np.flatnonzero(np.ptp(pixels, axis=0) > _FLAT)
        if min(len(rows), len(columns)) < 16:
            return pixels, left, top
        inner = pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        if inner.shape == pixels.shape:
            return pixels, left, top
        pixels, left, top = inner, left + int(columns[0]), top + int(rows[0])


def whole(pixels: Pixels) -> Window:
    """The smallest centred window that holds the whole picture."""
    height, width = pixels.shape
    side = max(height, width)
    return Window((width - side) / 2, (height - side) / 2, side)


def extent(profile: Floats, tail: float = 0.01) -> tuple[float, float]:
    """Where a profile's mass starts and ends, as fractions of its length.

    Quantiles move smoothly with the pixels and ignore specks, where a threshold does neither.
    """
    mass = np.concatenate([[0.0], np.cumsum(profile + 1e-6)])
    start, end = np.interp([tail, 1 - tail], mass / mass[-1], np.linspace(0, 1, len(mass)))
    return float(start), float(end)


def around_lungs(lungs: Floats, window: Window) -> Window:
    """The window that frames the lungs, whose two outlines span `window`."""
    # Each lung counts equally, so that a mostly opaque one is not cropped away.
    both = (lungs / (lungs.sum(axis=(1, 2), keepdims=True) + 0.01 * lungs[0].size)).sum(axis=0)
    (left, right), (top, bottom) = extent(both.sum(axis=0)), extent(both.sum(axis=1))
    side = max(right - left, bottom - top) * _MARGIN
    x, y = (left + right) / 2, (top + bottom) / 2 + 0.01 * side
    return Window(
        window.left + (x - side / 2) * window.side,
        window.top + (y - side / 2) * window.side,
        side * window.side,
    )


def cut(pixels: Pixels, window: Window, size: int, gap: float = 2.0) -> Pixels:
    """The window's content at `size` pixels a side, black beyond the picture.

    Whole blocks of pixels are averaged first, which is quick, while `gap` times that size is left.
    """
    left, top = int(np.floor(window.left)), int(np.floor(window.top))
    span = int(np.ceil(window.side)) + 1
    x, y = window.left - left, window.top - top
    square = Image.fromarray(pixels).crop((left, top, left + span, top + span))
    box = (x, y, x + window.side, y + window.side)
    return np.asarray(square.resize((size, size), Image.Resampling.BICUBIC, box, reducing_gap=gap))


def middle(pixels: Pixels) -> Pixels:
    """The part that greys are judged by, clear of edges and most lettering."""
    height, width = pixels.shape
    return pixels[height // 7 : height - height // 7, width // 7 : width - width // 7]


def equalise(square: Pixels) -> Floats:
    """Grey levels as ranks within the middle of the picture, with mean 0 and variance 1 there.

    Ranks are the same under any window, gamma or lookup table that keeps the order of levels.
    """
    counts = np.bincount(middle(square).ravel(), minlength=256)
    ranks = (np.cumsum(counts) - counts / 2) / counts.sum()
    return ((ranks - 0.5) * 12**0.5).astype(np.float32)[square]


def standardise(square: Pixels) -> Floats:
    """Grey levels as they are, with mean 0 and variance 1 within the middle of the picture."""
    levels = middle(square).astype(np.float32)
    return np.clip((square - levels.mean()) / (levels.std() + 1e-3), -3, 3)


NORMALISATIONS = {"ranks": equalise, "levels": standardise}


def resample(values: Floats, source: Window, target: Window, shape: tuple[int, int]) -> Floats:
    """A map that spans `source`, on a grid whose longer side spans `target`; 0 outside it."""
    scale = len(values) / source.side
    step = target.side / max(shape) * scale
    x, y = (target.left - source.left) * scale, (target.top - source.top) * scale
    moved = Image.fromarray(values).transform(
        shape[::-1], Image.Transform.AFFINE, (step, 0, x, 0, step, y), Image.Resampling.BILINEAR
    )
    return np.asarray(moved)


def pooled(maps: Floats, source: Window, frame: Window, cells: int) -> Floats:
    """The means of maps that span `source`, on a grid over as much of `frame` as they reach."""

    def shares(start: float) -> Floats:
        edges = np.linspace(0, source.side, maps.shape[-1] + 1)
        cuts = np.linspace(max(start, 0), min(start + frame.side, source.side), cells + 1)
        lengths = np.diff(np.clip(edges, cuts[:-1, None], cuts[1:, None]))
        return (lengths / lengths.sum(axis=1, keepdims=True)).astype(np.float32)

    return shares(frame.top - source.top) @ maps @ shares(frame.left - source.left).T


def outlines_in(lungs: Floats, source: Window, frame: Window) -> Floats:
    """Both lungs' outlines, which span `source`, over `frame`."""
    return np.stack([resample(lung, source, frame, (_OUTLINE_SIDE,) * 2) for lung in lungs])

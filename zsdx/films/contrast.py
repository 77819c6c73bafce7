"""Levels of unknown range as 8-bit greys."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray


def sample(values: np.ndarray) -> np.ndarray:
    """Enough of a picture's pixels to judge its range by."""
    step = max(1, max(values.shape) // 320)
    return np.ascontiguousarray(values[::step, ::step])


def centre(values: np.ndarray) -> np.ndarray:
    """The middle half of each side, which on a chest film is clear of borders and lettering."""
    rows, columns = (side // 4 for side in values.shape)
    return values[rows : len(values) - rows, columns : values.shape[1] - columns]


@dataclass(frozen=True)
class Histogram:
    """Finite levels in rising order, and how many pixels have each. It spares sorting the pixels."""

    levels: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> "Histogram":
        if values.dtype.kind == "f" or values.itemsize > 2:
            levels, counts = np.unique(values[np.isfinite(values)], return_counts=True)
            return cls(levels.astype(float), counts)
        least = int(values.min(initial=0))
        counts = np.bincount(np.subtract(values.ravel(), least, dtype=np.intp))
        used = np.flatnonzero(counts > 0)
        return cls(used + float(least), counts[used])

    def through(self, step: Callable[[np.ndarray], np.ndarray]) -> "Histogram":
        levels = step(self.levels)
        order = levels.argsort(kind="stable")
        return Histogram(levels[order], self.counts[order])

    def quantiles(self, shares: ArrayLike) -> np.ndarray:
        ends = self.counts.cumsum()
        ranks = np.multiply(shares, ends[-1] - 1)
        below, above = (
            self.levels[ends.searchsorted(at, "right")] for at in (np.floor(ranks), np.ceil(ranks))
        )
        return below + (above - below) * (ranks % 1)


def to_bytes(levels: np.ndarray, typical: Histogram | None = None) -> NDArray[np.uint8]:
    """As 0 to 255, spread over the range of the `typical` levels, or else over their own.

    The two extreme levels do not count: they are usually labels, borders or dead pixels.
    """
    typical = typical or Histogram.of(sample(levels))
    if not typical.levels.size:
        return np.zeros(levels.shape, np.uint8)
    is_inner = (typical.levels > typical.levels[0]) & (typical.levels < typical.levels[-1])
    inner = Histogram(typical.levels[is_inner], typical.counts[is_inner]) if is_inner.any() else typical
    low, high = inner.quantiles([0.0002, 0.9998]).astype(np.float32)
    scaled = (levels.astype(np.float32) - low) * (255 / (high - low or 1)) + 0.5
    return np.clip(np.nan_to_num(scaled, copy=False), 0, 255).astype(np.uint8)

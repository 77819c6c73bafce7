"""What the lung outlines say: where each patch lies, and how inflated the lungs are."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from zsdx.vision.framing import Floats, extent


@dataclass(frozen=True)
class Anatomy:
    """Fields over the patch grid of a framed film."""

    chest: Floats
    """Near 1 over the lungs, the pleura and what lies between and just below them."""
    lung: Floats
    """Near 1 over aerated lung."""
    height: Floats
    """0 at the apices, 1 at the bases."""
    across: Floats
    """-1 at the patient's right chest wall, 0 at the midline, 1 at the left wall."""


def locate(lungs: Floats, grid: int) -> Anatomy:
    """Anatomy on a `grid` by `grid` lattice, from the outlines of the right and left lung."""
    both = lungs.max(axis=0)
    size = len(both)
    centres = (np.arange(grid, dtype=np.float32) + 0.5) / grid
    top, bottom = extent(both.sum(axis=1), 0.005)
    right_wall, left_wall = extent(lungs[0].sum(axis=0))[0], extent(lungs[1].sum(axis=0))[1]
    middle, half = (right_wall + left_wall) / 2, max(left_wall - right_wall, 0.1) / 2
    height = np.repeat(((centres - top) / max(bottom - top, 0.1))[:, None], grid, axis=1)
    # The chest narrows towards the apices, so "peripheral" lies nearer the midline there.
    wall = half * (0.55 + 0.45 * np.sqrt(np.clip(height / 0.6, 0, 1)))
    across = (centres[None, :] - middle) / wall
    chest = _ramp(1.45 - np.abs(across), 0.25) * _ramp(height + 0.16, 0.1) * _ramp(1.3 - height, 0.15)
    lung = ndimage.zoom(
        ndimage.uniform_filter(both, max(size // grid, 1)),
        grid / size,
        order=1,
        grid_mode=True,
        mode="nearest",
    )
    return Anatomy(*(field.astype(np.float32) for field in (chest, lung, height, across)))


def _ramp(values: np.ndarray, width: float) -> np.ndarray:
    return np.clip(values / width, 0, 1)


def inflation(lungs: Floats) -> float:
    """Log of the lungs' height times their area, both in units of the chest's width."""
    both = lungs.max(axis=0)
    left, right = extent(both.sum(axis=0))
    height = np.mean([np.ptp(extent(lung.sum(axis=1))) for lung in lungs])
    return float(np.log(height * (both.mean() + 1e-4) / (right - left) ** 3))

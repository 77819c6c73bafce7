"""Has a picture too few shades of grey? Its bands would hide faint signs and pass for edges."""

import numpy as np
from scipy import special

from zsdx.vision.framing import Pixels, middle

_LEAST_SHADES = 30
# From this side up, several pixels are averaged for each one that is read, which evens out dithering.
_FINE = 700
# In a band, at least this share of pixels equal their neighbour.
_PLATEAU = 0.7


def is_banded(pixels: Pixels) -> bool:
    rows = middle(pixels)[::4]
    # By entropy, so that lettering adds few shades. Pure black and white are usually masks.
    counts = np.bincount(rows.ravel(), minlength=256)[1:-1]
    if np.exp(special.entr(counts / max(counts.sum(), 1)).sum()) >= _LEAST_SHADES:
        return False
    return min(pixels.shape) < _FINE or bool(np.mean(rows[:, 1:] == rows[:, :-1]) >= _PLATEAU)

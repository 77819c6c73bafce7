"""Has a picture too few shades of grey? Its bands would hide faint signs and pass for edges."""

import numpy as np
from scipy import special

from zsdx.vision.framing import Pixels

_LEAST_SHADES = 30
# From this side up, several pixels are averaged for each one that is read, which undoes dithering.
_FINE = 700
# In a band, at least this share of pixels equal their neighbour.
_PLATEAU = 0.7


def is_banded(pixels: Pixels) -> bool:
    height, width = pixels.shape
    middle = pixels[height // 7 : height - height // 7 : 4, width // 7 : width - width // 7]
    # By entropy, so that lettering adds few shades. Pure black and white are usually masks.
    counts = np.bincount(middle.ravel(), minlength=256)[1:-1]
    if np.exp(special.entr(counts / max(counts.sum(), 1)).sum()) >= _LEAST_SHADES:
        return False
    return min(height, width) < _FINE or bool(np.mean(middle[:, 1:] == middle[:, :-1]) >= _PLATEAU)

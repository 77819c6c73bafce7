"""Which bits of each stored word are the pixel's value."""

from dataclasses import dataclass

import numpy as np
from pydicom import uid

from zsdx.films.contrast import centre, sample
from zsdx.films.decoding import Decoded
from zsdx.films.header import Header
from zsdx.notices import Notice, NoticeKind

# A film has next to no sheer steps. Values that wrap around make one along a whole contour.
_MOST_STEPS = 0.003
_LOSSY = (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit, uid.JPEGLSNearLossless, uid.JPEG2000, uid.HTJ2K)
_MISFIT = Notice(
    NoticeKind.HEADER,
    "The DICOM header's stored bits or sign do not fit the pixels, so they were taken from the pixels.",
)


@dataclass(frozen=True)
class BitLayout:
    bits: int
    is_signed: bool
    shift: int = 0
    """How many unused bits lie below the value."""

    def values(self, words: np.ndarray) -> np.ndarray:
        if words.dtype.kind == "f":
            return words
        unused = 8 * words.itemsize - self.bits
        at_top = words << (unused - self.shift)
        return at_top.view(f"{'i' if self.is_signed else 'u'}{words.itemsize}") >> unused


def _stated(header: Header, decoded: Decoded, middle: np.ndarray) -> BitLayout:
    bits, is_signed = header.integer("BitsStored"), header.integer("PixelRepresentation") == 1
    # Lossy compression may overshoot the stored bits, and masking would turn its white into black.
    may_overshoot = not is_signed and header.uid("TransferSyntaxUID") in _LOSSY
    if not 1 < bits <= decoded.precision or may_overshoot:
        return BitLayout(decoded.precision, is_signed)
    shift = header.integer("HighBit") + 1 - bits
    if 0 < shift <= decoded.precision - bits:
        # Careless writers give the word's top bit, though the values lie at its bottom.
        whole = BitLayout(decoded.precision, is_signed).values(middle).astype(float)
        return BitLayout(bits, is_signed, shift if np.abs(whole).max() >= 2**bits else 0)
    return BitLayout(bits, is_signed)


def _share_of_steps(layout: BitLayout, middle: np.ndarray) -> float:
    values = layout.values(middle).astype(float)
    spread = values.std()
    return float(np.mean(np.abs(np.diff(values)) > 2 * spread)) if spread else 1.0


def bit_layout(header: Header, decoded: Decoded) -> tuple[BitLayout, list[Notice]]:
    """The header's, unless it makes the values wrap around and another does not."""
    middle = centre(sample(decoded.words))[::2]
    stated = _stated(header, decoded, middle)
    if (steps := _share_of_steps(stated, middle)) > _MOST_STEPS:
        others = [
            BitLayout(bits, is_signed)
            for bits in (stated.bits, decoded.precision)
            for is_signed in (stated.is_signed, not stated.is_signed)
        ]
        best = min(others, key=lambda layout: _share_of_steps(layout, middle))
        if _share_of_steps(best, middle) < steps / 4:
            return best, [_MISFIT]
    return stated, []

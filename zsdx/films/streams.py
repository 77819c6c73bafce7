"""JPEG, JPEG-LS and JPEG 2000 streams, which are told apart by their content.

They are decoded with imagecodecs. pydicom's own decoders are under the GPL, abort the process on a
broken file, or hold up every other thread.
"""

import struct
from dataclasses import dataclass

import imagecodecs
import numpy as np

from zsdx.parallel import THREADS

_JPEG_START, _JPEG_END, _JPEG_LS_FRAME = b"\xff\xd8\xff", b"\xff\xd9", 0xF7
_FRAME_MARKERS = {*range(0xC0, 0xD0), _JPEG_LS_FRAME} - {0xC4, 0xC8, 0xCC}
_JPEG_2000_START, _JP2_START = b"\xff\x4f\xff\x51", b"\0\0\0\x0cjP"


def starts_picture(fragment: bytes) -> bool:
    return fragment.startswith((_JPEG_START, _JPEG_2000_START, _JP2_START))


@dataclass(frozen=True)
class Stream:
    """A compressed picture, and what its own header says. A decoder goes by that alone."""

    data: bytes
    rows: int
    columns: int
    channels: int
    precision: int
    is_signed: bool = False
    frame_marker: int | None = None
    """Which of JPEG's processes made it. None for JPEG 2000."""

    @classmethod
    def of(cls, data: bytes) -> "Stream":
        """Raises an error if it is damaged or cut short."""
        if not data.startswith(_JPEG_START):
            start = data.index(_JPEG_2000_START) + 8
            right, bottom, left, top, channels, depth = struct.unpack_from(">4I16xHB", data, start)
            return cls(data, bottom - top, right - left, channels, depth % 128 + 1, depth >= 128)
        at = 2
        while (marker := data[at + 1]) not in _FRAME_MARKERS:
            at += 1 if data[at] != 0xFF or marker == 0xFF else 2 + int.from_bytes(data[at + 2 : at + 4])
        if data.rfind(_JPEG_END) < at:  # libjpeg would fill the rest with grey
            raise ValueError("The JPEG stream has no end marker.")
        precision, rows, columns, channels = struct.unpack_from(">BHHB", data, at + 4)
        return cls(data, rows, columns, channels, precision, frame_marker=marker)

    @property
    def is_jpeg_2000(self) -> bool:
        return self.frame_marker is None

    def decode(self) -> np.ndarray:
        """Rows, columns and any channels, which may be RGB or YCbCr."""
        if self.is_jpeg_2000:
            return imagecodecs.jpeg2k_decode(self.data, planar=False, numthreads=THREADS)
        if self.frame_marker == _JPEG_LS_FRAME:
            return imagecodecs.jpegls_decode(self.data)
        # Naming one colour space twice stops libjpeg from guessing it, which it does badly for DICOM.
        space = "RGB" if self.channels == 3 else None
        return imagecodecs.jpeg8_decode(self.data, colorspace=space, outcolorspace=space)

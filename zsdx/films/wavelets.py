"""JPEG 2000 at half its size or less, which takes a quarter of the time or less."""

import io
import os

import numpy as np
from PIL import Image
from pydicom import uid

from zsdx.films.contrast import sample
from zsdx.films.film import HALVED_SIDE
from zsdx.films.header import Header
from zsdx.films.streams import Stream
from zsdx.parallel import THREADS

# No other thread runs while Pillow decodes, so OpenJPEG has to use the cores itself.
os.environ.setdefault("OPJ_NUM_THREADS", str(THREADS))


def reduced(header: Header, stream: Stream) -> np.ndarray | None:
    """A large grey film's stored values at a lower resolution, or None if it must be decoded whole."""
    halvings = min(int(np.log2(max(stream.rows, stream.columns) / HALVED_SIDE)), 2)
    if (
        halvings < 1
        or not stream.is_jpeg_2000
        or header.uid("TransferSyntaxUID") not in (uid.JPEG2000, uid.JPEG2000Lossless)
        or stream.channels > 1
        or stream.is_signed
        or stream.precision != header.integer("BitsStored")
        or not header.term("PhotometricInterpretation").startswith("MONOCHROME")
        or header.integer("PixelRepresentation")
        or header.integer("PixelPaddingValue")  # blurred, it would no longer be known
    ):
        return None
    try:
        with Image.open(io.BytesIO(stream.data), formats=["JPEG2000"]) as image:
            image.reduce = halvings  # type: ignore[method-assign, assignment]
            image.load()
            values = np.asarray(image)
    except OSError:  # it has too few wavelet levels, or is damaged
        return None
    values = values >> (8 * values.itemsize - stream.precision)  # Pillow fills the whole word
    # Lettering far outside the film's range blurs into levels that would pass for the film's own.
    least, low, high, most = np.percentile(sample(values), [0.01, 10, 90, 99.99])
    return values if most - least < 3.5 * (high - low) else None

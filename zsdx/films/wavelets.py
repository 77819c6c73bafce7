"""JPEG 2000 at half its size or less, which takes a quarter of the time or less."""

import io
import os

import numpy as np
from PIL import Image
from pydicom import Dataset, uid
from pydicom.encaps import generate_frames
from pydicom.pixels.utils import get_j2k_parameters

from zsdx.films.film import HALVED_SIDE, sample
from zsdx.parallel import THREADS

# No other thread runs while Pillow decodes, so OpenJPEG has to use the cores itself.
os.environ.setdefault("OPJ_NUM_THREADS", str(THREADS))


def reduced(dataset: Dataset) -> np.ndarray | None:
    """A large grey film's stored values at a lower resolution, or None if it must be decoded whole."""
    halvings = min(int(np.log2(max(dataset.Rows, dataset.Columns) / HALVED_SIDE)), 2)
    if (
        halvings < 1
        or dataset.file_meta.TransferSyntaxUID not in (uid.JPEG2000, uid.JPEG2000Lossless)
        or not dataset.PhotometricInterpretation.startswith("MONOCHROME")
        or dataset.get("PixelRepresentation")
        or dataset.get("PixelPaddingValue")  # blurred, it would no longer be known
    ):
        return None
    stream = next(generate_frames(dataset.PixelData, number_of_frames=1))
    stated = get_j2k_parameters(stream)
    if stated.get("is_signed", True) or stated["precision"] != dataset.BitsStored:
        return None
    try:
        with Image.open(io.BytesIO(stream), formats=["JPEG2000"]) as image:
            image.reduce = halvings  # type: ignore[method-assign, assignment]
            image.load()
            values = np.asarray(image)
    except OSError:  # it has too few wavelet levels, or is damaged
        return None
    values = values >> (8 * values.itemsize - dataset.BitsStored)  # Pillow fills the whole word
    # Lettering far outside the film's range blurs into levels that would pass for the film's own.
    least, low, high, most = np.percentile(sample(values), [0.01, 10, 90, 99.99])
    return values if most - least < 3.5 * (high - low) else None

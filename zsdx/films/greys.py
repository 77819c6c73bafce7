"""DICOM's grey pipeline: padding, modality LUT, one VOI step, and one inversion."""

import cv2
import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset

from zsdx.films.film import sample, to_bytes


def first_number(dataset: Dataset, keyword: str) -> float | None:
    """An attribute's first value, or None if it is missing or empty."""
    value = dataset.get(keyword)
    return None if value in (None, "") else float(np.ravel(value)[0])


def _look_up(dataset: Dataset, table: Dataset, values: np.ndarray) -> np.ndarray:
    count, first, _ = table.LUTDescriptor
    count = count % 2**16 or 2**16
    data = table.LUTData
    if isinstance(data, bytes):
        order = "<" if dataset.file_meta.TransferSyntaxUID.is_little_endian else ">"
        data = np.frombuffer(data, "u1" if len(data) < 2 * count else f"{order}u2")
    if first >= 2**15 and (dataset.get("PixelRepresentation") or values.min() < 0):
        first -= 2**16  # signed, but stored as unsigned
    return np.asarray(data, float)[np.clip(np.rint(values) - first, 0, count - 1).astype(int)]


def _modality(dataset: Dataset, values: np.ndarray) -> np.ndarray:
    if tables := dataset.get("ModalityLUTSequence"):
        return _look_up(dataset, tables[0], values)
    return values * (first_number(dataset, "RescaleSlope") or 1) + (
        first_number(dataset, "RescaleIntercept") or 0
    )


def _of_interest(dataset: Dataset, values: np.ndarray) -> np.ndarray:
    if tables := dataset.get("VOILUTSequence"):
        return _look_up(dataset, tables[0], values)
    centre, width = first_number(dataset, "WindowCenter"), first_number(dataset, "WindowWidth")
    if centre is None or width is None or width <= 0:
        return values
    if dataset.get("VOILUTFunction") == "SIGMOID":
        return np.tanh(2 * (values - centre) / width)
    return np.clip(values, centre - width / 2, centre + width / 2)


def _is_padding(dataset: Dataset, values: np.ndarray) -> NDArray[np.bool_]:
    ends = [first_number(dataset, keyword) for keyword in ("PixelPaddingValue", "PixelPaddingRangeLimit")]
    given = [end for end in ends if end is not None]
    if dataset.get("PixelRepresentation"):
        given = [end - 2**16 if end >= 2**15 else end for end in given]
    return (values >= min(given, default=np.inf)) & (values <= max(given, default=-np.inf))


def displayed(dataset: Dataset, stored: np.ndarray) -> NDArray[np.uint8]:
    """Stored values as a viewer shows them, with padding black."""
    inverted = (
        dataset.PhotometricInterpretation == "MONOCHROME1" or dataset.get("PresentationLUTShape") == "INVERSE"
    )

    # pydicom clears the unused bits of compressed pixels, by the stream's own depth.
    plain = not dataset.file_meta.TransferSyntaxUID.is_compressed
    unused = max(dataset.BitsAllocated - dataset.BitsStored, 0) if plain else 0

    def levels(values: np.ndarray) -> np.ndarray:
        values = values << unused >> unused
        shown = _of_interest(dataset, _modality(dataset, values.astype(float))) * (-1 if inverted else 1)
        return np.where(_is_padding(dataset, values), np.nan, shown)

    typical = levels(sample(stored))
    if stored.itemsize > 2:
        return np.vstack([to_bytes(levels(rows), typical) for rows in np.array_split(stored, 16)])
    # Each possible value goes through the pipeline once, rather than each of millions of pixels.
    unsigned = np.dtype(f"u{stored.itemsize}")
    codes, table = stored.view(unsigned), np.zeros(256**stored.itemsize, np.uint8)
    possible = np.arange(int(codes.max()) + 1, dtype=unsigned).view(stored.dtype)
    table[: len(possible)] = to_bytes(levels(possible), typical)
    return cv2.LUT(codes, table)

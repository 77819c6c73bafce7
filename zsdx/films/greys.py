"""DICOM's grey pipeline: padding, modality LUT, one VOI step, and one inversion.

Headers outlive the pixels that they were written for, so each step is tried on the film first.
One that would wipe out its detail is passed over for the next that the header offers.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from zsdx.films.bits import BitLayout
from zsdx.films.film import centre, sample, to_bytes
from zsdx.films.header import Header
from zsdx.films.kind import is_for_processing
from zsdx.films.lookup import LookupTable

Step = Callable[[np.ndarray], np.ndarray]
Mask = NDArray[np.bool_]

_QUANTILES = 25
_LEAST_KEPT = 0.7


def _distinct(levels: np.ndarray) -> int:
    """How many of these ordered levels an 8-bit screen shows as a step onward from the last."""
    steps = np.diff(np.rint(255 * (levels - levels.min()) / (np.ptp(levels) or 1)))
    return int(max((steps > 0).sum(), (steps < 0).sum()))


def _first_fit(steps: Iterable[Step], quantiles: np.ndarray) -> Step:
    """The first step that keeps the film's levels apart and in order, or else one that does nothing."""
    fitting = (step for step in steps if _distinct(step(quantiles)) >= _LEAST_KEPT * _distinct(quantiles))
    return next(fitting, np.asarray)


def _tables(header: Header, keyword: str, is_signed: bool) -> Iterator[Step]:
    for item in header.items(keyword):
        if table := LookupTable.read(item, "LUTDescriptor", "LUTData", is_signed):
            yield table


def _modality_steps(header: Header, is_signed: bool) -> Iterator[Step]:
    yield from _tables(header, "ModalityLUTSequence", is_signed)
    slope, intercept = header.number("RescaleSlope") or 1, header.number("RescaleIntercept") or 0
    if 1e-9 < abs(slope) < 1e9 and abs(intercept / slope) < 1e6:  # beyond these, rounding loses the picture
        yield lambda values: values * slope + intercept


def _sigmoid(middle: float, width: float, values: np.ndarray) -> np.ndarray:
    return np.tanh(2 * (values - middle) / width)


def _is_beside(low: float, high: float, quantiles: np.ndarray, typical: np.ndarray) -> bool:
    """Whether a window cuts into the chest at one end while much of its other end is empty."""
    spare = (high - low) / 5
    return bool(
        (low > quantiles.min() and high - spare > typical.max())
        or (high < quantiles.max() and low + spare < typical.min())
    )


def _voi_steps(header: Header, is_signed: bool, quantiles: np.ndarray, typical: np.ndarray) -> Iterator[Step]:
    yield from _tables(header, "VOILUTSequence", is_signed or typical.min() < 0)
    if is_for_processing(header) and header.term("PixelIntensityRelationship") == "LIN":
        yield lambda dose: np.log(np.maximum(dose, 1))  # a film shows attenuation
    for middle, width in zip(header.numbers("WindowCenter"), header.numbers("WindowWidth"), strict=False):
        low, high = middle - width / 2, middle + width / 2
        if width > 0 and header.term("VOILUTFunction") == "SIGMOID":
            yield partial(_sigmoid, middle, width)
        elif width > 0 and not _is_beside(low, high, quantiles, typical):
            yield partial(np.clip, a_min=low, a_max=high)


def _surrounds_picture(padding: Mask) -> bool:
    """True padding reaches in from the edges. A value that the film itself uses lies in islands."""
    _, regions = cv2.connectedComponents(np.pad(padding, 1, constant_values=True).astype(np.uint8))
    islands = padding & (regions[1:-1, 1:-1] != regions[0, 0])
    return bool(islands.sum() <= padding.sum() / 10 and centre(padding).mean() < 0.5)


def _padding(header: Header, is_signed: bool, values: np.ndarray) -> Callable[[np.ndarray], Mask]:
    """The test for a padding value, given a sample of the picture."""
    ends = [*header.numbers("PixelPaddingValue")[:1]]
    ends += header.numbers("PixelPaddingRangeLimit")[: len(ends)]
    # Writers confuse signed and unsigned 16-bit attributes.
    least = -(2**15) if is_signed else 0
    ends = [(end - least) % 2**16 + least for end in ends]

    def is_padding(values: np.ndarray) -> Mask:
        return (values >= min(ends)) & (values <= max(ends))

    return (
        is_padding if ends and _surrounds_picture(is_padding(values)) else partial(np.zeros_like, dtype=bool)
    )


def displayed(header: Header, words: np.ndarray, layout: BitLayout, shown: Mask | None) -> NDArray[np.uint8]:
    """Stored words as a viewer shows them, with padding black. Only those `shown` set the contrast."""
    values = layout.values(sample(words))
    is_padding = _padding(header, layout.is_signed, values)
    counted = np.isfinite(values) & ~is_padding(values) & (True if shown is None else sample(shown))
    if not counted.any():
        return np.zeros(words.shape, np.uint8)
    # The steps are tried on a few quantiles of the chest, and the contrast is set by the extremes of all.
    typical, chest = np.sort(values[counted]).astype(float), np.sort(centre(values)[centre(counted)])
    ordered = chest if chest.size else typical
    quantiles = ordered[((np.arange(_QUANTILES) + 0.5) * len(ordered) / _QUANTILES).astype(int)].astype(float)

    modality = _first_fit(_modality_steps(header, layout.is_signed), quantiles)
    typical, quantiles = modality(typical), modality(quantiles)
    voi = _first_fit(_voi_steps(header, layout.is_signed, quantiles, typical), quantiles)
    is_inverted = (
        header.term("PhotometricInterpretation") == "MONOCHROME1"
        or header.term("PresentationLUTShape") == "INVERSE"
    )
    sign = -1 if is_inverted else 1
    typical = sign * voi(typical)

    def greys(some: np.ndarray) -> NDArray[np.uint8]:
        values = layout.values(some).astype(float)
        return to_bytes(np.where(is_padding(values), np.nan, sign * voi(modality(values))), typical)

    if words.itemsize > 2:
        return np.vstack([greys(rows) for rows in np.array_split(words, 16)])
    # Each possible word goes through the pipeline once, rather than each of millions of pixels.
    codes, table = words.view(f"u{words.itemsize}"), np.zeros(256**words.itemsize, np.uint8)
    possible = np.arange(int(codes.max()) + 1, dtype=codes.dtype)
    table[: len(possible)] = greys(possible)
    return cv2.LUT(codes, table)

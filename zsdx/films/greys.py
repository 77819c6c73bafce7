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
from zsdx.films.contrast import Histogram, centre, sample, to_bytes
from zsdx.films.header import Header
from zsdx.films.kind import is_for_processing
from zsdx.films.lookup import LookupTable
from zsdx.notices import Notice, NoticeKind

Step = Callable[[np.ndarray], np.ndarray]
Mask = NDArray[np.bool_]

_QUANTILES = np.linspace(0.02, 0.98, 25)
_LEAST_KEPT = 0.7
_FLAT_GAIN, _MOST_FLATTENED = 0.2, 0.15
_SATURATED = Notice(
    NoticeKind.HEADER,
    "The DICOM header's window or LUT leaves much of the chest plain white or black, where signs cannot be "
    "seen. Export the film with a wider window.",
)


def _distinct(levels: np.ndarray) -> int:
    """How many of these ordered levels an 8-bit screen shows as a step onward from the last."""
    steps = np.diff(np.rint(255 * (levels - levels.min()) / (np.ptp(levels) or 1)))
    return int(max((steps > 0).sum(), (steps < 0).sum()))


def _turns_back(levels: np.ndarray) -> bool:
    """Whether these ordered levels both rise and fall far, as under a LUT whose tail is zeros."""
    inner = levels[1:-1] if len(levels) > 2 else levels  # the extremes are usually labels or borders
    fall, rise = np.maximum.accumulate(inner) - inner, inner - np.minimum.accumulate(inner)
    return bool(min(fall.max(), rise.max()) > np.ptp(inner) / 4)


def _saturates(step: Step, quantiles: np.ndarray) -> bool:
    """Whether it leaves much of the chest with a small part of the contrast that it gives the whole."""
    after = step(quantiles)
    is_flat = np.abs(np.diff(after)) * np.ptp(quantiles) < _FLAT_GAIN * np.abs(np.diff(quantiles)) * np.ptp(
        after
    )
    return bool(is_flat.mean() > _MOST_FLATTENED)


def _first_fit(steps: Iterable[Step], quantiles: np.ndarray, levels: np.ndarray) -> Step:
    """The first step that keeps the film's levels apart and in order, or else one that does nothing."""
    least = _LEAST_KEPT * _distinct(quantiles)
    fitting = (
        step for step in steps if _distinct(step(quantiles)) >= least and not _turns_back(step(levels))
    )
    return next(fitting, np.asarray)


def _tables(header: Header, keyword: str, is_signed: bool) -> Iterator[LookupTable]:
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


def _voi_ranges(header: Header, is_signed: bool) -> Iterator[tuple[float, float, Step]]:
    """Each VOI step that the header offers, after the lowest and the highest value that it is meant for."""
    for table in _tables(header, "VOILUTSequence", is_signed):
        yield table.first, table.first + len(table.entries), table
    if is_for_processing(header) and header.term("PixelIntensityRelationship") == "LIN":
        yield -np.inf, np.inf, lambda dose: np.log(np.maximum(dose, 1))  # a film shows attenuation
    is_sigmoid = header.term("VOILUTFunction") == "SIGMOID"
    for middle, width in zip(header.numbers("WindowCenter"), header.numbers("WindowWidth"), strict=False):
        if width > 0:
            low, high = middle - width / 2, middle + width / 2
            clipped = partial(np.clip, a_min=low, a_max=high)
            yield low, high, partial(_sigmoid, middle, width) if is_sigmoid else clipped


def _voi_steps(header: Header, is_signed: bool, quantiles: np.ndarray, levels: np.ndarray) -> Iterator[Step]:
    """All but those that cut into the chest at one end while their other end is unused.

    Much of that end must be empty, unless the cut is deep.
    """
    for low, high, step in _voi_ranges(header, is_signed or levels.min() < 0):
        spare = 0 if _saturates(step, quantiles) else (high - low) / 5
        is_too_high = low > quantiles.min() and high - spare >= levels.max()
        is_too_low = high < quantiles.max() and low + spare <= levels.min()
        if not is_too_high and not is_too_low:
            yield step


def _surrounds_picture(values: np.ndarray, padding: Mask) -> bool:
    """True padding reaches in from the edges, and is flat if it comes near the middle.

    Values that the film itself uses lie in islands, or shade across the chest.
    """
    if not padding.any():
        return True
    _, regions = cv2.connectedComponents(np.pad(padding, 1, constant_values=True).astype(np.uint8))
    islands = padding & (regions[1:-1, 1:-1] != regions[0, 0])
    in_middle = centre(values)[centre(padding)]
    return bool(islands.sum() <= padding.sum() / 10 and not (in_middle.size and np.ptp(in_middle)))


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
        is_padding
        if ends and _surrounds_picture(values, is_padding(values))
        else partial(np.zeros_like, dtype=bool)
    )


def displayed(
    header: Header, words: np.ndarray, layout: BitLayout, shown: Mask | None
) -> tuple[NDArray[np.uint8], list[Notice]]:
    """Stored words as a viewer shows them, with padding black. Only those `shown` set the contrast."""
    values = layout.values(sample(words))
    is_padding = _padding(header, layout.is_signed, values)
    counted = ~is_padding(values) if shown is None else ~is_padding(values) & sample(shown)
    typical, chest = Histogram.of(values[counted]), Histogram.of(centre(values)[centre(counted)])
    if not typical.levels.size:
        return np.zeros(words.shape, np.uint8), []
    quantiles = (chest if chest.levels.size else typical).quantiles(_QUANTILES)

    modality = _first_fit(_modality_steps(header, layout.is_signed), quantiles, typical.levels)
    levels, quantiles = modality(typical.levels), modality(quantiles)
    voi = _first_fit(_voi_steps(header, layout.is_signed, quantiles, levels), quantiles, levels)
    notices = [_SATURATED] if _saturates(voi, quantiles) else []
    is_inverted = (
        header.term("PhotometricInterpretation") == "MONOCHROME1"
        or header.term("PresentationLUTShape") == "INVERSE"
    )

    def brightness(values: np.ndarray) -> np.ndarray:
        return -voi(modality(values)) if is_inverted else voi(modality(values))

    typical = typical.through(brightness)

    def greys(some: np.ndarray) -> NDArray[np.uint8]:
        values = layout.values(some).astype(float)
        return to_bytes(np.where(is_padding(values), np.nan, brightness(values)), typical)

    if words.itemsize > 2:
        return np.vstack([greys(rows) for rows in np.array_split(words, 16)]), notices
    # Each possible word goes through the pipeline once, rather than each of millions of pixels.
    codes, table = words.view(f"u{words.itemsize}"), np.zeros(256**words.itemsize, np.uint8)
    possible = np.arange(int(codes.max()) + 1, dtype=codes.dtype)
    table[: len(possible)] = greys(possible)
    return cv2.LUT(codes, table), notices

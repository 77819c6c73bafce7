"""DICOM's lookup tables: modality, VOI and palette."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from pydicom.pixels import apply_color_lut

from zsdx.films.header import Header


@dataclass(frozen=True)
class LookupTable:
    entries: np.ndarray
    first: int
    """The value that the first entry stands for."""

    @classmethod
    def read(cls, header: Header, descriptor: str, data: str, is_signed: bool) -> "LookupTable | None":
        """None if it is malformed."""
        numbers, entries = header.numbers(descriptor), header.words(data)
        if len(numbers) < 2 or len(entries) < 2:
            return None
        count, first = (int(number) % 2**16 for number in numbers[:2])
        count = count or 2**16
        if len(entries) == (count + 1) // 2:
            # Either half is missing, or each word holds two 8-bit entries. Only those make a smooth curve.
            halves = entries.astype("<u2").view("u1")[:count]
            if numbers[2:] == [8] or np.abs(np.diff(halves.astype(int))).sum() < 2 * 256:
                entries = halves
        # A table that is shorter than it declares carries on as it was going, rather than going flat.
        curve = np.pad(
            entries.astype(float), (0, max(count - len(entries), 0)), "reflect", reflect_type="odd"
        )
        return cls(curve, first - 2**16 if is_signed and first >= 2**15 else first)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return self.entries.take(np.nan_to_num(np.rint(values) - self.first).astype(int), mode="clip")


def in_colour(header: Header, indices: np.ndarray) -> NDArray[np.uint8] | None:
    """A palette picture's red, green and blue, or None if the header has no whole palette."""
    possible = np.arange(int(indices.max()) + 1)
    names = [f"{colour}PaletteColorLookupTable" for colour in ("Red", "Green", "Blue")]
    tables = [LookupTable.read(header, f"{name}Descriptor", f"{name}Data", False) for name in names]
    if all(tables):
        palette = np.stack([table(possible) for table in tables if table], axis=1)
    else:
        try:
            palette = apply_color_lut(possible, header.datasets[0])[:, :3]
        except Exception:  # it expands a segmented palette, and raises many kinds of error on a malformed one
            return None
    brightest = max(palette[np.bincount(indices.ravel()) > 0].max(), 255)
    return np.minimum(palette * (255 / brightest), 255).astype(np.uint8).take(indices, axis=0)

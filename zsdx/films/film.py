"""A film as a radiologist sees it."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from zsdx.errors import FilmError
from zsdx.notices import Notice

MAX_BYTES = 200_000_000
MAX_PIXELS = 100_000_000
MIN_SIDE = 96
KEPT_SIDE = 1024
# A large film may be halved to as little as this, which is far quicker than resampling it.
HALVED_SIDE = 900

StoredAttributes = Mapping[str, "bytes | Sequence[StoredAttributes]"]
"""DICOM attributes by keyword, as a file stores them."""


def _spelled_out(name: str) -> str:
    """One spelling of a DICOM person's name: family^given^middle^prefix^suffix."""
    family, given, middle, prefix, *suffixes = [part.strip() for part in f"{name}^^^".split("^")]
    forenames = " ".join(filter(None, [prefix, given, middle]))
    # In Chinese, Japanese and Korean the family name comes first anyway, and takes no comma.
    separator = " " if family and unicodedata.east_asian_width(family[0]) in ("W", "H") else ", "
    return separator.join(filter(None, [family, forenames, *suffixes]))


@dataclass(frozen=True)
class Identity:
    """Whose film it is, from the DICOM header. Empty text means unknown."""

    name: str = ""
    patient_id: str = ""
    birth_date: str = ""
    sex: str = ""
    study_date: str = ""

    @property
    def display_name(self) -> str:
        """The name as people write it, such as "Yamada, Tarou / 山田 太郎"."""
        return " / ".join(filter(None, map(_spelled_out, self.name.split("="))))

    def is_same(self, other: "Identity") -> bool:
        """Whether both name one patient. An ID alone is not enough: hospitals reuse each other's."""
        mine, theirs = ((who.patient_id, who.name.casefold(), who.birth_date) for who in (self, other))
        return bool(self.patient_id) and mine == theirs

    def summary(self) -> str:
        parts = (
            ("", self.display_name),
            ("ID ", self.patient_id),
            ("born ", self.birth_date),
            ("sex ", self.sex),
            ("taken ", self.study_date),
        )
        return (
            " · ".join(label + value for label, value in parts if value) or "No patient identity in the file"
        )


@dataclass(frozen=True, eq=False)
class Film:
    """Square 8-bit pixels, bone white and air black, at most 1,024 on the longer side."""

    name: str
    pixels: NDArray[np.uint8] = field(repr=False)
    identity: Identity = field(default=Identity(), repr=False)
    view: str = ""
    """PA, AP, LATERAL or another DICOM view position."""
    body_part: str = ""
    """The DICOM body part."""
    study: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Its DICOM UIDs and its study's time, by keyword."""
    age: int | None = field(default=None, repr=False)
    """In whole years, from the DICOM header."""
    notices: tuple[Notice, ...] = ()
    """What the reader of its file found to tell. They lead a reading's notes."""
    has_burned_in_text: bool = False
    """Whether the DICOM header declares that the pixels hold text which identifies the patient."""
    shared_attributes: StoredAttributes = field(default_factory=dict, repr=False)
    """The patient's and the study's DICOM attributes, which a result must repeat to be filed beside it."""
    as_stored: "Film | None" = field(default=None, repr=False)
    """The film before it was turned or flipped on its header's word, in case the header is wrong."""

    @property
    def in_study(self) -> bool:
        return bool(self.study.get("StudyInstanceUID"))

    def with_notice(self, notice: Notice) -> "Film":
        return replace(self, notices=(*self.notices, notice))


def check_bytes(name: str, count: int) -> None:
    if count > MAX_BYTES:
        raise FilmError(
            name, f"The film is larger than {MAX_BYTES // 10**6} MB, packed or unpacked. Export it smaller."
        )


def check_size(name: str, width: int, height: int) -> None:
    """Refuse from the header, before anything is decoded."""
    if width * height > MAX_PIXELS:
        raise FilmError(
            name, f"The picture has more than {MAX_PIXELS // 10**6} megapixels. Export it smaller."
        )
    if min(width, height) < MIN_SIDE:
        raise FilmError(name, f"The picture is only {width} by {height} pixels. Export it at full size.")


def shrink(pixels: NDArray[np.uint8], aspect: float = 1.0) -> NDArray[np.uint8]:
    """At most `KEPT_SIDE` a side. `aspect` is a stored pixel's height over its width."""
    while max(pixels.shape) >= 2 * HALVED_SIDE and min(pixels.shape) > 1:
        rows, columns = (side // 2 for side in pixels.shape)
        pixels = cv2.resize(pixels[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA)
    width, height = pixels.shape[1], pixels.shape[0] * aspect
    scale = min(1, KEPT_SIDE / max(width, height))
    size = (max(1, round(width * scale)), max(1, round(height * scale)))
    return cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC)

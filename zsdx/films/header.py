"""The one way to a DICOM file's attributes. One that is malformed is taken as missing."""

import io
import math
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from pydicom import Dataset
from pydicom.datadict import tag_for_keyword
from pydicom.dataelem import DataElement, RawDataElement
from pydicom.filereader import read_dataset, read_partial, read_preamble
from pydicom.multival import ConstrainedList
from pydicom.tag import BaseTag
from pydicom.uid import UID, DeflatedExplicitVRLittleEndian

from zsdx.errors import FilmError
from zsdx.films.film import MAX_BYTES

_PIXEL_GROUP = 0x7FE0

Key = str | int
"""An attribute's keyword or tag."""


def _tag(key: Key) -> Any:
    return tag_for_keyword(key) if isinstance(key, str) else key


class Header:
    """A file's attributes, or those of one item of a sequence. No method raises on what a file holds."""

    def __init__(self, *datasets: Dataset) -> None:
        """Where several datasets have an attribute, the first counts."""
        self.datasets = datasets
        # pydicom drops an element's bytes once it has parsed them.
        self._as_read = {int(tag): element for each in datasets[::-1] for tag, element in each.items()}

    def element(self, key: Key) -> DataElement | RawDataElement | None:
        return self._as_read.get(_tag(key))

    def _values(self, key: Key) -> list[Any]:
        if (tag := _tag(key)) not in self._as_read:
            return []
        for dataset in self.datasets:
            with suppress(Exception):  # pydicom raises many kinds of error on a malformed value
                value = dataset[BaseTag(tag)].value
                values = list(value) if isinstance(value, ConstrainedList | list) else [value]
                if values not in ([], [None], [""]):
                    return values
        return []

    def texts(self, key: Key) -> list[str]:
        texts = (
            value.decode("latin-1") if isinstance(value, bytes) else str(value) for value in self._values(key)
        )
        return [text.strip(" \0") for text in texts]

    def text(self, key: Key) -> str:
        """Free text. A backslash parts DICOM's values, but here someone typed it."""
        return "\\".join(self.texts(key))

    def terms(self, key: Key) -> list[str]:
        """Defined terms, in the capitals that the standard gives them."""
        return [text.upper() for text in self.texts(key)]

    def term(self, key: Key) -> str:
        return next(filter(None, self.terms(key)), "")

    def numbers(self, key: Key) -> list[float]:
        """The values before the first that is no finite number. A decimal comma will do for a point."""
        numbers = []
        with suppress(ValueError):
            for text in self.texts(key):
                if not math.isfinite(number := float(text.replace(",", "."))):
                    break
                numbers.append(number)
        return numbers

    def number(self, key: Key) -> float | None:
        return next(iter(self.numbers(key)), None)

    def integer(self, key: Key) -> int:
        """0 if it is missing."""
        return int(self.number(key) or 0)

    def stored(self, key: Key) -> bytes:
        """The value's bytes, as the file has them."""
        element = self.element(key)
        return element.value if element is not None and isinstance(element.value, bytes) else b""

    def words(self, key: Key) -> np.ndarray:
        """A value that is made of 16-bit words, such as a lookup table."""
        data = self.stored(key)
        return np.frombuffer(data, "<u2" if self.is_little_endian else ">u2", len(data) // 2)

    def items(self, key: Key) -> list["Header"]:
        return [Header(item) for item in self._values(key) if isinstance(item, Dataset)]

    def meanings(self, key: Key) -> list[str]:
        """What the codes of a code sequence mean, in capitals."""
        return [item.term("CodeMeaning") for item in self.items(key)]

    def uid(self, key: Key) -> UID:
        return UID(next(iter(self.texts(key)), ""))

    @property
    def is_little_endian(self) -> bool:
        return self.datasets[0].original_encoding[1] is not False

    @property
    def sop_class(self) -> UID:
        return self.uid("SOPClassUID") or self.uid("MediaStorageSOPClassUID")

    def _functional_groups(self) -> Iterator[Dataset]:
        """Where a multi-frame object keeps its first frame's window, spacing and shutter."""
        for keyword in ("PerFrameFunctionalGroupsSequence", "SharedFunctionalGroupsSequence"):
            for groups in self.items(keyword)[:1]:
                for tag in groups._as_read:
                    if tag >> 16 & 1 == 0:  # a private group may use any attribute for its own ends
                        yield from (group.datasets[0] for group in groups.items(tag)[:1])

    @classmethod
    def read(cls, name: str, data: bytes, stop_before_pixels: bool = False) -> "Header":
        data = data.removeprefix(b"DICM")
        _check_inflated(name, data)
        # Nothing after the pixels is needed, and stray bytes there would make pydicom drop the whole file.
        end = _PIXEL_GROUP if stop_before_pixels else _PIXEL_GROUP + 1
        dataset = read_partial(io.BytesIO(data), lambda tag, *_: tag >> 16 >= end, force=True)
        return cls(dataset, *cls(dataset)._functional_groups(), dataset.file_meta)


def _check_inflated(name: str, data: bytes) -> None:
    """A deflated file is unpacked whole, header and all, so its header cannot be asked for its size."""
    file = io.BytesIO(data)
    read_preamble(file, force=True)
    meta = Header(read_dataset(file, False, True, stop_when=lambda tag, *_: tag.group != 2))
    if meta.uid("TransferSyntaxUID") == DeflatedExplicitVRLittleEndian:
        unpacker = zlib.decompressobj(-zlib.MAX_WBITS)
        if len(unpacker.decompress(file.read(), MAX_BYTES + 1)) > MAX_BYTES:
            raise FilmError(name, f"The file unpacks to more than {MAX_BYTES // 10**6} MB. Export one film.")

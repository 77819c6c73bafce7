"""A DICOM file as a film."""

from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from zsdx.films import geometry, kind, patient
from zsdx.films.bits import bit_layout
from zsdx.films.colours import from_channels, to_grey
from zsdx.films.decoding import Decoded, decode
from zsdx.films.film import Film, shrink
from zsdx.films.greys import Mask, displayed
from zsdx.films.header import Header
from zsdx.films.lookup import in_colour
from zsdx.films.quiet import QUIET
from zsdx.notices import Notice

_HEADER_BYTES = 200_000


def is_dicom(data: bytes) -> bool:
    # Without a preamble, a file starts with a tag of group 0002 or 0008.
    return b"DICM" in (data[128:132], data[:4]) or data[:2] in (b"\x02\x00", b"\x08\x00", b"\x00\x08")


def patient_of(path: Path) -> str:
    """Whose film a file is, from its header alone. Empty if it does not say."""
    with QUIET, suppress(Exception):  # reading it as a film will name any fault
        with path.open("rb") as file:
            start = file.read(_HEADER_BYTES)
        if is_dicom(start):
            return Header.read(path.name, start, stop_before_pixels=True).text("PatientID")
    return ""


def _greys(
    name: str, header: Header, decoded: Decoded, shown: Mask | None
) -> tuple[NDArray[np.uint8], list[Notice]]:
    words = decoded.words
    if words.ndim == 3:
        return to_grey(name, from_channels(words[..., :3]))
    is_indexed = header.term("PhotometricInterpretation").startswith("PALETTE") and words.itemsize <= 2
    if is_indexed and (colours := in_colour(header, words)) is not None:
        return to_grey(name, Image.fromarray(colours))
    layout, notices = bit_layout(header, decoded)
    greys, window_notices = displayed(header, words, layout, shown)
    return greys, [*notices, *window_notices]


def read_dicom(name: str, data: bytes) -> Film:
    header = Header.read(name, data)
    kind.check_kind(name, header)
    decoded = decode(name, header)
    aspect, aspect_notices = geometry.pixel_aspect(header)
    shown, shutter_notices = geometry.shutter(header, aspect, decoded.words.shape)
    greys, grey_notices = _greys(name, header, decoded, shown)
    shutter_notices += geometry.hidden_detail_notices(greys, shown)
    film = Film(
        name,
        shrink(greys if shown is None else greys * shown, aspect),
        patient.identity(header),
        view=kind.view(header),
        body_part=header.term("BodyPartExamined"),
        study=patient.study(header),
        age=patient.age(header),
        notices=(*kind.kind_notices(header), *grey_notices, *aspect_notices, *shutter_notices),
        has_burned_in_text=header.term("BurnedInAnnotation").startswith("Y"),
        shared_attributes=patient.shared_attributes(header),
    )
    return geometry.oriented(header, film)

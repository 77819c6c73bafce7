"""A DICOM file's pixel data as an array. Where the header is at odds with the data, the data count."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pydicom import uid
from pydicom.dataelem import RawDataElement
from pydicom.encaps import generate_fragments
from pydicom.pixels import get_decoder

from zsdx.errors import FilmError
from zsdx.films import wavelets
from zsdx.films.film import check_bytes, check_size
from zsdx.films.header import Header
from zsdx.films.kind import PIXEL_KEYWORDS
from zsdx.films.streams import Stream, starts_picture

_ITEM_TAG = b"\xfe\xff\x00\xe0"
_UNDEFINED_LENGTH = 0xFFFFFFFF
_WORD_BITS = (8, 16, 32, 64)


@dataclass(frozen=True)
class Decoded:
    words: np.ndarray
    """Rows, columns and any channels, with the unused bits still in them."""
    precision: int
    """How many bits of each word came from the file."""


def _check_frames(name: str, header: Header, held: int) -> None:
    if (frames := min(header.integer("NumberOfFrames"), held)) > 1:
        raise FilmError(name, f"This is a loop or stack of {frames} frames. Export the one frontal film.")


def _stated_channels(header: Header) -> int:
    is_colour = header.term("PhotometricInterpretation").startswith(("RGB", "YBR"))
    return 3 if (header.integer("SamplesPerPixel") or (3 if is_colour else 1)) == 3 else 1


def _is_subsampled(header: Header, channels: int) -> bool:
    return channels == 3 and header.term("PhotometricInterpretation") == "YBR_FULL_422"


def _by_pydicom(header: Header, syntax: uid.UID, keyword: str, channels: int, bits: int) -> Decoded:
    """pydicom is given the layout outright, since it would fail on any malformed attribute."""
    is_subsampled = _is_subsampled(header, channels) and not syntax.is_compressed
    options: dict[str, Any] = {
        "view_only": True,
        "rows": header.integer("Rows"),
        "columns": header.integer("Columns"),
        "number_of_frames": 1,
        "samples_per_pixel": channels,
        "planar_configuration": int(header.integer("PlanarConfiguration") == 1),
        "photometric_interpretation": "YBR_FULL_422" if is_subsampled else "RGB",
        "bits_allocated": bits,
        "bits_stored": bits,
        "pixel_representation": 0,
        "pixel_keyword": keyword,
        "pixel_vr": getattr(header.element(keyword), "VR", None),
    }
    words, _ = get_decoder(syntax).as_array(
        header.stored(keyword), index=0, validate=False, raw=True, **options
    )
    return Decoded(words.astype(words.dtype.newbyteorder("="), copy=False), bits)


def _packed(data: bytes, rows: int, columns: int) -> Decoded:
    """Two 12-bit pixels in three bytes, as ACR-NEMA allowed."""
    low, shared, high = np.frombuffer(data + bytes(2), "u1", (rows * columns + 1) // 2 * 3).reshape(-1, 3).T
    pairs = np.stack([low + (shared & 15) * np.uint16(256), (shared >> 4) + high * np.uint16(16)], axis=1)
    return Decoded(pairs.ravel()[: rows * columns].reshape(rows, columns), 12)


def _uncompressed(name: str, header: Header, keyword: str) -> Decoded:
    data, rows, columns = header.stored(keyword), header.integer("Rows"), header.integer("Columns")
    bits, channels = header.integer("BitsAllocated"), _stated_channels(header)
    held_bits = 8 * len(data) // (rows * columns)  # for each pixel, over all channels and frames
    if bits == held_bits == 12:
        return _packed(data, rows, columns)
    if bits == 1:
        _check_frames(name, header, held_bits)
        raise FilmError(name, "The picture has only black and white. Export it in full greyscale.")
    if held_bits == bits:
        channels = 1
    stored = header.integer("BitsStored")
    if bits not in _WORD_BITS or stored <= held_bits < bits or bits < stored <= held_bits:
        bits = held_bits // channels
    frame_bits = bits * (2 if _is_subsampled(header, channels) else channels)
    if bits not in _WORD_BITS or held_bits < frame_bits:
        raise FilmError(
            name, "The picture is cut short, or is not of the size that its header gives. Export it again."
        )
    _check_frames(name, header, held_bits // frame_bits)
    syntax = uid.ExplicitVRLittleEndian if header.is_little_endian else uid.ExplicitVRBigEndian
    return _by_pydicom(header, syntax, keyword, channels, bits)


def _compressed(name: str, header: Header) -> Decoded:
    syntax = header.uid("TransferSyntaxUID")
    _offsets, *fragments = generate_fragments(header.stored("PixelData"))
    starts = [at for at, fragment in enumerate(fragments) if starts_picture(fragment)]
    if starts:
        _check_frames(name, header, len(starts))
        stream = Stream.of(b"".join(fragments[starts[0] :]))
        if (stream.rows, stream.columns) != (header.integer("Rows"), header.integer("Columns")):
            raise FilmError(name, "The picture is not of the size that its header gives. Export it again.")
        check_bytes(name, stream.rows * stream.columns * stream.channels * -(-stream.precision // 8))
        smaller = wavelets.reduced(header, stream)
        return Decoded(stream.decode() if smaller is None else smaller, stream.precision)
    if syntax == uid.RLELossless:
        _check_frames(name, header, len(fragments))
        # Each byte of each channel is a segment, and the stream starts with their count.
        segments = int.from_bytes(fragments[0][:4], "little")
        channels = 1 if segments % 3 else 3
        check_bytes(name, header.integer("Rows") * header.integer("Columns") * segments)
        return _by_pydicom(header, syntax, "PixelData", channels, 8 * segments // channels)
    if syntax in (*uid.JPEGTransferSyntaxes, *uid.JPEGLSTransferSyntaxes, *uid.JPEG2000TransferSyntaxes):
        raise ValueError("The pixel data does not start as a picture does.")
    if syntax in uid.MPEGTransferSyntaxes:
        raise FilmError(name, "This is a video. Export the one frontal film.")
    method = syntax.name if syntax.keyword else "a maker's own"
    raise FilmError(name, f"Its compression ({method}) cannot be read. Export it uncompressed.")


def decode(name: str, header: Header) -> Decoded:
    """The only frame. Its size is checked against the limits before anything is unpacked."""
    rows, columns = header.integer("Rows"), header.integer("Columns")
    if not rows or not columns:
        raise FilmError(name, "The DICOM header does not give the picture's size. Export it again.")
    check_size(name, columns, rows)
    keyword = next(filter(header.stored, PIXEL_KEYWORDS))
    data, element = header.stored(keyword), header.element(keyword)
    length = element.length if isinstance(element, RawDataElement) else len(data)
    if length == _UNDEFINED_LENGTH or data.startswith(_ITEM_TAG):
        return _compressed(name, header)
    if len(data) < length:
        raise EOFError("The file ends inside its pixel data.")
    if (bits := header.integer("BitsAllocated")) in _WORD_BITS:
        check_bytes(name, rows * columns * _stated_channels(header) * bits // 8)
    return _uncompressed(name, header, keyword)

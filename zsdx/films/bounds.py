"""Checks on what a DICOM file would unpack to, made before it is unpacked."""

import io
import struct
import zlib

from pydicom import Dataset, uid
from pydicom.encaps import generate_frames
from pydicom.filereader import read_dataset, read_preamble

from zsdx.errors import FilmError
from zsdx.films.film import MAX_BYTES

# JPEG's and JPEG-LS's markers that start a frame.
_FRAME_MARKERS = {*range(0xC0, 0xD0), 0xF7} - {0xC4, 0xC8, 0xCC}


def check_inflated(name: str, data: bytes) -> None:
    """A deflated file is unpacked whole, header and all, so its header cannot be asked."""
    file = io.BytesIO(data)
    read_preamble(file, force=True)
    meta = read_dataset(file, False, True, stop_when=lambda tag, *_: tag.group != 2)
    if meta.get("TransferSyntaxUID") == uid.DeflatedExplicitVRLittleEndian:
        unpacker = zlib.decompressobj(-zlib.MAX_WBITS)
        if len(unpacker.decompress(file.read(), MAX_BYTES + 1)) > MAX_BYTES:
            raise FilmError(name, f"The file unpacks to more than {MAX_BYTES // 10**6} MB. Export one film.")


def _stated_shape(stream: bytes) -> tuple[int, ...]:
    """The rows, columns and channels that a JPEG, JPEG-LS or JPEG 2000 stream says it has."""
    if not stream.startswith(b"\xff\xd8"):
        start = stream.index(b"\xff\x4f\xff\x51")
        right, bottom, left, top, channels = struct.unpack_from(">4I16xH", stream, start + 8)
        return bottom - top, right - left, channels
    at = 2
    while (marker := stream[at + 1]) not in _FRAME_MARKERS:
        at += 1 if stream[at] != 0xFF or marker == 0xFF else 2 + int.from_bytes(stream[at + 2 : at + 4])
    return struct.unpack_from(">HHB", stream, at + 5)


def check_stream(name: str, dataset: Dataset) -> None:
    """A decoder goes by the stream's own size, and the limits were checked against the header's."""
    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax.is_compressed and syntax != uid.RLELossless:
        shape = _stated_shape(next(generate_frames(dataset.PixelData, number_of_frames=1)))
        if shape != (dataset.Rows, dataset.Columns, dataset.SamplesPerPixel):
            raise FilmError(name, "The picture is not of the size that its header gives. Export it again.")

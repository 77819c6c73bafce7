"""DICOM files: which ones hold a radiograph, whose it is, and its pixels."""

import io
import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import pydicom
from PIL import Image
from pydicom import Dataset, uid
from pydicom.pixels import apply_color_lut, get_decoder, pixel_array

from zsdx.errors import FilmError
from zsdx.films import jpeg_plugin, wavelets
from zsdx.films.bounds import check_inflated, check_stream
from zsdx.films.film import Film, Identity, check_bytes, check_size, shrink
from zsdx.films.greys import displayed, first_number
from zsdx.films.pictures import to_grey
from zsdx.films.quiet import QUIET

_HEADER_BYTES = 200_000
_OTHER_MODALITIES = {
    "CT": "a CT slice",
    "MR": "an MR image",
    "US": "an ultrasound image",
    "PT": "a PET image",
    "NM": "a nuclear medicine image",
    "MG": "a mammogram",
    "XA": "an angiogram",
    "RF": "a fluoroscopy image",
    "IO": "a dental film",
    "PX": "a dental film",
}
STUDY_KEYWORDS = (
    *("PatientName", "PatientID", "IssuerOfPatientID", "PatientBirthDate", "PatientSex"),
    *("StudyInstanceUID", "StudyID", "StudyDate", "StudyTime", "StudyDescription"),
    *("AccessionNumber", "ReferringPhysicianName", "SeriesInstanceUID", "SOPClassUID", "SOPInstanceUID"),
)


def is_dicom(data: bytes) -> bool:
    # Without a preamble, a file starts with a tag of group 0002 or 0008.
    return b"DICM" in (data[128:132], data[:4]) or data[:2] in (b"\x02\x00", b"\x08\x00", b"\x00\x08")


def _text(dataset: Dataset, keyword: str) -> str:
    return str(dataset.get(keyword) or "").strip()


def _identity(dataset: Dataset) -> Identity:
    def date(keyword: str) -> str:
        return re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", _text(dataset, keyword))

    return Identity(
        _text(dataset, "PatientName"),
        _text(dataset, "PatientID"),
        date("PatientBirthDate"),
        _text(dataset, "PatientSex"),
        date("StudyDate"),
    )


def patient_of(path: Path) -> str:
    """Whose film a file is, from its header alone. Empty if it does not say."""
    with QUIET, suppress(Exception):  # reading it as a film will name any fault
        with path.open("rb") as file:
            start = file.read(_HEADER_BYTES)
        if is_dicom(start):
            check_inflated(path.name, start)
            header = pydicom.dcmread(io.BytesIO(start), stop_before_pixels=True, force=True)
            return _text(header, "PatientID")
    return ""


def _age(dataset: Dataset) -> int | None:
    # Anonymisers often write an age of 0, or the study's date as the date of birth.
    if stated := re.fullmatch(r"0*([1-9]\d*)([DWMY])", _text(dataset, "PatientAge").upper()):
        return int(stated[1]) // {"D": 365, "W": 52, "M": 12, "Y": 1}[stated[2]]
    born, taken = _text(dataset, "PatientBirthDate"), _text(dataset, "StudyDate")
    return (
        (int(taken) - int(born)) // 10_000 if re.fullmatch(r"\d{16}", born + taken) and born < taken else None
    )


def _aspect(dataset: Dataset) -> float:
    """A pixel's height over its width."""
    for keyword in ("PixelSpacing", "ImagerPixelSpacing", "PixelAspectRatio"):
        pair = np.ravel(dataset.get(keyword) or []).astype(float)
        if len(pair) == 2 and pair.min() > 0:
            return float(pair[0] / pair[1])
    return 1.0


def _check(name: str, dataset: Dataset) -> None:
    if other := _OTHER_MODALITIES.get(_text(dataset, "Modality").upper()):
        raise FilmError(name, f"This is {other}, not a chest X-ray. Choose the frontal chest film.")
    if "PixelData" not in dataset:
        if "Rows" in dataset or "SOPClassUID" not in dataset or "Image" in dataset.SOPClassUID.name:
            raise FilmError(
                name, "The DICOM file is cut short: its picture is missing. Copy or export it again."
            )
        raise FilmError(
            name, "This DICOM file holds no picture: it is a report or an index. Choose the film."
        )
    if (frames := first_number(dataset, "NumberOfFrames") or 1) > 1:
        raise FilmError(name, f"This is a loop or stack of {frames:.0f} frames. Export the one frontal film.")
    check_size(name, dataset.Columns, dataset.Rows)
    check_bytes(name, dataset.Columns * dataset.Rows * dataset.SamplesPerPixel * dataset.BitsAllocated // 8)


def _decode(name: str, dataset: Dataset) -> np.ndarray:
    if not dataset.file_meta.get("TransferSyntaxUID"):
        implicit, little = dataset.original_encoding
        explicit = uid.ExplicitVRLittleEndian if little else uid.ExplicitVRBigEndian
        dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if implicit else explicit
    syntax = dataset.file_meta.TransferSyntaxUID
    try:
        get_decoder(syntax)
    except NotImplementedError:
        raise FilmError(
            name, f"Its compression ({syntax.name}) cannot be read. Export it uncompressed."
        ) from None
    check_stream(name, dataset)
    if (smaller := wavelets.reduced(dataset)) is not None:
        return smaller
    if not syntax.is_compressed and dataset.PhotometricInterpretation.startswith("MONOCHROME"):
        # No copy is made, and `displayed` masks the unused bits.
        return pixel_array(dataset, index=0, view_only=True, correct_unused_bits=False)
    return pixel_array(
        dataset, index=0, decoding_plugin=jpeg_plugin.NAME if jpeg_plugin.is_available(syntax) else ""
    )


def read_dicom(name: str, data: bytes) -> Film:
    data = data.removeprefix(b"DICM")
    check_inflated(name, data)
    dataset = pydicom.dcmread(io.BytesIO(data), force=True)
    _check(name, dataset)
    stored = _decode(name, dataset)
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        stored = apply_color_lut(stored, dataset)
    if stored.ndim == 3:
        colours = (
            stored if stored.itemsize == 1 else (stored * (255 / max(int(stored.max()), 1))).astype(np.uint8)
        )
        shown = to_grey(name, Image.fromarray(colours))
    else:
        shown = displayed(dataset, stored)
    return Film(
        name,
        shrink(shown, _aspect(dataset)),
        _identity(dataset),
        _text(dataset, "ViewPosition").upper(),
        _text(dataset, "BodyPartExamined").upper(),
        {keyword: _text(dataset, keyword) for keyword in STUDY_KEYWORDS},
        _age(dataset),
        has_burned_in_text=_text(dataset, "BurnedInAnnotation").upper().startswith("Y"),
    )

"""What kind of picture a DICOM header says that it holds: those to refuse, and those to name."""

import re
from collections.abc import Iterator

from pydicom import uid

from zsdx.errors import FilmError
from zsdx.films.header import Header
from zsdx.notices import Notice, NoticeKind

MANUFACTURER = "zsdx"
"""What our own DICOM objects give as their maker."""
PIXEL_KEYWORDS = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")
LATERAL = "LATERAL"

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
# Views that show the chest from the front, but not as the model learned it.
_UNUSUAL_VIEWS = {
    "a decubitus": r"\b[LR]LD\b|DECUB",
    "an oblique": r"\b[LR][LAP]O\b|\bOBL",
    "a lordotic": r"LORDO",
}
_USUAL_VIEWS = {
    "PA": r"^PA\b|POSTERO.?ANTERIOR",
    "AP": r"^AP\b|ANTERO.?POSTERIOR",
    LATERAL: r"^[LR]L\b|\b[LR]?LAT\b|LATERAL",
}
# Most films are marked DERIVED for routine processing, so that word alone says nothing.
_DERIVATIONS = {
    "a bone, bone-suppressed or other subtraction image": (
        r"\bBONE|RIB SUPPRESS|SOFT ?TISSUE|SUBTRACT|(DUAL|HIGH|LOW) ?ENERGY|CLEARREAD"
    ),
    "an edge-enhanced copy": r"EDGE ENHANC|(LINE|TUBE|CATHETER|PNEUMOTHORAX) (ENHANC|VISUALI)",
    "a tomosynthesis or reconstructed image": r"\bTOMO|\bDRR\b|REFORMAT|STITCH",
    "the output of analysis software": r"\bCAD\b|HEAT ?MAP",
}
_LEARNED = "The model learned from ordinary PA and AP films, so trust its scores less."


def check_kind(name: str, header: Header) -> None:
    """Refuse an object that cannot be a radiograph."""
    if header.text("Manufacturer") == MANUFACTURER:
        raise FilmError(name, "This is a result that zsdx exported, not a film. Choose the original film.")
    if other := _OTHER_MODALITIES.get(header.term("Modality")):
        raise FilmError(name, f"This is {other}, not a chest X-ray. Choose the frontal chest film.")
    if any(map(header.stored, PIXEL_KEYWORDS)):
        return
    sop_class = header.sop_class
    if sop_class == uid.MediaStorageDirectoryStorage:
        raise FilmError(
            name, "This is a DICOMDIR, an index that holds no picture. Give the folder that it is in."
        )
    if header.integer("Rows") or not sop_class or "Image" in sop_class.name:
        raise FilmError(
            name, "The DICOM file is cut short, or was saved without its picture. Copy or export it again."
        )
    raise FilmError(name, "This DICOM file holds no picture: it is a report or other data. Choose the film.")


def _first_match(patterns: dict[str, str], texts: list[str]) -> str:
    words = [re.sub("[-_]", " ", text) for text in texts]
    return next((key for text in words for key, pattern in patterns.items() if re.search(pattern, text)), "")


def _view_terms(header: Header) -> list[str]:
    return [*header.terms("ViewPosition"), *header.meanings("ViewCodeSequence")]


def view(header: Header) -> str:
    """PA, AP or LATERAL however the header words them, or else its view position."""
    ordinary = [term for term in _view_terms(header) if not _first_match(_UNUSUAL_VIEWS, [term])]
    return _first_match(_USUAL_VIEWS, ordinary) or header.term("ViewPosition")


def is_for_processing(header: Header) -> bool:
    if intent := header.term("PresentationIntentType"):
        return "PROCESSING" in intent
    return "For Processing" in header.sop_class.name


def _derivation(header: Header) -> str:
    image_type = header.terms("ImageType")
    said = [
        *image_type,
        *header.terms("DerivationDescription"),
        *header.terms("SeriesDescription"),
        *header.meanings("DerivationCodeSequence"),
    ]
    is_secondary = image_type[:2] == ["DERIVED", "SECONDARY"]
    return _first_match(_DERIVATIONS, said) or ("derived from another image" if is_secondary else "")


def kind_notices(header: Header) -> Iterator[Notice]:
    """They quote no text from the header, since any of it could name the patient."""
    posture = [
        meaning
        for item in header.items("PatientOrientationCodeSequence")
        for meaning in item.meanings("PatientOrientationModifierCodeSequence")
    ]
    claims = []
    if unusual := _first_match(_UNUSUAL_VIEWS, [*_view_terms(header), *posture]):
        claims.append(f"{unusual} view")
    if is_for_processing(header) or "For Processing" in header.sop_class.name:
        claims.append("raw detector data (for processing), not the picture meant for viewing")
    if derivation := _derivation(header):
        claims.append(derivation)
    for claim in claims:
        yield Notice(NoticeKind.HEADER, f"The DICOM header says that this is {claim}. {_LEARNED}")

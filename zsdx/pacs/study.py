"""Filing an object of ours in a film's study: the patient's and the study's attributes, and their text."""

import codecs
import re
from contextlib import suppress
from datetime import datetime

from pydicom import Dataset, config
from pydicom.charset import convert_encodings, decode_bytes, encode_string, python_encoding
from pydicom.datadict import dictionary_VR
from pydicom.uid import UID, SecondaryCaptureImageStorage
from pydicom.valuerep import CUSTOMIZABLE_CHARSET_VR, PN_DELIMS, TEXT_VR_DELIMS, validate_value

from zsdx.films.film import Film, StoredAttributes

_EMPTY_IF_UNKNOWN = (
    *("PatientName", "PatientID", "PatientBirthDate", "PatientSex"),
    *("StudyID", "StudyDate", "StudyTime", "AccessionNumber", "ReferringPhysicianName"),
)
# A PACS matches on these, so they are copied even if they are malformed.
_KEYS = ("PatientName", "PatientID", "IssuerOfPatientID", "StudyID", "AccessionNumber")
_ALLOWED = {
    "PatientSex": "M|F|O",
    "PatientIdentityRemoved": "YES|NO",
    "QualityControlSubject": "YES|NO",
    "LongitudinalTemporalInformationModified": "UNMODIFIED|MODIFIED|REMOVED",
    "TimezoneOffsetFromUTC": r"[+-](0\d|1[0-4])[0-5]\d",
}
_CONTROL_CHARACTERS = set(map(chr, range(32))) - {"\x1b"}  # an escape switches character sets
_UTF8, _LATIN_1 = "ISO_IR 192", "ISO_IR 100"


def source_reference(film: Film) -> Dataset | None:
    """A reference to the film, unless its header lacks a valid UID for it."""
    uids = [UID(film.study.get(f"{level}UID", "")) for level in ("SOPClass", "SOPInstance", "SeriesInstance")]
    if not all(each.is_valid and each.startswith(("1.", "2.")) for each in uids):
        return None
    reference = Dataset()
    reference.ReferencedSOPClassUID, reference.ReferencedSOPInstanceUID, _ = uids
    return reference


def stand_in(film: Film) -> Dataset:
    """A plain header with the film's UIDs. highdicom would fail on the real one if it were at all unusual."""
    header = Dataset()
    for keyword in (*_EMPTY_IF_UNKNOWN, *film.study):
        setattr(header, keyword, film.study.get(keyword))
    header.SOPClassUID = SecondaryCaptureImageStorage
    return header


def _character_set(stored: StoredAttributes) -> tuple[list[str], list[str]]:
    """The encodings in which the film's text was read, and the standard's terms for them, if it has any."""
    declared = stored.get("SpecificCharacterSet")
    terms = (
        [term.strip() for term in declared.decode("latin-1").split("\\")]
        if isinstance(declared, bytes)
        else []
    )
    encodings = convert_encodings(terms)
    if len(terms) > 1 and python_encoding.keys() >= set(terms):
        return encodings, terms
    codec = codecs.lookup(encodings[0]).name
    named = [term for term, known in python_encoding.items() if codecs.lookup(known).name == codec]
    terms = [_LATIN_1] if codec == "iso8859-1" else named[:1]
    return convert_encodings(terms) if terms else encodings, terms


def _decoded(keyword: str, value: bytes, encodings: list[str]) -> str:
    return decode_bytes(value, encodings, PN_DELIMS if dictionary_VR(keyword) == "PN" else TEXT_VR_DELIMS)


def _is_valid(keyword: str, text: str) -> bool:
    representation = dictionary_VR(keyword)
    controls = set(text) & _CONTROL_CHARACTERS
    if controls - set("\r\n" if representation in ("LT", "UT") else ""):
        return False
    if "\\" in text and representation not in CUSTOMIZABLE_CHARSET_VR:
        return False
    with suppress(ValueError):
        for value in text.split("\\"):
            validate_value(representation, value, config.RAISE)
        return bool(re.fullmatch(_ALLOWED.get(keyword, "(?s).*"), text))
    return False


def _copied(stored: StoredAttributes, encodings: list[str], keep_bytes: bool) -> Dataset:
    copied = Dataset()
    for keyword, value in stored.items():
        representation = dictionary_VR(keyword)
        if not isinstance(value, bytes):
            items = [(_copied(item, encodings, keep_bytes), len(item)) for item in value]
            if whole := [item for item, count in items if len(item) == count]:
                copied.add_new(keyword, representation, whole)
        elif keyword != "SpecificCharacterSet":
            text = _decoded(keyword, value, encodings)
            if keyword in _KEYS or _is_valid(keyword, text):
                is_bytes = keep_bytes and representation in CUSTOMIZABLE_CHARSET_VR
                copied.add_new(keyword, representation, value if is_bytes else text)
    return copied


def _texts(dataset: Dataset) -> list[str]:
    return [str(element.value) for element in dataset.iterall() if element.VR in CUSTOMIZABLE_CHARSET_VR]


def _can_write(text: str, encodings: list[str]) -> bool:
    with suppress(UnicodeError):
        return decode_bytes(encode_string(text, encodings), encodings, TEXT_VR_DELIMS) == text
    return False


def _date_in_zone(dataset: Dataset) -> None:
    """An object's own dates and times are in the zone that it states."""
    offset = dataset.get("TimezoneOffsetFromUTC")
    now = datetime.now(datetime.strptime(offset, "%z").tzinfo if offset else None)
    for event in ("InstanceCreation", "Content"):
        if f"{event}Date" in dataset:
            setattr(dataset, f"{event}Date", f"{now:%Y%m%d}")
            setattr(dataset, f"{event}Time", f"{now:%H%M%S}")


def join_study(dataset: Dataset, film: Film) -> None:
    """Give it the film's patient and study, less any malformed attribute that a PACS does not match on.

    Text keeps the film's bytes and character set, so that it matches even where the header misnames
    that set. It is turned into UTF-8 only if the object's own text needs that, or if the standard has no
    name for the film's set, such as Windows-1251.
    """
    encodings, terms = _character_set(film.shared_attributes)
    as_text = _copied(film.shared_attributes, encodings, keep_bytes=False)
    keep_bytes = (
        bool(terms)
        and not all(map(str.isascii, _texts(as_text)))
        and all(_can_write(text, encodings) for text in _texts(dataset))
    )
    dataset.SpecificCharacterSet = terms if keep_bytes else _UTF8
    for keyword in _EMPTY_IF_UNKNOWN:
        setattr(dataset, keyword, None)
    dataset.update(_copied(film.shared_attributes, encodings, keep_bytes))
    if dataset.get("PatientIdentityRemoved") == "YES" and "DeidentificationMethodCodeSequence" not in dataset:
        dataset.setdefault("DeidentificationMethod", "Not stated in the source image")
    _date_in_zone(dataset)

"""Whose film a DICOM file is, and in which study."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date, time

from pydicom.datadict import dictionary_VR

from zsdx.films.film import Identity, StoredAttributes
from zsdx.films.header import Header

_OLDEST = 120
_UNITS_IN_A_YEAR = {"D": 365, "W": 52, "M": 12, "Y": 1, "": 1}
_CODE = ("CodeValue", "CodingSchemeDesignator", "CodeMeaning")
_UNIVERSAL_ISSUER = ("UniversalEntityID", "UniversalEntityIDType")
# What every object of a patient's study has in common (PS3.3 C.7.1.1, C.7.2.1 and C.7.2.2).
_SHARED = (
    *("SpecificCharacterSet", "TimezoneOffsetFromUTC"),
    *("PatientName", "PatientID", "IssuerOfPatientID", "TypeOfPatientID", "OtherPatientNames"),
    *("PatientBirthDate", "PatientBirthTime", "PatientSex", "EthnicGroup", "PatientComments"),
    *("PatientIdentityRemoved", "DeidentificationMethod", "LongitudinalTemporalInformationModified"),
    *("QualityControlSubject", "PatientAge", "PatientSize", "PatientWeight", "AdditionalPatientHistory"),
    *("StudyID", "StudyDate", "StudyTime", "StudyDescription", "AccessionNumber", "AdmissionID"),
    *("ReferringPhysicianName", "PhysiciansOfRecord", "NameOfPhysiciansReadingStudy"),
    "AdmittingDiagnosesDescription",
)
# Sequences of that kind, with the attributes that an item must have and those that it may.
_SHARED_SEQUENCES = {
    "OtherPatientIDsSequence": (("PatientID", "TypeOfPatientID"), ("IssuerOfPatientID",)),
    "IssuerOfPatientIDQualifiersSequence": (_UNIVERSAL_ISSUER, ("IdentifierTypeCode",)),
    "IssuerOfAccessionNumberSequence": ((), ("LocalNamespaceEntityID", *_UNIVERSAL_ISSUER)),
    "DeidentificationMethodCodeSequence": (_CODE, ("CodingSchemeVersion",)),
    "ProcedureCodeSequence": (_CODE, ("CodingSchemeVersion",)),
}


def _date(header: Header, keyword: str) -> date | None:
    """Also as older machines wrote dates, unless the day and the month could be either way round."""
    text = header.term(keyword)
    if found := re.match(r"(\d{4})(\d\d)(\d\d)", text) or re.match(r"(\d{4})\D(\d\d?)\D(\d\d?)", text):
        year, month, day = map(int, found.groups())
    elif found := re.fullmatch(r"(\d\d?)\D(\d\d?)\D(\d{4})", text):
        *either, year = map(int, found.groups())
        month, day = sorted(either)
        if month != day <= 12:
            return None
    else:
        return None
    with suppress(ValueError):
        return date(year, month, day) if 1800 < year < 2200 else None
    return None


def _time(header: Header, keyword: str) -> str:
    text = re.sub(r"^(?=\d:)", "0", header.term(keyword))
    with suppress(ValueError):
        if re.fullmatch(r"\d\d(\d\d(\d\d(\.\d{1,6})?)?)?", digits := re.sub("[-:]", "", text)):
            time.fromisoformat(digits)
            return digits
    return ""


def identity(header: Header) -> Identity:
    born, taken = (_date(header, keyword) for keyword in ("PatientBirthDate", "StudyDate"))
    return Identity(
        header.text("PatientName"),
        header.text("PatientID"),
        born.isoformat() if born else "",
        header.term("PatientSex"),
        taken.isoformat() if taken else "",
    )


def age(header: Header) -> int | None:
    """In whole years. Anonymisers often write an age of 0, or the study's date as the date of birth."""
    if stated := re.fullmatch(r"(\d+(?:[.,]\d+)?) ?(?:([DWMY]).*)?", header.term("PatientAge")):
        years = float(stated[1].replace(",", ".")) / _UNITS_IN_A_YEAR[stated[2] or ""]
        if 0 < years <= _OLDEST:
            return int(years)
    dates = (_date(header, f"{event}Date") for event in ("Study", "Acquisition", "Series", "Content"))
    born, taken = _date(header, "PatientBirthDate"), next(filter(None, dates), None)
    if not (born and taken and born < taken):
        return None
    birthdays = taken.year - born.year - ((taken.month, taken.day) < (born.month, born.day))
    return birthdays if birthdays <= _OLDEST else None


def study(header: Header) -> Mapping[str, str]:
    return {
        "StudyInstanceUID": str(header.uid("StudyInstanceUID")),
        "SeriesInstanceUID": str(header.uid("SeriesInstanceUID")),
        "SOPInstanceUID": str(header.uid("SOPInstanceUID") or header.uid("MediaStorageSOPInstanceUID")),
        "SOPClassUID": str(header.sop_class),
        "StudyTime": _time(header, "StudyTime"),
    }


def _stored(header: Header, keywords: Iterable[str]) -> dict[str, bytes]:
    """Text byte for byte, since a header may misname its character set. Dates and times in today's form."""

    def value(keyword: str) -> bytes:
        match dictionary_VR(keyword):
            case "DA":
                return f"{day:%Y%m%d}".encode() if (day := _date(header, keyword)) else b""
            case "TM":
                return _time(header, keyword).encode()
            case "CS":
                return "\\".join(header.terms(keyword)).encode("ascii", "replace")
            case _:
                return header.stored(keyword).rstrip(b" \0")

    values = {keyword: value(keyword) for keyword in keywords if header.element(keyword) is not None}
    return {keyword: stored for keyword, stored in values.items() if stored}


def shared_attributes(header: Header) -> StoredAttributes:
    sequences = {}
    for keyword, (required, optional) in _SHARED_SEQUENCES.items():
        items = (_stored(item, required + optional) for item in header.items(keyword))
        if whole := [item for item in items if item and item.keys() >= set(required)]:
            sequences[keyword] = whole
    return {**_stored(header, _SHARED), **sequences}

"""A reading as three DICOM objects that a PACS files inside the source film's study."""

import re
from collections.abc import Mapping
from datetime import datetime
from io import BytesIO

import highdicom as hd
import numpy as np
import pydicom
from pydicom import Dataset, uid
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code
from pydicom.valuerep import validate_value

from zsdx import __version__
from zsdx.config import DISCLAIMER
from zsdx.errors import ExportError
from zsdx.films.dicom import STUDY_KEYWORDS
from zsdx.films.quiet import QUIET
from zsdx.pacs.capture import capture
from zsdx.reports import wording
from zsdx.reports.pdf import pdf_report
from zsdx.scoring.reading import Reading

_UTF8 = "ISO_IR 192"
_SERIES = 9000
_SCHEME = "99ZSDX"
_SCORE, _SHARE, _DESCRIPTION, _STANDING = (
    Code(value, _SCHEME, meaning)
    for value, meaning in (
        ("SCORE", "How strongly the film shows the description"),
        ("DIFFERENTIAL", "Share of the differential"),
        ("DESCRIPTION", "Description of the disease"),
        ("STANDING", "Standing and cautions"),
    )
)


def _source(study: Mapping[str, str]) -> Dataset:
    """The film's header. Identity is copied as it stands; a malformed date, time or sex is left empty."""
    source = Dataset()
    for keyword in STUDY_KEYWORDS:
        value, kind = study.get(keyword, ""), pydicom.datadict.dictionary_VR(keyword)
        if kind in ("DA", "TM"):
            value = re.sub(r"[-/:]" if kind == "TM" else r"\D", "", value)  # as older machines wrote them
            try:
                validate_value(kind, value, pydicom.config.RAISE)
            except ValueError:
                value = ""
        setattr(source, keyword, value)
    source.PatientSex = source.PatientSex.upper() if source.PatientSex.upper() in ("M", "F", "O") else ""
    return source


def _series(number: int, description: str) -> dict[str, object]:
    return {
        "series_instance_uid": hd.UID(),
        "series_number": _SERIES + number,
        "series_description": f"zsdx {description} (research use)",
        "sop_instance_uid": hd.UID(),
        "instance_number": 1,
        "manufacturer": "zsdx",
        "software_versions": __version__,
        "specific_character_set": _UTF8,
    }


def _reference(source: Dataset) -> list[Dataset]:
    item = Dataset()
    item.ReferencedSOPClassUID, item.ReferencedSOPInstanceUID = source.SOPClassUID, source.SOPInstanceUID
    return [item]


def _picture(reading: Reading, source: Dataset) -> Dataset:
    picture = hd.sc.SCImage(
        np.asarray(capture(reading)),
        "RGB",
        8,
        "PATIENT",
        source.StudyInstanceUID,
        patient_orientation=("L", "F"),
        **_series(1, "heatmap"),  # type: ignore[arg-type]
    )
    picture.BodyPartExamined, picture.BurnedInAnnotation = "CHEST", "YES"
    picture.SourceImageSequence = _reference(source)
    return picture


def _document(reading: Reading, opinion: wording.Opinion, source: Dataset) -> Dataset:
    document = hd.SOPClass(
        source.StudyInstanceUID,
        sop_class_uid=uid.EncapsulatedPDFStorage,
        modality="DOC",
        transfer_syntax_uid=uid.ExplicitVRLittleEndian,
        **_series(3, "report"),  # type: ignore[arg-type]
    )
    pdf = pdf_report([reading], opinions=[opinion])
    document.ConversionType, document.BurnedInAnnotation = "WSD", "YES"
    document.AcquisitionDateTime = f"{datetime.now():%Y%m%d%H%M%S}"
    document.DocumentTitle, document.ConceptNameCodeSequence = "Chest X-ray reading", []
    document.SourceInstanceSequence = _reference(source)
    document.MIMETypeOfEncapsulatedDocument = "application/pdf"
    document.EncapsulatedDocument, document.EncapsulatedDocumentLength = (
        pdf + b"\0" * (len(pdf) % 2),
        len(pdf),
    )
    return document


def _text(name: Code, words: str) -> hd.sr.ContentItem:
    # DICOM text may hold line breaks, but no other control character.
    lines = ("".join(c if c.isprintable() else " " for c in line) for line in words.splitlines())
    return hd.sr.TextContentItem(name, "\r\n".join(lines), "CONTAINS")


def _container(name: Code, items: list[hd.sr.ContentItem], root: bool = False) -> hd.sr.ContentItem:
    container = hd.sr.ContainerContentItem(name, False, relationship_type=None if root else "CONTAINS")
    container.ContentSequence = hd.sr.ContentSequence(items)
    return container


def _structured(reading: Reading, opinion: wording.Opinion, source: Dataset) -> Dataset:
    def number(name: Code, value: float) -> hd.sr.ContentItem:
        return hd.sr.NumContentItem(name, round(value, 4), codes.UCUM.NoUnits, relationship_type="CONTAINS")

    def row(name: str) -> hd.sr.ContentItem:
        items = [_text(codes.DCM.Finding, name), number(_SHARE, reading.differential[name])]
        if disease := reading.diseases.get(name):
            items += [
                number(_SCORE, reading.scores[name]),
                _text(_DESCRIPTION, disease.description),
                _text(_STANDING, wording.standing(disease)),
                *(_text(codes.SCT.FindingSite, place) for place in [reading.places[name]] if place),
            ]
        return _container(codes.DCM.Findings, items)

    said = [*reading.alerts, *wording.findings(reading), *wording.reminders(reading), *reading.notes]
    content = [
        hd.sr.ImageContentItem(
            codes.DCM.SourceOfMeasurement,
            source.SOPClassUID,
            source.SOPInstanceUID,
            relationship_type="CONTAINS",
        ),
        *(_text(codes.DCM.Finding, sentence) for sentence in said),
        *map(row, reading.differential),
        _text(codes.DCM.Impression, f"Clinician: {wording.AGREEMENT[opinion.agrees]}. {opinion.impression}"),
        _text(codes.DCM.AlgorithmVersion, f"zsdx {__version__}, model {reading.model_version}"),
        _text(codes.DCM.Comment, f"{DISCLAIMER} {wording.NUMBERS} {wording.LIMITS}"),
    ]
    return hd.sr.ComprehensiveSR(
        [source],
        _container(Code("18748-4", "LN", "Diagnostic Imaging Report"), content, root=True),
        is_complete=True,
        coding_schemes=[hd.coding_schemes.CodingSchemeIdentificationItem(_SCHEME, "zsdx")],
        **_series(2, "findings"),  # type: ignore[arg-type]
    )


def dicom_objects(reading: Reading, opinion: wording.Opinion | None = None) -> dict[str, bytes]:
    """A Secondary Capture, a Structured Report and an Encapsulated PDF, by file name."""
    if not reading.film.in_study:
        raise ExportError(f"{reading.film.name} is not a DICOM file with a study to add the results to.")
    opinion, files = opinion or wording.Opinion(), {}
    with QUIET:
        source = _source(reading.film.study)
        made = {
            "heatmap": _picture(reading, source),
            "findings": _structured(reading, opinion, source),
            "report": _document(reading, opinion, source),
        }
        for kind, dataset in made.items():
            dataset.copy_patient_and_study_information(source)
            dataset.save_as(packed := BytesIO(), enforce_file_format=True)
            files[f"{kind}-{dataset.SOPInstanceUID}.dcm"] = packed.getvalue()
    return files

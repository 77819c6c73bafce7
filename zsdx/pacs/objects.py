"""A reading as three DICOM objects that a PACS files inside the source film's study."""

import hashlib
import uuid
from datetime import datetime
from io import BytesIO
from typing import Any

import highdicom as hd
import numpy as np
from pydicom import Dataset, uid
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from zsdx import __version__
from zsdx.config import DISCLAIMER
from zsdx.errors import ExportError
from zsdx.films.kind import MANUFACTURER
from zsdx.films.quiet import QUIET
from zsdx.pacs.capture import capture, sides_are_known
from zsdx.pacs.study import join_study, source_reference, stand_in
from zsdx.reports import wording
from zsdx.reports.pdf import pdf_report
from zsdx.scoring.reading import Reading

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


def _derived_uid(*parts: object) -> str:
    """The same for the same parts (PS3.5 B.2)."""
    return f"2.25.{uuid.uuid5(uuid.NAMESPACE_OID, ascii(parts)).int}"


def _instance_uid(kind: str, reading: Reading, opinion: wording.Opinion | None = None) -> str:
    """A repeat gets the same UID, so it replaces its object. Another film, question or opinion does not.

    The pixels and the patient count too, since careless software gives many films one UID.
    """
    film = reading.film
    return _derived_uid(
        kind,
        dict(film.study),
        film.shared_attributes.get("PatientID"),
        film.shared_attributes.get("PatientName"),
        hashlib.sha256(film.pixels.tobytes()).hexdigest(),
        reading.model_version,
        sorted((name, each.description, wording.standing(each)) for name, each in reading.diseases.items()),
        opinion and (opinion.impression, opinion.agrees),
    )


def _series(
    number: int, kind: str, reading: Reading, opinion: wording.Opinion | None = None
) -> dict[str, Any]:
    instance = _instance_uid(kind, reading, opinion)
    return {
        "series_instance_uid": _derived_uid("series", instance),
        "series_number": _SERIES + number,
        "series_description": f"zsdx {kind} (research use)",
        "sop_instance_uid": instance,
        "instance_number": 1,
        "manufacturer": MANUFACTURER,
        "software_versions": __version__,
    }


def _picture(reading: Reading) -> Dataset:
    picture = hd.sc.SCImage(
        np.asarray(capture(reading)),
        "RGB",
        8,
        "PATIENT",
        reading.film.study["StudyInstanceUID"],
        patient_orientation=("L", "F"),
        **_series(1, "heatmap", reading),
    )
    if not sides_are_known(reading):
        picture.PatientOrientation = []
    picture.ImageType = ["DERIVED", "SECONDARY"]
    picture.BodyPartExamined, picture.BurnedInAnnotation = "CHEST", "YES"
    if reference := source_reference(reading.film):
        picture.SourceImageSequence = [reference]
    return picture


def _document(reading: Reading, opinion: wording.Opinion) -> Dataset:
    document = hd.SOPClass(
        reading.film.study["StudyInstanceUID"],
        sop_class_uid=uid.EncapsulatedPDFStorage,
        modality="DOC",
        transfer_syntax_uid=uid.ExplicitVRLittleEndian,
        **_series(3, "report", reading, opinion),
    )
    pdf = pdf_report([reading], opinions=[opinion])
    document.ConversionType, document.BurnedInAnnotation = "WSD", "YES"
    document.AcquisitionDateTime = f"{datetime.now().astimezone():%Y%m%d%H%M%S%z}"
    document.DocumentTitle, document.ConceptNameCodeSequence = "Chest X-ray reading", []
    if reference := source_reference(reading.film):
        document.SourceInstanceSequence = [reference]
    document.MIMETypeOfEncapsulatedDocument = "application/pdf"
    document.EncapsulatedDocument = pdf + bytes(len(pdf) % 2)  # a value's length must be even
    document.EncapsulatedDocumentLength = len(pdf)
    return document


def _text(name: Code, words: str) -> hd.sr.ContentItem:
    # DICOM text may hold line breaks, but no other control character.
    lines = ("".join(c if c.isprintable() else " " for c in line) for line in words.splitlines())
    return hd.sr.TextContentItem(name, "\r\n".join(lines), "CONTAINS")


def _container(name: Code, items: list[hd.sr.ContentItem], root: bool = False) -> hd.sr.ContentItem:
    container = hd.sr.ContainerContentItem(name, False, relationship_type=None if root else "CONTAINS")
    container.ContentSequence = hd.sr.ContentSequence(items)
    return container


def _cited(reference: Dataset) -> hd.sr.ContentItem:
    # Readers of reports reject an image item whose class they do not know for an image's.
    is_image = "Image Storage" in reference.ReferencedSOPClassUID.name
    item = hd.sr.ImageContentItem if is_image else hd.sr.CompositeContentItem
    return item(
        codes.DCM.SourceOfMeasurement,
        reference.ReferencedSOPClassUID,
        reference.ReferencedSOPInstanceUID,
        relationship_type="CONTAINS",
    )


def _structured(reading: Reading, opinion: wording.Opinion) -> Dataset:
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

    said = [*reading.alerts, *wording.findings(reading), *wording.caveats(reading), *reading.notes]
    reference = source_reference(reading.film)
    content = [
        *([_cited(reference)] if reference else []),
        *(_text(codes.DCM.Finding, sentence) for sentence in said),
        *map(row, reading.differential),
        _text(codes.DCM.Impression, f"Clinician: {opinion.verdict}. {opinion.impression}"),
        _text(codes.DCM.AlgorithmVersion, f"zsdx {__version__}, model {reading.model_version}"),
        _text(codes.DCM.Comment, f"{DISCLAIMER} {wording.NUMBERS} {wording.LIMITS}"),
    ]
    report = hd.sr.ComprehensiveSR(
        [stand_in(reading.film)],
        _container(Code("18748-4", "LN", "Diagnostic Imaging Report"), content, root=True),
        is_complete=True,
        coding_schemes=[hd.coding_schemes.CodingSchemeIdentificationItem(_SCHEME, "zsdx")],
        **_series(2, "findings", reading, opinion),
    )
    if reference:
        [study] = report.CurrentRequestedProcedureEvidenceSequence
        study.ReferencedSeriesSequence[0].ReferencedSOPSequence = [reference]
    else:
        del report.CurrentRequestedProcedureEvidenceSequence
    return report


def dicom_objects(reading: Reading, opinion: wording.Opinion | None = None) -> dict[str, bytes]:
    """A Secondary Capture, a Structured Report and an Encapsulated PDF, by file name."""
    if not reading.film.in_study:
        raise ExportError(f"{reading.film.name} is not a DICOM file with a study to add the results to.")
    opinion, files = opinion or wording.Opinion(), {}
    with QUIET:
        made = {
            "heatmap": _picture(reading),
            "findings": _structured(reading, opinion),
            "report": _document(reading, opinion),
        }
        for kind, dataset in made.items():
            join_study(dataset, reading.film)
            dataset.save_as(packed := BytesIO(), enforce_file_format=True)
            files[f"{kind}-{dataset.SOPInstanceUID}.dcm"] = packed.getvalue()
    return files

import io
import subprocess
from dataclasses import replace

import numpy as np
import pydicom
import pytest
from PIL import Image
from pydicom import uid
from pypdf import PdfReader

import zsdx
from tests.support import forms
from tests.support.programs import need
from tests.support.samples import CHEST
from zsdx.notices import Notice, NoticeKind

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

PIXELS = forms.bits(8)[::4, ::4].copy()
STUDY = {"StudyInstanceUID": "1.2.3", "SeriesInstanceUID": "1.2.3.4", "SOPInstanceUID": "1.2.3.4.5"}


def source(pixels=PIXELS, **attributes):
    """Bytes are stored as they are."""
    stored = {keyword: value for keyword, value in attributes.items() if isinstance(value, bytes)}
    others = {keyword: value for keyword, value in attributes.items() if keyword not in stored}
    return forms.careless(forms.dataset(pixels, 8, **STUDY | others), **stored)


@pytest.fixture(scope="module")
def masses(model, chest):
    return model.read([chest], [model.describe("Masses", "Masses in both lungs.")])[0]


def export(reading, content, opinion=None):
    return zsdx.dicom_objects(replace(reading, film=zsdx.read_film(content)), opinion)


def opened(files):
    return [pydicom.dcmread(io.BytesIO(packed)) for packed in files.values()]


def errors(files, folder):
    """What dciodvfy finds wrong with each, and DCMTK with the report."""
    need("dciodvfy", "dicom3tools")
    need("dsrdump", "dcmtk")
    said = []
    for name, packed in files.items():
        (folder / name).write_bytes(packed)
        for program in ["dciodvfy", "dsrdump"] if name.startswith("findings") else ["dciodvfy"]:
            done = subprocess.run([program, folder / name], capture_output=True, errors="replace")
            said += done.stderr.splitlines()
    return [line for line in said if line.startswith(("Error", "E:", "F:"))]


SOURCES = {
    "RG1": CHEST.read_bytes,
    "Cyrillic": lambda: source(SpecificCharacterSet="ISO_IR 144", PatientName="Иванов^Иван"),
    "Japanese": lambda: source(SpecificCharacterSet="\\ISO 2022 IR 87", PatientName="Yamada^Tarou=山田^太郎"),
    "markup": lambda: source(PatientName="O'Neil <b>&"),
}


@pytest.mark.parametrize("name", ["Masses", "Ödem\\=1+1 肺"])
@pytest.mark.parametrize("form", SOURCES)
def test_results_join_the_study_and_are_valid(form, name, model, tmp_path):
    content = SOURCES[form]()
    original = pydicom.dcmread(io.BytesIO(content))
    [reading] = model.read([zsdx.read_film(content)], [model.describe(name, "Masses.\nNo effusion.")])
    files = zsdx.dicom_objects(reading, zsdx.Opinion("a\\b\t<i>", True))
    assert not errors(files, tmp_path)
    picture, findings, document = made = opened(files)
    for keyword in ("StudyInstanceUID", "PatientName", "PatientID"):
        assert [str(dataset.get(keyword)) for dataset in made] == [str(original.get(keyword, ""))] * 3
    assert picture.SourceImageSequence[0].ReferencedSOPInstanceUID == original.SOPInstanceUID
    values = [element.value for element in findings.iterall()]
    assert name in values
    assert round(reading.scores[name], 4) in values
    assert name[:6] in PdfReader(io.BytesIO(document.EncapsulatedDocument)).pages[0].extract_text()


COPIED = [
    *("SpecificCharacterSet", "TimezoneOffsetFromUTC", "PatientBirthDate", "PatientBirthTime", "PatientSex"),
    *("PatientAge", "PatientSize", "PatientWeight", "PatientComments", "PatientIdentityRemoved"),
    *(
        "StudyDate",
        "StudyTime",
        "SOPClassUID",
        "SOPInstanceUID",
        "SeriesInstanceUID",
        "QualityControlSubject",
    ),
]


@pytest.mark.parametrize("value", forms.MALFORMED[::2], ids=ascii)
def test_a_header_full_of_malformed_values_gives_valid_objects(value, masses, tmp_path):
    files = export(masses, source(PatientID="7", **dict.fromkeys(COPIED, value)))
    assert not errors(files, tmp_path)
    assert [(each.PatientID, each.StudyInstanceUID) for each in opened(files)] == [("7", "1.2.3")] * 3


@pytest.mark.parametrize("sop_class", ["1.2.392.200036.9125.1.1.2", uid.DigitalXRayImageStorageForProcessing])
def test_a_film_of_any_class_is_cited_by_that_class(sop_class, masses, tmp_path):
    files = export(masses, source(SOPClassUID=sop_class))
    assert not errors(files, tmp_path)
    for each in opened(files):
        assert {cited.value for cited in each.iterall() if cited.keyword == "ReferencedSOPClassUID"} == {
            sop_class
        }


@pytest.mark.parametrize("character_set", [b"ISO_IR 100", b"", b"ISO_IR 192", b"GBK", b"no such set"])
def test_text_keeps_its_bytes_whatever_character_set_is_named(character_set, reading):
    text = {
        "PatientName": "林秋禾".encode("gbk"),
        "ReferringPhysicianName": "高橋".encode("shift_jis"),
        "PatientID": b"4041\\24",
        "StudyDescription": b"PA\\LAT",
    }
    for each in opened(export(reading, source(SpecificCharacterSet=character_set, **text))):
        assert {keyword: each.get_item(keyword).value.strip() for keyword in text} == text


@pytest.mark.parametrize(("encoding", "name"), [("WINDOWS-1251", "Иванов^Иван"), ("CP1250", "Dvořák^Šárka")])
def test_a_character_set_that_the_standard_lacks_is_turned_into_utf8(encoding, name, masses):
    content = source(SpecificCharacterSet=encoding.encode(), PatientName=name.encode(encoding))
    made = opened(export(masses, content))
    assert [(each.SpecificCharacterSet, each.PatientName) for each in made] == [("ISO_IR 192", name)] * 3


def test_the_patients_and_the_studys_attributes_are_kept(masses, tmp_path):
    kept = {
        "PatientIdentityRemoved": "YES",
        "DeidentificationMethodCodeSequence": forms.item(
            CodeValue="113100",
            CodingSchemeDesignator="DCM",
            CodeMeaning="Basic Application Confidentiality Profile",
        ),
        "OtherPatientIDsSequence": forms.item(PatientID="A1", TypeOfPatientID="TEXT"),
        "IssuerOfAccessionNumberSequence": forms.item(LocalNamespaceEntityID="RIS"),
        "IssuerOfPatientID": "WARD9",
        "PatientAge": "063Y",
        "TimezoneOffsetFromUTC": "+0900",
    }
    files = export(masses, source(**kept, StudyDate=b"1999.12.31", StudyTime=b"9:30:00", PatientSex=b"f"))
    assert not errors(files, tmp_path)
    expected = kept | {"StudyDate": "19991231", "StudyTime": "093000", "PatientSex": "F"}
    for each in opened(files):
        assert {keyword: each.get(keyword) for keyword in expected} == expected


def test_a_repeat_replaces_its_objects_and_nothing_else_does(masses, model, chest):
    first = export(masses, source())
    assert list(export(masses, source())) == list(first)
    assert all(each.SOPInstanceUID in name for name, each in zip(first, opened(first), strict=True))
    [effusion] = model.read([chest], [model.describe("Masses", "Effusion.")])
    for other in (
        export(masses, source(SOPInstanceUID="1.2.9")),
        export(masses, source(PIXELS[1:])),
        export(masses, source(PatientID="8")),
        export(effusion, source()),
    ):
        assert not first.keys() & other.keys()
    [unchanged] = first.keys() & export(masses, source(), zsdx.Opinion("Metastases.")).keys()
    assert unchanged.startswith("heatmap")


def test_our_results_are_never_read_as_films(masses):
    dark = replace(masses, heatmaps={"Masses": np.zeros((8, 8), np.float32)})
    files = zsdx.dicom_objects(dark)
    for packed in files.values():
        with pytest.raises(zsdx.FilmError, match="a result that zsdx exported"):
            zsdx.read_film(packed)
    picture = opened(files)[0]
    del picture.Manufacturer
    for stripped in (
        forms.saved(picture),
        forms.picture(Image.fromarray(picture.pixel_array).reduce(2), "JPEG"),
    ):
        with pytest.raises(zsdx.FilmError, match="zsdx heatmap"):
            zsdx.read_film(stripped)


def test_sides_are_stated_unless_the_film_looks_mirrored(masses, tmp_path):
    assert opened(zsdx.dicom_objects(masses))[0].PatientOrientation == ["L", "F"]
    files = zsdx.dicom_objects(replace(masses, notes=(Notice(NoticeKind.MIRRORED, "It looks mirrored."),)))
    assert not opened(files)[0].PatientOrientation
    assert not errors(files, tmp_path)


def test_a_picture_has_no_study_to_join(masses):
    with pytest.raises(zsdx.ExportError, match="not a DICOM file"):
        export(masses, forms.picture(forms.grey()))

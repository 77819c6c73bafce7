import io
import os
import shutil
import subprocess

import pydicom
import pytest
from pypdf import PdfReader

import zsdx
from tests.support import forms
from tests.support.samples import CHEST


def pages(pdf):
    return [" ".join(page.extract_text().split()) for page in PdfReader(io.BytesIO(pdf)).pages]


SOURCES = {
    "RG1": CHEST.read_bytes,
    "Cyrillic": lambda: forms.patient("Иванов^Иван", "1"),
    "Japanese": lambda: forms.patient("Yamada^Tarou=山田^太郎", "1"),
    "old dates": lambda: forms.patient(
        "O'Neil <b>&", "1", "1999.12.31", StudyTime="12:30:00", PatientSex="U"
    ),
}


@pytest.mark.filterwarnings("ignore:Invalid value")
@pytest.mark.parametrize("source", SOURCES)
def test_dicom_results_join_the_study_and_are_valid(source, model, tmp_path):
    if not shutil.which("dciodvfy"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs dciodvfy, from dicom3tools")
    content, name = SOURCES[source](), "Ödem\\=1+1"
    original = pydicom.dcmread(io.BytesIO(content))
    [reading] = model.read([zsdx.read_film(content)], [model.describe(name, "Masses.\nNo effusion.")])
    made = []
    for file, packed in zsdx.dicom_objects(reading, zsdx.Opinion("a\\b\t<i>", True)).items():
        (tmp_path / file).write_bytes(packed)
        checked = subprocess.run(["dciodvfy", tmp_path / file], capture_output=True)
        assert b"Error" not in checked.stderr + checked.stdout
        made.append(pydicom.dcmread(tmp_path / file))
    for keyword in ("StudyInstanceUID", "PatientName", "PatientID"):
        assert [dataset[keyword].value for dataset in made] == [original[keyword].value] * 3
    picture, findings, document = made
    assert picture.pixel_array.shape[2] == 3
    values = [element.value for element in findings.iterall()]
    assert name in values
    assert round(reading.scores[name], 4) in values
    assert name in " ".join(pages(document.EncapsulatedDocument))


def test_a_picture_has_no_study_to_join(model, library):
    [reading] = model.read([zsdx.read_film(forms.picture(forms.grey()))], library[:1])
    with pytest.raises(zsdx.ExportError, match="not a DICOM file"):
        zsdx.dicom_objects(reading)

import csv
import io
import os
import shutil
import subprocess
from dataclasses import replace

import pydicom
import pytest
from pypdf import PdfReader

import zsdx
from tests.support import forms
from tests.support.samples import CHEST
from zsdx.films import Identity
from zsdx.reports import wording
from zsdx.reports.streams import Format


def pages(pdf):
    return [" ".join(page.extract_text().split()) for page in PdfReader(io.BytesIO(pdf)).pages]


def test_the_pdf_has_the_film_heatmaps_scores_and_exact_descriptions(reading):
    pdf = zsdx.pdf_report([reading])
    text = " ".join(pages(pdf))
    for name, disease in reading.diseases.items():
        assert f"{name}: {reading.scores[name]:.2f}" in text
        assert disease.description in text
    assert all("9RG1" in page and reading.model_version in page for page in pages(pdf))
    assert sum(len(page.images) for page in PdfReader(io.BytesIO(pdf)).pages) > len(reading.scores) // 2


@pytest.mark.parametrize("name", ["Müller^Jörg", "Иванов", "山田^太郎", "O'Neil <b>&"])
def test_text_stays_text_in_the_pdf(name, model, chest):
    words = 'Masses. <img src="x"> ![a](http://localhost/a) &amp;'
    readings = model.read([replace(chest, identity=Identity(name))], [model.describe("=1+1 <i>", words)])
    text = "".join(pages(zsdx.pdf_report(readings))).replace(" ", "")
    for typed in (name, words, "=1+1 <i>"):
        assert typed.replace(" ", "") in text


def test_a_deidentified_pdf_names_neither_patient_nor_file(reading):
    pdf = zsdx.pdf_report([reading], True, [zsdx.Opinion("As on 2004-08-26, for 9rg1.")])
    everything = " ".join(pages(pdf)) + str(PdfReader(io.BytesIO(pdf)).metadata)
    assert "RG1" not in everything
    assert "2004" not in everything


def test_each_page_names_its_own_patient(model, chest):
    films = [replace(chest, identity=Identity(name)) for name in ("First", "Second")]
    long = model.describe("Long", "Masses in both lungs.\n" * 120)
    named = [
        ("First" in page, "Second" in page) for page in pages(zsdx.pdf_report(model.read(films, [long])))
    ]
    half = len(named) // 2
    assert named == [(True, True)] + [(True, False)] * half + [(False, True)] * half


def test_a_spreadsheet_runs_nothing_from_the_csv(model, chest):
    form = Format("csv", ["=1+1"])
    [reading] = model.read([replace(chest, name="@x.dcm")], [model.describe("=1+1", "Masses")])
    header, row = csv.reader([form.heading(), form.entry(reading)])
    assert (header[2], row[0]) == ("'=1+1", "'@x.dcm")


def test_reminders_are_given_where_they_matter(model, library, data):
    def said(label, view):
        records = [record for record in data.split("val") if record.expert_labels == {label}][:5]
        films = [replace(zsdx.read_film(record.path), view=view) for record in records]
        return [sentence for reading in model.read(films, library) for sentence in wording.reminders(reading)]

    assert "This is an AP film, which enlarges the heart." in said("Cardiomegaly", "AP")
    assert "AP film" not in str(said("Cardiomegaly", "PA"))
    assert "A clear film does not exclude COVID-19" in str(said("No Finding", "PA"))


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

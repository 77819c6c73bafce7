import csv
import io
from dataclasses import replace

import pytest
from pypdf import PdfReader

import zsdx
from zsdx.films import Identity
from zsdx.reports.streams import as_csv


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
    pdf = zsdx.pdf_report([reading], deidentify=True)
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
    assert named == [(True, False)] * half + [(False, True)] * half


def test_a_spreadsheet_runs_nothing_from_the_csv(model, chest):
    out = io.StringIO()
    as_csv(out, ["=1+1"])(model.read([replace(chest, name="@x.dcm")], [model.describe("=1+1", "Masses")])[0])
    header, row = csv.reader(io.StringIO(out.getvalue()))
    assert (header[2], row[0]) == ("'=1+1", "'@x.dcm")

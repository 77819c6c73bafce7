"""Signs that cannot be seen and doubtful clauses are named wherever a score is."""

import io
import json
from dataclasses import replace

import pytest
from pypdf import PdfReader

import zsdx
from zsdx.reports import wording
from zsdx.reports.streams import Format


@pytest.fixture(scope="module")
def gapped(model, chest):
    dissection = model.describe("Dissection", "A widened mediastinum and a mass. No rib fracture.")
    haze = model.describe("Haze", "Haze. No effusion.")
    haze = replace(haze, clauses=(haze.clauses[0], replace(haze.clauses[1], doubtful=True)))
    return model.read([chest], [dissection, haze])[0]


def test_the_headline_says_what_its_score_leaves_out(gapped):
    assert "cannot assess wide mediastinum)" in " ".join(wording.findings(gapped))


def test_the_first_page_and_the_csv_name_both(gapped):
    first_page = PdfReader(io.BytesIO(zsdx.pdf_report([gapped]))).pages[0].extract_text()
    for text in (" ".join(first_page.split()), Format("csv", list(gapped.scores)).entry(gapped)):
        assert "Dissection: The score leaves out what the model cannot assess: wide mediastinum." in text
        assert "Haze: Doubtful" in text
        assert "fracture" not in text


def test_json_names_both(gapped):
    line = json.loads(Format("jsonl", list(gapped.scores)).entry(gapped))
    assert line["unseen"] == {"Dissection": ["wide mediastinum"]}
    assert line["doubtful"] == {"Haze": ["effusion"]}

"""The table, the CSV and the JSON lines."""

import json
from dataclasses import replace

import pytest

from tests.support.commands import csv_rows
from zsdx import FilmError
from zsdx.reports.spreadsheet import CsvRow, csv_table, headings
from zsdx.reports.streams import Format, Kind


@pytest.fixture(scope="module")
def seen(model, chest):
    return model.see(chest)


@pytest.mark.parametrize("name", ["@x.dcm", "a\r=1+1", "\r=1", 'a\n"b', " =1"])
def test_a_name_stays_one_cell_that_no_spreadsheet_runs(name):
    form = Format(Kind.CSV, ["=1+1"])
    [row] = csv_rows((form.heading() + form.entry(FilmError(name, "Empty."))).encode())
    assert (row["file"], row["'=1+1"]) == (name if name[0] == "a" else f"'{name}", "")


def test_no_disease_repeats_a_heading():
    names = ["file", "Model", "file (score)", "=1", "'=1", "Mass"]
    scores = ["file (score)", "Model (score)", "file (score) (score)", "'=1", "'=1 (score)", "Mass"]
    assert headings(names)[:11] == ["file", "status", *scores, "best fit", "note", "model"]


def test_the_app_and_the_command_line_write_the_same_csv(reading):
    names, results = list(reading.diseases), [reading, FilmError("b", "Empty.")]
    form = Format(Kind.CSV, names)
    streamed = form.heading() + "".join(map(form.entry, results))
    whole = csv_table(names, [CsvRow(reading.film.name, reading), CsvRow("b", results[1])])
    assert whole.decode("utf-8-sig") == streamed
    assert [(row["patient ID"], row["note"]) for row in csv_rows(whole)][1:] == [("", "Empty.")]
    assert csv_rows(whole)[0]["patient ID"] == "9RG1"


def test_every_form_names_the_examples_adaptation_model_and_cautions(model, seen):
    words = replace(model.describe("Mine", "Masses"), caution="Not for children.")
    [reading] = model.read([seen], [model.refine(words, [seen]), model.describe("Plain", "Effusion")])
    reading = replace(reading, adaptation="adapted to Ward 9")
    forms = {kind: Format(kind, ["Mine", "Plain"]) for kind in Kind}
    for form in forms.values():
        assert all(said in form.entry(reading) for said in (model.version, "Ward 9", "Not for children."))
    assert "Mine was refined by 1 confirmed film." in forms[Kind.TABLE].entry(reading)
    [row] = csv_rows((forms[Kind.CSV].heading() + forms[Kind.CSV].entry(reading)).encode())
    assert row["examples"] == "Mine was refined by 1 confirmed film."
    line = json.loads(forms[Kind.JSONL].entry(reading))
    assert line["examples"] == {"Mine": {"confirmed": 1, "negatives": 0}}
    assert line["cautions"] == {"Mine": ["Not for children."]}

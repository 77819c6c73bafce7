"""Tables as people and spreadsheets save them."""

import csv
import io

import openpyxl
import pytest

from zsdx import tables
from zsdx.tables import HeadingsError, TableError, read_rows

NEEDED = ("name", "description")
ROWS = [
    {"name": "Löffler’s", "description": 'Haze, ± "fleeting"; in\nboth lungs'},
    {"name": "Œdème", "description": "5"},
]
CELLS = [["Our diseases"], [], ["Name", "DESCRIPTION "], *(list(row.values()) for row in ROWS), ["", ""]]


def as_text(delimiter):
    csv.writer(out := io.StringIO(), delimiter=delimiter).writerows(CELLS)
    return out.getvalue()


def as_workbook(**sheets):
    workbook = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append([int(cell) if cell.isdigit() else cell for cell in row])
    workbook.save(out := io.BytesIO())
    return out.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_each_of_excels_text_forms_gives_the_same_rows(encoding, delimiter):
    assert read_rows(as_text(delimiter).encode(encoding), NEEDED) == ROWS


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Иванов", "utf-8"), ("山田", "utf-8"), ("Ödem ÄÖÜ", "cp1252"), ("½ ¼ ®", "cp1252")],
)
def test_a_short_table_keeps_its_letters(name, encoding):
    assert read_rows(f"name,description\r\n{name},x\r\n".encode(encoding), NEEDED)[0]["name"] == name


def test_a_workbook_gives_the_same_rows_from_whichever_sheet_has_them():
    rows = read_rows(as_workbook(Notes=[["Read", "me"]], Diseases=CELLS), NEEDED)
    assert (rows, [row.number for row in rows]) == (ROWS, [4, 5])


def test_spaces_beside_quotes_and_repeated_headings_are_passed_over():
    typed = b'name, "description" \nA, "Haze, ""patchy"" , low" \nname,description\n"B" ,A 2" mass'
    assert [row["description"] for row in read_rows(typed, NEEDED)] == ['Haze, "patchy" , low', 'A 2" mass']


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'name,description\nA,x\nB,"Haze\nC,y\n', "row 3 has a quote that is not closed"),
        (b'name,description\nA,"Haze\nB,"Mass, left"\n', "row 2 has a quote that is not closed"),
        (b'"name,description\nA,x\n', "row 1 has a quote that is not closed"),
        (b"name,description\nA,Haze, low\n", "row 2 has too many cells, from 'low'"),
        (b"name,description,\nA,x,\nB,Haze,low\n", "row 3 has too many cells"),
        (b"name,description,Name\nA,x,B\n", "two columns called name"),
        (as_workbook(Old=CELLS, New=CELLS), "sheets Old and New"),
        (as_workbook(Cut=CELLS)[:900], "not a whole .xlsx"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "old .xls"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_table_that_needs_a_guess_is_refused_with_the_cause(data, cause):
    with pytest.raises(TableError, match=cause):
        read_rows(data, NEEDED)


def test_a_table_of_something_else_is_told_apart():
    with pytest.raises(HeadingsError, match="name, description"):
        read_rows(b'"who";"what"\n"a";"b"', NEEDED)


@pytest.mark.parametrize(
    ("limit", "cause"), [("MAX_WORKBOOK_BYTES", "unpacks to"), ("MAX_WORKBOOK_CELLS", "cells")]
)
def test_a_workbook_has_a_size_limit(limit, cause, monkeypatch):
    monkeypatch.setattr(tables, limit, 5)
    with pytest.raises(TableError, match=cause):
        read_rows(as_workbook(Diseases=CELLS), NEEDED)

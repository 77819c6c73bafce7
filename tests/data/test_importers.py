"""Labelled films as users have them."""

import csv
import shutil

import openpyxl
import pytest

from tests.support import forms
from zsdx.data.datasets import DataFolder
from zsdx.data.importers import import_data
from zsdx.errors import DataError


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def labels(path):
    return {record.path.stem: set(record.labels) for record in import_data(path).records}


def test_a_folder_per_class_is_split_by_patient(tmp_path):
    touch(tmp_path, *(f"train/PNEUMONIA/person{n // 3}_virus_{n}.jpeg" for n in range(60)))
    touch(
        tmp_path, "test/pneumonia/person0_x.jpeg", "val/asthma/a.png", "train/asthma/.DS_Store", "README.txt"
    )
    for number in range(12):
        (tmp_path / "train" / "asthma" / str(number)).write_bytes(forms.patient("A", f"id{number // 2}"))
    records = import_data(tmp_path).records
    splits = {record.patient: {r.split for r in records if r.patient == record.patient} for record in records}
    assert max(map(len, splits.values())) == 1
    assert (len(splits), splits["person0"]) == (20 + 6 + 1, {"test"})
    kinds = {(min(record.labels), record.split) for record in records}
    assert kinds >= {(label, split) for label in ("Pneumonia", "asthma") for split in ("train", "val")}


@pytest.mark.parametrize(
    "table",
    [
        "\ufeffOur films;\r\n\r\nFile Name;DIAGNOSIS\r\n"
        "A.png;Asthma\r\nimg\\b.png;asthma, Mass\r\nc;Mass\r\ngone;Mass",
        "file,Asthma,Mass\na,1,0\nb,1,1\nc,0,1\nTotal,2,2",
        "file;Asthma;Mass\na;1,00;0.00\nb;1.000;1\nc;0,00;1,0\nd;-1,00;0",
        "file;Asthma;Mass;Site\na;WAHR;nein;A\nb;WAHR;ja;B\nc;FALSCH;Ja;A",
        "file,Asthma,Mass\na,x\nb,X,x\nc,,x",
        "file,labels,notes\na,Asthma\nb,Asthma|Mass,seen twice\nc,Mass",
        "image,label\na,Asthma\nb,Asthma\nb,mass\nc,Mass\nd,",
        "Path,Sex,Age,Asthma,Mass\nset/img/a.png,1,50,1.0,\nimg/b.png,0,60,1,1\nc.png,1,1,0,yes\nd.png,0,3,-1.0,0",
    ],
)
def test_a_label_table_as_people_write_it(table, tmp_path):
    touch(tmp_path, *(f"img/{name}.png" for name in "abcd"))
    (tmp_path / "mine.CSV").write_text(table, "utf-8")
    assert labels(tmp_path) == {"a": {"Asthma"}, "b": {"Asthma", "Mass"}, "c": {"Mass"}}


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("file,label\na.png,0\nb.png,1", "the disease's name"),
        ("file,label\na.png,Mass\nb.png,Mass", "two kinds"),
        ("file,label\nc.png,Mass", "Several files"),
        ("file,Mass,Asthma\na.png,1,0\nb.png,N/A,1", "row 3 has 'N/A' under Mass"),
        ("file,Mass,Asthma\na.png,1,0\nb.png,2,1\nx/c.png,0,1", "row 3 has '2' under Mass"),
        ("file,Mass,Asthma\na.png,1,\nb.png,?,1\nx/c.png,?,1", r"row 3 has '\?' under Mass"),
        ("file,label\na.png,Mass\nb.png,#N/A", "row 3 has '#N/A' under label"),
        ("file,label\na.png,Mass\nb.png,n.a.", "row 3 has 'n.a.' under label"),
        ("file,label,split\na.png,Mass,train\nb.png,Asthma,holdout", "row 3 has 'holdout' under split"),
        ('file,label\na.png,"Mass\nb.png,Asthma', "row 2 has a quote that is not closed"),
        ('file,label\na.png,"Mass\nb.png,Asthma"', "row 2 has .* under label"),
        ("file,label,split\na.png,Mass,train\na.png,Asthma,test", "Row 3 .* second patient or split"),
        *(
            (f"file;label\na.png;Mass\nb.png;{error}", f"row 3 has '{error}' under label")
            for error in ("#NV", "#N/D", "#Н/Д", "#PUUTTUU", "Err:502", "Fehler:522")
        ),
        ("file,Mass,Asthma\na.png,kweli,0\nb.png,uongo,1", "row 2 has 'kweli' under Mass"),
        ("file,Erguss,Asthma\na.png,,0\nb.png,*,1", r"row 3 has '\*' under Erguss"),
        ("file,Mass,Asthma,patient\na.png,1,0,1\nb.png,0,1\nx/c.png,0,1,2", "row 3 has fewer cells"),
        ("file,Mass,Asthma,notes\nb.png,1,\n" + "a.png,1,0,\n" * 9, "row 2 has fewer cells"),
        ("who,what\na.png,Mass", "no row with a column of films"),
    ],
)
def test_an_ambiguous_table_names_the_cause(table, cause, tmp_path):
    touch(tmp_path, "a.png", "b.png", "x/c.png", "y/c.png")
    (tmp_path / "t.csv").write_text(table)
    with pytest.raises(DataError, match=cause):
        import_data(tmp_path / "t.csv")


def distributed(data, root, **tables):
    root.mkdir()
    for name, source in tables.items():
        shutil.copy(data.root / "tables" / f"{source}.csv", root / f"{name}.csv")
    return root


def test_rsna_and_cohen_as_they_are_distributed(data, tmp_path):
    rsna = distributed(data, tmp_path / "rsna", stage_2_train_labels="stage_2_train_labels")
    clear, sick = "0004cfab-14fd-4e49-80ba-63a80b6bddd6", "00436515-870c-4b36-a041-de91049b9ab4"
    touch(rsna, *(f"stage_2_train_images/{name}.dcm" for name in (clear, sick)))
    assert labels(rsna) == {clear: {"No lung opacity"}, sick: {"Lung Opacity"}}
    boxes = max(record.boxes for record in import_data(rsna).records)
    assert [(box.x * 1024, box.h * 1024) for box in boxes] == [(264, 379), (562, 453)]
    cohen = distributed(data, tmp_path / "cohen", metadata="cohen_metadata")
    with (cohen / "metadata.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    touch(cohen, *(f"{row['folder']}/{row['filename']}" for row in rows))
    found = {record.path.name: record.labels for record in import_data(cohen).records}
    assert {"COVID-19"} in found.values()
    assert not [
        row for row in rows if row["filename"] in found and (row["view"] == "L" or row["modality"] == "CT")
    ]


@pytest.mark.parametrize(
    "heading", ["Patient No", "patient_number", "Pt. No.", "Patient #", "SubjectID", "MRN"]
)
def test_patients_and_splits_are_found_under_their_usual_headings(heading, tmp_path):
    touch(tmp_path, "a.png", "b.png")
    table = (
        f"Row,File,Patient Sex,Inpatient,{heading},Set,Mass\n1,a.png,1,0,7,Training,1\n2,b.png,0,0,8,TEST,0"
    )
    (tmp_path / "t.csv").write_text(table)
    found = [(record.patient, record.split, record.labels) for record in import_data(tmp_path).records]
    assert found == [("7", "train", {"Mass"}), ("8", "test", set())]


def test_a_patient_id_that_resembles_a_spreadsheets_error_is_kept(tmp_path):
    touch(tmp_path, "a.png", "b.png")
    (tmp_path / "t.csv").write_text("file,label,patient\na.png,Mass,#A12\nb.png,Asthma,ID:502")
    assert {record.patient for record in import_data(tmp_path).records} == {"#A12", "ID:502"}


def test_accents_match_however_they_are_encoded(tmp_path):
    touch(tmp_path, "e\u0301.png", "b.png", "c.png")
    (tmp_path / "t.csv").write_text("file,label\né.png,Œdème\nb.png,Œde\u0300me\nc.png,Mass", "utf-8")
    assert labels(tmp_path) == {"e\u0301": {"Œdème"}, "b": {"Œdème"}, "c": {"Mass"}}


def test_a_workbook_in_the_folder_is_the_label_table(tmp_path):
    touch(tmp_path, "a.png", "b.png", "~$labels.xlsx")
    workbook = openpyxl.Workbook()
    for row in (["File", "Mass", "Asthma"], ["a.png", 1, False], ["b.png", None, True]):
        workbook.active.append(row)
    workbook.save(tmp_path / "labels.xlsx")
    assert labels(tmp_path) == {"a": {"Mass"}, "b": {"Asthma"}}


@pytest.mark.parametrize(
    ("cells", "cause"),
    [("tran,Mass", "row 2 has 'tran' under split"), ("val,N/A", "row 2 has 'N/A' under labels")],
)
def test_a_data_folder_refuses_a_stray_cell(cells, cause, tmp_path):
    (tmp_path / "films.csv").write_text(f"file,patient,split,labels\na.png,1,{cells}")
    with pytest.raises(DataError, match=rf"films\.csv cannot be read: {cause}"):
        DataFolder.read(tmp_path)

"""Training on films as users have them."""

import csv
import shutil

import pytest

from tests.support import forms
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
        ("who,what\na.png,Mass", "needs a column of films"),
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

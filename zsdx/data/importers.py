"""Labelled films as people have them: a folder per class, a table, or a public set as it is distributed."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from zsdx.data.datasets import (
    SPLIT_WORDS,
    Box,
    DataFolder,
    Record,
    labels_in,
    labels_of,
    number_of,
    reading,
    stray,
    table,
)
from zsdx.data.label_tables import lists_films, read_label_table
from zsdx.data.targets import NORMAL, RSNA_OPACITY
from zsdx.errors import DataError
from zsdx.films.dicom import patient_of
from zsdx.films.sources import files_in
from zsdx.progress import tell
from zsdx.tables import Row, decode, folded

_NUMBERED = re.compile(r"(?:person|patient|subject)[-_ ]?\d+", re.IGNORECASE)
_PUBLIC_SIDE = 1024  # NIH's and RSNA's boxes are in pixels of this size
_RSNA = {"Normal": NORMAL, "No Lung Opacity / Not Normal": "Other abnormality"}


class _Finder:
    """The file that a table's cell names: a path from the folder, or a name anywhere under it."""

    def __init__(self, root: Path) -> None:
        self._root, self._named = root, defaultdict(set)
        for path in files_in(root):
            self._named[folded(path.name)].add(path)
            self._named[folded(path.stem)].add(path)

    def __call__(self, cell: str) -> Path | None:
        if (path := self._root / cell.replace("\\", "/")).is_file():
            return path
        parts = [folded(part) for part in PurePath(cell.replace("\\", "/")).parts] or [""]
        found = [p for p in self._named[parts[-1]] if len(parts) == 1 or folded(p.parent.name) == parts[-2]]
        if len(found) > 1:
            raise DataError(f"Several files under {self._root} are called {cell}. Give each film's path.")
        return found[0] if found else None


def _box(label: str, row: Row, headings: Sequence[str]) -> Box:
    return Box(label, *(number_of(row, heading) / _PUBLIC_SIDE for heading in headings))


def _nih(root: Path, entries: Path) -> Iterator[Record]:
    find, boxes, sides = _Finder(root), defaultdict(list), ("Bbox [x", "y", "w", "h]")
    with reading(drawn := root / "BBox_List_2017.csv"):
        for row in table(drawn, ("Image Index", "Finding Label", *sides)):
            label = row["Finding Label"].replace("Infiltrate", "Infiltration")
            boxes[row["Image Index"]].append(_box(label, row, sides))
    with reading(listed := root / "test_list.txt"):
        test = set(decode(listed.read_bytes()).split()) if listed.is_file() else set()
    with reading(entries):
        for row in table(entries, ("Image Index", "Finding Labels", "Patient ID"), ("View Position",)):
            if path := find(name := row["Image Index"]):
                yield Record(
                    path,
                    row["Patient ID"],
                    "test" if name in test else "",
                    labels_of(row, "Finding Labels"),
                    source="nih",
                    view=row["View Position"].upper(),
                    original_name=name,
                    boxes=tuple(boxes[name]),
                )


def _rsna(root: Path, targets: Path) -> Iterator[Record]:
    find, boxes, sides = _Finder(root), defaultdict[str, list[Box]](list), ("x", "y", "width", "height")
    detailed = table(root / "stage_2_detailed_class_info.csv", ("patientId", "class"))
    classes = {row["patientId"]: _RSNA.get(row["class"]) for row in detailed}
    with reading(targets):
        for row in table(targets, ("patientId", *sides, "Target")):
            if (target := number_of(row, "Target")) not in (0, 1):
                raise stray(row, "Target", "1 or 0")
            boxes[row["patientId"]] += [_box(RSNA_OPACITY, row, sides)] if target else []
    for name, drawn in boxes.items():
        if path := find(name):
            label = RSNA_OPACITY if drawn else classes.get(name) or "No lung opacity"
            yield Record(path, name, "", frozenset({label}), boxes=tuple(drawn))


def _cohen(root: Path, metadata: Path) -> Iterator[Record]:
    find = _Finder(root)
    for row in table(metadata, ("patientid", "finding", "filename"), ("view", "modality", "folder")):
        frontal = row["modality"] in ("X-ray", "") and row["view"] != "L"
        path = find(f"{row['folder'] or 'images'}/{row['filename']}") or find(row["filename"])
        if frontal and path and row["finding"].casefold() not in ("", "todo", "unknown"):
            # Such as Pneumonia/Viral/COVID-19: the kind and the cause are both classes.
            ranks = row["finding"].split("/")
            yield Record(path, row["patientid"], "", labels_in(f"{ranks[0]},{ranks[-1]}"))


def _patient(path: Path) -> str:
    numbered = _NUMBERED.search("/".join(path.parts[-3:]))
    return patient_of(path) or (numbered[0].casefold() if numbered else "/".join(path.parts[-2:]))


def _own_table(path: Path) -> Iterator[Record]:
    find, merged, left_out = _Finder(path.parent), dict[Path, Record](), list[int]()
    for row in read_label_table(path):
        if row.labels is None or not (film := find(row.file)):
            left_out.append(row.row)
            continue
        # A film may have a row for each of its labels.
        earlier = merged.get(film, Record(film, "", "", frozenset()))
        patient, split = row.patient or earlier.patient, row.split or earlier.split
        if earlier.patient not in ("", patient) or earlier.split not in ("", split):
            raise DataError(f"Row {row.row} of {path} gives {row.file} a second patient or split. Keep one.")
        merged[film] = Record(film, patient, split, row.labels | earlier.labels)
    if left_out:
        tell(
            f"{len(left_out)} rows of {path} are left out, the first being row {left_out[0]}: the file is "
            "missing, or the label is blank or uncertain."
        )
    return (replace(record, patient=record.patient or _patient(film)) for film, record in merged.items())


def _class_folders(root: Path) -> Iterator[Record]:
    for path in files_in(root):
        *folders, _ = path.relative_to(root).parts
        at = max((i for i, name in enumerate(folders) if name.casefold() in SPLIT_WORDS), default=None)
        # Such as pneumonia/, set/train/pneumonia/, or pneumonia/train/.
        if names := folders if at is None else folders[at + 1 :] or folders[:at]:
            split = "" if at is None else SPLIT_WORDS[folders[at].casefold()]
            yield Record(path, _patient(path), split, labels_in(names[0], separators="|"))


def _with_validation(records: list[Record]) -> list[Record]:
    """Unless enough are set aside already, a fifth of each class's patients, up to 1,000 films, validate."""
    tested = {record.patient for record in records if record.split == "test"}
    rest = [record for record in records if record.patient not in tested]
    held = {record.patient for record in rest if record.split == "val"}
    if sum(record.patient in held for record in rest) < min(len(rest) / 10, 500):
        classes = defaultdict(list)
        for patient, labels in {record.patient: record.labels for record in rest}.items():
            classes[labels].append(patient)
        for patients in classes.values():
            patients.sort(key=lambda key: hashlib.sha256(PurePath(key).name.encode()).digest())
            held |= set(patients[1 :: max(5, len(rest) // 1000)])
    if both := len(records) - len(rest) - sum(record.split == "test" for record in records):
        tell(f"{both} films are left out, since their patients are in the test split too.")
    return [replace(record, split="val" if record.patient in held else "train") for record in rest] + [
        record for record in records if record.split == "test"
    ]


def _tables_in(folder: Path, *endings: str) -> list[Path]:
    # Excel keeps a ~$ file beside an open workbook, and macOS a ._ file beside a copied one.
    files = (path for path in folder.iterdir() if path.is_file() and not path.name.startswith(("~$", "._")))
    return sorted(path for path in files if path.suffix.lower() in endings)


def _records(path: Path) -> Iterator[Record]:
    root = path.parent if path.is_file() else path
    # A workbook beside a CSV is most likely what that was saved from.
    for endings in ((".csv", ".tsv"), (".xlsx",)):
        tables = [path] if path.is_file() else _tables_in(root, *endings)
        for each in tables:
            if each.name.startswith("Data_Entry_2017"):
                return _nih(root, each)
            if each.stem == "stage_2_train_labels":
                return _rsna(root, each)
            if table(each, ("patientid", "finding", "filename", "modality"), strict=False):
                return _cohen(root, each)
        if len(listing := [each for each in tables if each == path or lists_films(each)]) > 1:
            raise DataError(f"{root} has several tables of films. Give the one to use, such as {listing[0]}.")
        if listing:
            return _own_table(listing[0])
    return _class_folders(root)


def import_data(path: Path) -> DataFolder:
    if not path.exists():
        raise DataError(f"{path} does not exist.")
    records = list(_records(path))
    # One class, however its name was typed.
    spelt = {folded(label): label for record in records[::-1] for label in record.labels}
    records = [replace(r, labels=frozenset(spelt[folded(label)] for label in r.labels)) for r in records]
    if len({record.labels for record in records}) < 2:
        raise DataError(
            f"{path} needs films of at least two kinds: a folder for each class, or a table of files and "
            "labels. docs/training.md shows how."
        )
    return DataFolder(path.parent if path.is_file() else path, _with_validation(records))

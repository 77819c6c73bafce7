"""Labelled films as people have them: a folder per class, a table, or a public set as it is distributed."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from zsdx.data.datasets import Box, DataFolder, Record, labels_in, table
from zsdx.data.targets import NORMAL, RSNA_OPACITY
from zsdx.errors import DataError
from zsdx.films.dicom import patient_of
from zsdx.films.sources import files_in
from zsdx.progress import tell

_FILE = ("file", "filename", "file name", "path", "image", "image id", "image index")
_LABEL = ("labels", "label", "class", "finding", "findings", "diagnosis")
_PATIENT = ("patient", "patient id", "patientid")
_SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_SPLITS |= dict.fromkeys(("val", "valid", "validation"), "val")
_YES, _NO, _UNSURE = (
    {"1", "1.0", "1,0", "yes", "true", "y"},
    {"0", "0.0", "0,0", "no", "false", "n", ""},
    {"-1", "-1.0"},
)
_NOT_LABELS = ("id", "sex", "gender", "male", "female", "age", "view", "split", *_PATIENT)
_NUMBERED = re.compile(r"(?:person|patient|subject)[-_ ]?\d+", re.IGNORECASE)
_PUBLIC_SIDE = 1024  # NIH's and RSNA's boxes are in pixels of this size
_RSNA = {"Normal": NORMAL, "No Lung Opacity / Not Normal": "Other abnormality"}


class _Finder:
    """The file that a table's cell names: a path from the folder, or a name anywhere under it."""

    def __init__(self, root: Path) -> None:
        self._root, self._named = root, defaultdict(set)
        for path in files_in(root):
            self._named[path.name.casefold()].add(path)
            self._named[path.stem.casefold()].add(path)

    def __call__(self, cell: str) -> Path | None:
        if (path := self._root / cell.replace("\\", "/")).is_file():
            return path
        parts = [part.casefold() for part in PurePath(cell.replace("\\", "/")).parts] or [""]
        found = [
            p for p in self._named[parts[-1]] if len(parts) == 1 or p.parent.name.casefold() == parts[-2]
        ]
        if len(found) > 1:
            raise DataError(f"Several files under {self._root} are called {cell}. Give each film's path.")
        return found[0] if found else None


def _box(label: str, numbers: Sequence[str]) -> Box:
    return Box(label, *(float(number) / _PUBLIC_SIDE for number in numbers))


def _nih(root: Path, entries: Path) -> Iterator[Record]:
    find, boxes = _Finder(root), defaultdict(list)
    for row in table(root / "BBox_List_2017.csv", ("Image Index", "Finding Label")):
        label = row["Finding Label"].replace("Infiltrate", "Infiltration")
        boxes[row["Image Index"]].append(_box(label, [row[key] for key in ("Bbox [x", "y", "w", "h]")]))
    listed = root / "test_list.txt"
    test = set(listed.read_text("utf-8-sig").split()) if listed.is_file() else set()
    for row in table(entries, ("Image Index", "Finding Labels", "Patient ID"), ("View Position",)):
        if path := find(name := row["Image Index"]):
            labels, split = labels_in(row["Finding Labels"]), "test" * (name in test)
            about = {"view": row["View Position"], "original_name": name, "source": "nih"}
            yield Record(path, row["Patient ID"], split, labels, boxes=tuple(boxes[name]), **about)  # type: ignore[arg-type]


def _rsna(root: Path, targets: Path) -> Iterator[Record]:
    find, boxes = _Finder(root), defaultdict[str, list[Box]](list)
    detailed = table(root / "stage_2_detailed_class_info.csv", ("patientId", "class"))
    classes = {row["patientId"]: _RSNA.get(row["class"]) for row in detailed}
    for row in table(targets, ("patientId", "x", "y", "width", "height", "Target")):
        numbers = [row[key] for key in ("x", "y", "width", "height")]
        boxes[row["patientId"]] += [_box(RSNA_OPACITY, numbers)] if row["Target"] == "1" else []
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


def _column(row: Mapping[str, str], names: Sequence[str]) -> str:
    spelt = {heading.replace("_", " ").casefold(): heading for heading in row}
    return next((spelt[name] for name in names if name in spelt), "")


def _rows(path: Path) -> list[dict[str, str]]:
    for name in (*_FILE, "file_name", "image_id"):
        if rows := table(path, (name,), strict=False):
            return rows
    return []


def _own_table(path: Path) -> Iterator[Record]:
    if not (rows := _rows(path)):
        raise DataError(f"{path} needs a column of films, headed file, filename, path or image.")
    file, label, patient, split = (_column(rows[0], names) for names in (_FILE, _LABEL, _PATIENT, ["split"]))
    ticked = [
        heading
        for heading in rows[0]
        if heading.replace("_", " ").casefold() not in _NOT_LABELS
        and {row[heading].casefold() for row in rows} <= _YES | _NO | _UNSURE
    ]
    if not label and not any(ticked):
        raise DataError(f"{path} needs a column headed labels, or a column of 0 and 1 for each class.")
    if label in ticked and any(row[label] for row in rows):
        raise DataError(f"In {path}, head the column of 0 and 1 with the disease's name, not {label}.")
    find, merged = _Finder(path.parent), dict[Path, Record]()
    passed = 0
    for row in rows:
        said = {heading: row[heading].casefold() for heading in ticked if not label}
        labels = labels_in(row[label] if label else "|".join(h for h, cell in said.items() if cell in _YES))
        if not (film := find(row[file])) or _UNSURE & set(said.values()) or (label and not labels):
            passed += 1
            continue
        labels |= merged[film].labels if film in merged else set()  # a row for each of its labels
        who, part = row[patient] if patient else "", row[split].casefold() if split else ""
        merged[film] = Record(film, who or _patient(film), _SPLITS.get(part, ""), labels)
    if passed:
        tell(
            f"{passed} rows of {path} are left out: the file is missing, or the label is blank or uncertain."
        )
    yield from merged.values()


def _class_folders(root: Path) -> Iterator[Record]:
    for path in files_in(root):
        *folders, _ = path.relative_to(root).parts
        at = max((i for i, name in enumerate(folders) if name.casefold() in _SPLITS), default=None)
        # Such as pneumonia/, set/train/pneumonia/, or pneumonia/train/.
        if names := folders if at is None else folders[at + 1 :] or folders[:at]:
            split = "" if at is None else _SPLITS[folders[at].casefold()]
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


def _records(path: Path) -> Iterator[Record]:
    root = path.parent if path.is_file() else path
    tables = [path] if path.is_file() else sorted(root.glob("*.[cCtT][sS][vV]"))
    for each in tables:
        if each.name.startswith("Data_Entry_2017"):
            return _nih(root, each)
        if each.name == "stage_2_train_labels.csv":
            return _rsna(root, each)
        if table(each, ("patientid", "finding", "filename", "modality"), strict=False):
            return _cohen(root, each)
    if len(listing := [each for each in tables if each == path or _rows(each)]) > 1:
        raise DataError(f"{root} has several tables of films. Give the one to use, such as {listing[0]}.")
    return _own_table(listing[0]) if listing else _class_folders(root)


def import_data(path: Path) -> DataFolder:
    if not path.exists():
        raise DataError(f"{path} does not exist.")
    try:
        records = list(_records(path))
    except (ValueError, KeyError) as error:
        raise DataError(f"A table in {path} is not as it was distributed: {error}.") from None
    # One class, however its name was typed.
    spelt = {label.casefold(): label for record in records[::-1] for label in record.labels}
    records = [replace(r, labels=frozenset(spelt[label.casefold()] for label in r.labels)) for r in records]
    if len({record.labels for record in records}) < 2:
        raise DataError(
            f"{path} needs films of at least two kinds: a folder for each class, or a table of files and "
            "labels. docs/training.md shows how."
        )
    return DataFolder(path.parent if path.is_file() else path, _with_validation(records))

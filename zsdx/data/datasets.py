"""A data folder: `films.csv`, `boxes.csv` and the pictures that they name."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from zsdx.data.sign_table import SignTable
from zsdx.errors import DataError
from zsdx.tables import HeadingsError, Row, TableError, check_short_rows, folded, plain, read_rows

# These diseases are the test of zero-shot reading, so no film of them may fit anything.
_HELD_OUT = re.compile(r"covid|sars-cov-2|tubercul|\btb\b", re.IGNORECASE)
# The sign that each of NIH's labels names.
NAMED = SignTable.read().nih_labels
NORMAL = "No Finding"
RSNA_CLASSES = ("Normal", "Lung Opacity", "No Lung Opacity / Not Normal")
_VIEWS = ("PA", "AP", "frontal", "lateral", "not-chest")
SPLIT_WORDS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_SPLITS = (
    *("train", "train-small", "val", "test", "unseen", "unseen-more", "external", "captioned"),
    *("anatomy", "anatomy-test", "gate-train", "gate-test"),
)
# Spreadsheets word their errors in the user's language: #N/A, #NV, #N/D, #DIV/0!, Err:502. #12 is a number.
_NO_VALUE = re.compile(r"|n/?a|n/d|nan|null|unknown|tbd|todo|\?+|#\D*|#.+[!?]|err\w*:\d+")
# LibreOffice's error codes in any language. A patient's ID may look like one, but a class's name does not.
_ERROR_CODE = re.compile(r"\D+:5\d\d")


@dataclass(frozen=True)
class Box:
    """A radiologist's box, in fractions of the film."""

    label: str
    x: float
    y: float
    w: float
    h: float


@dataclass(frozen=True)
class Record:
    """One labelled film. Empty text and empty sets mean unknown."""

    path: Path
    patient: str
    split: str
    labels: frozenset[str]
    source: str = ""
    view: str = ""
    expert_labels: frozenset[str] = frozenset()
    rsna_class: str = ""
    lung_mask: Path | None = None
    original_name: str = ""
    boxes: tuple[Box, ...] = ()

    @property
    def frontal(self) -> bool:
        return self.view not in ("lateral", "not-chest")

    def mask(self) -> np.ndarray:
        """The drawn lung outline, as booleans."""
        if self.lung_mask is None:
            raise DataError(f"{self.path.name} has no lung_mask in films.csv.")
        return np.asarray(Image.open(self.lung_mask).convert("L")) > 127


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file in any fault that is found in its table."""
    try:
        yield
    except TableError as error:
        raise DataError(f"{path} cannot be read: {error}.") from None


def stray(row: Row, heading: str, expected: str) -> TableError:
    return TableError(f"row {row.number} has {row[heading][:40]!r} under {heading}; give {expected}")


def table(path: Path, needed: Sequence[str], optional: Sequence[str] = (), strict: bool = True) -> list[Row]:
    """No rows if there is no such file or, unless `strict`, if it is a table of something else."""
    with reading(path), suppress(*(() if strict else [HeadingsError])):
        if path.is_file():
            check_short_rows(rows := read_rows(path.read_bytes(), needed, optional))
            return rows
    return []


def has_value(cell: str) -> bool:
    """False for what people put in a cell that has none, and for a spreadsheet's errors, such as #REF!."""
    return not _NO_VALUE.fullmatch(plain(cell))


def number_of(row: Row, heading: str) -> float:
    with suppress(ValueError):
        if math.isfinite(number := float(folded(row[heading]).replace(",", "."))):
            return number
    raise stray(row, heading, "a number")


_SPELT = {
    plain(word): word
    for word in (*NAMED, NORMAL, "COVID-19", "Tuberculosis", *RSNA_CLASSES, *_VIEWS, *_SPLITS)
}


def _word(cell: str) -> str:
    """A label, class, view or split in its own spelling, however it was typed."""
    return _SPELT.get(plain(cell), cell.strip())


def labels_in(cell: str, separators: str = "|,;") -> frozenset[str]:
    return frozenset(_word(label) for label in re.split(f"[{separators}]", cell) if label.strip())


def labels_of(row: Row, heading: str, numbered: bool = False) -> frozenset[str]:
    """Refuses a cell that would make a class of a slip. `numbered` allows classes that are numbers."""
    labels = labels_in(row[heading])
    for label in labels:
        named = numbered or any(map(str.isalpha, label))
        # A line break comes from stray quotes that join two rows.
        if (
            not named
            or not has_value(label)
            or _ERROR_CODE.fullmatch(plain(label))
            or len(label.splitlines()) > 1
        ):
            raise stray(row, heading, "names joined by |, or leave it empty")
    return labels


def _one_of(row: Row, heading: str, word: str, known: Sequence[str]) -> str:
    if word and word not in known:
        raise stray(row, heading, f"one of {', '.join(known)}")
    return word


def _path(root: Path, cell: str) -> Path:
    return root / cell.replace("\\", "/")


def _boxes(root: Path) -> dict[Path, list[Box]]:
    boxes = defaultdict(list)
    with reading(path := root / "boxes.csv"):
        for row in table(path, ("file", "label", *"xywh")):
            numbers = [number_of(row, key) for key in "xywh"]
            if not all(0 <= number <= 1.01 for number in numbers):
                raise TableError(f"x, y, w and h in row {row.number} must be fractions from 0 to 1")
            if not has_value(row["label"]):
                raise stray(row, "label", "the name of what the box shows")
            boxes[_path(root, row["file"])].append(Box(_word(row["label"]), *numbers))
    return boxes


def _record(root: Path, row: Row, boxes: dict[Path, list[Box]]) -> Record:
    split = SPLIT_WORDS.get(row["split"].casefold(), _word(row["split"]))
    return Record(
        path=_path(root, row["file"]),
        source=row["source"].casefold(),
        patient=row["patient"],
        split=_one_of(row, "split", split, _SPLITS),
        view=_word(row["view"]),
        labels=labels_of(row, "labels"),
        expert_labels=labels_of(row, "expert_labels"),
        rsna_class=_one_of(row, "rsna_class", _word(row["rsna_class"]), RSNA_CLASSES),
        lung_mask=_path(root, row["lung_mask"]) if row["lung_mask"] else None,
        original_name=row["original_name"],
        boxes=tuple(boxes[_path(root, row["file"])]),
    )


@dataclass(frozen=True)
class DataFolder:
    root: Path
    records: list[Record]

    @classmethod
    def read(cls, root: Path) -> "DataFolder":
        if not (root / "films.csv").is_file():
            raise DataError(f"{root} has no films.csv. docs/training.md describes the data folder.")
        boxes = _boxes(root)
        optional = ("source", "view", "expert_labels", "rsna_class", "lung_mask", "original_name")
        with reading(path := root / "films.csv"):
            rows = table(path, ("file", "patient", "split", "labels"), optional)
            return cls(root, [_record(root, row, boxes) for row in rows if row["file"]])

    def changed(self, change: Callable[[Record], Record | None]) -> "DataFolder":
        """The same folder with each record changed, or left out where that gives None."""
        return DataFolder(self.root, [*filter(None, map(change, self.records))])

    def table(self, name: str, *needed: str) -> list[Row]:
        """One of the sources' own tables, or no rows if the folder lacks it."""
        return table(self.root / "tables" / name, needed) or table(self.root / name, needed)

    def people(self) -> dict[str, Row]:
        """NIH's ages and sexes, by a film's original name."""
        rows = self.table("Data_Entry_2017_v2020.csv", "Image Index", "Patient Age", "Patient Gender")
        return {row["Image Index"]: row for row in rows}

    def split(self, *names: str) -> list[Record]:
        return [record for record in self.records if record.split in names]

    def to_fit(self, *names: str) -> list[Record]:
        """The films of these splits that may train or calibrate a model. There must be some."""
        records = [
            r for r in self.split(*names) if not any(map(_HELD_OUT.search, r.labels | r.expert_labels))
        ]
        if not records:
            raise DataError(f"{self.root} has no usable film in the split {' or '.join(names)}.")
        return records

"""A data folder: `films.csv`, `boxes.csv` and the pictures that they name."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from zsdx.data.sign_table import SignTable
from zsdx.errors import DataError
from zsdx.tables import HeadingsError, read_rows

# These diseases are the test of zero-shot reading, so no film of them may fit anything.
_HELD_OUT = re.compile(r"covid|sars-cov-2|tubercul|\btb\b", re.IGNORECASE)
# The sign that each of NIH's labels names.
NAMED = SignTable.read().nih_labels
NORMAL = "No Finding"
RSNA_CLASSES = ("Normal", "Lung Opacity", "No Lung Opacity / Not Normal")
_VIEWS = ("PA", "AP", "frontal", "lateral", "not-chest")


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


def table(
    path: Path, needed: Sequence[str], optional: Sequence[str] = (), strict: bool = True
) -> list[dict[str, str]]:
    """No rows if there is no such file or, unless `strict`, if it is a table of something else."""
    try:
        return read_rows(path.read_bytes(), needed, optional) if path.is_file() else []
    except ValueError as error:
        if isinstance(error, HeadingsError) and not strict:
            return []
        raise DataError(f"{path} cannot be read: {error}.") from None


def _plain(word: str) -> str:
    return " ".join(word.replace("_", " ").casefold().split())


_SPELT = {_plain(word): word for word in (*NAMED, NORMAL, "COVID-19", "Tuberculosis", *RSNA_CLASSES, *_VIEWS)}


def _word(cell: str) -> str:
    """A label, class or view in its own spelling, whatever letter case it was typed in."""
    return _SPELT.get(_plain(cell), cell.strip())


def labels_in(cell: str, separators: str = "|,;") -> frozenset[str]:
    return frozenset(_word(label) for label in re.split(f"[{separators}]", cell) if label.strip())


def _path(root: Path, cell: str) -> Path:
    return root / cell.replace("\\", "/")


def _boxes(root: Path) -> dict[Path, list[Box]]:
    boxes = defaultdict(list)
    for row in table(root / "boxes.csv", ("file", "label", *"xywh")):
        try:
            numbers = [float(row[key].replace(",", ".")) for key in "xywh"]
        except ValueError:
            numbers = [-1]
        if not all(0 <= number <= 1.01 for number in numbers):
            raise DataError(f"In boxes.csv, x, y, w and h of {row['file']} must be fractions from 0 to 1.")
        boxes[_path(root, row["file"])].append(Box(_word(row["label"]), *numbers))
    return boxes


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
        records = [
            Record(
                path=_path(root, row["file"]),
                source=row["source"].casefold(),
                patient=row["patient"],
                split=row["split"].casefold(),
                view=_word(row["view"]),
                labels=labels_in(row["labels"]),
                expert_labels=labels_in(row["expert_labels"]),
                rsna_class=_word(row["rsna_class"]),
                lung_mask=_path(root, row["lung_mask"]) if row["lung_mask"] else None,
                original_name=row["original_name"],
                boxes=tuple(boxes[_path(root, row["file"])]),
            )
            for row in table(root / "films.csv", ("file", "patient", "split", "labels"), optional)
            if row["file"]
        ]
        return cls(root, records)

    def changed(self, change: Callable[[Record], Record | None]) -> "DataFolder":
        """The same folder with each record changed, or left out where that gives None."""
        return DataFolder(self.root, [*filter(None, map(change, self.records))])

    def table(self, name: str, *needed: str) -> list[dict[str, str]]:
        """One of the sources' own tables, or no rows if the folder lacks it."""
        return table(self.root / "tables" / name, needed) or table(self.root / name, needed)

    def people(self) -> dict[str, dict[str, str]]:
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

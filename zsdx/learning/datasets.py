"""A data folder: `films.csv`, `boxes.csv` and the pictures that they name."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from zsdx.errors import DataError
from zsdx.tables import read_rows

# These diseases are the test of zero-shot reading, so no film of them may fit anything.
_HELD_OUT = re.compile(r"covid|sars-cov-2|tubercul|\btb\b", re.IGNORECASE)
LABELS = (
    *(
        "No Finding",
        "Atelectasis",
        "Cardiomegaly",
        "Consolidation",
        "Edema",
        "Effusion",
        "Emphysema",
        "Fibrosis",
    ),
    *("Hernia", "Infiltration", "Mass", "Nodule", "Pleural_Thickening", "Pneumonia", "Pneumothorax"),
    *("COVID-19", "Tuberculosis"),
)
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
    """One row of `films.csv`. Empty text and empty sets mean unknown."""

    path: Path
    source: str
    patient: str
    split: str
    view: str
    labels: frozenset[str]
    expert_labels: frozenset[str]
    rsna_class: str
    lung_mask: Path | None
    original_name: str
    boxes: tuple[Box, ...]

    @property
    def frontal(self) -> bool:
        return self.view not in ("lateral", "not-chest")

    def mask(self) -> np.ndarray:
        """The drawn lung outline, as booleans."""
        if self.lung_mask is None:
            raise DataError(f"{self.path.name} has no lung_mask in films.csv.")
        return np.asarray(Image.open(self.lung_mask).convert("L")) > 127


def _table(path: Path, needed: Sequence[str], optional: Sequence[str] = ()) -> list[dict[str, str]]:
    try:
        return read_rows(path.read_bytes(), needed, optional) if path.is_file() else []
    except ValueError as error:
        raise DataError(f"{path} cannot be read: {error}.") from None


def _plain(word: str) -> str:
    return " ".join(word.replace("_", " ").casefold().split())


_SPELT = {_plain(word): word for word in (*LABELS, *RSNA_CLASSES, *_VIEWS)}


def _word(cell: str) -> str:
    """A label, class or view in its own spelling, whatever letter case it was typed in."""
    return _SPELT.get(_plain(cell), cell.strip())


def _labels(cell: str) -> frozenset[str]:
    return frozenset(_word(label) for label in re.split("[|,;]", cell) if label.strip())


class DataFolder:
    def __init__(self, root: Path) -> None:
        self.root = root
        if not (root / "films.csv").is_file():
            raise DataError(f"{root} has no films.csv. docs/training.md describes the data folder.")
        boxes = self._boxes()
        optional = ("source", "view", "expert_labels", "rsna_class", "lung_mask", "original_name")
        self.records = [
            Record(
                path=self._path(row["file"]),
                source=row["source"].casefold(),
                patient=row["patient"],
                split=row["split"].casefold(),
                view=_word(row["view"]),
                labels=_labels(row["labels"]),
                expert_labels=_labels(row["expert_labels"]),
                rsna_class=_word(row["rsna_class"]),
                lung_mask=self._path(row["lung_mask"]) if row["lung_mask"] else None,
                original_name=row["original_name"],
                boxes=tuple(boxes[self._path(row["file"])]),
            )
            for row in _table(root / "films.csv", ("file", "patient", "split", "labels"), optional)
            if row["file"]
        ]

    def _path(self, cell: str) -> Path:
        return self.root / cell.replace("\\", "/")

    def _boxes(self) -> dict[Path, list[Box]]:
        boxes = defaultdict(list)
        for row in _table(self.root / "boxes.csv", ("file", "label", *"xywh")):
            try:
                numbers = [float(row[key].replace(",", ".")) for key in "xywh"]
            except ValueError:
                numbers = [-1]
            if not all(0 <= number <= 1.01 for number in numbers):
                raise DataError(
                    f"In boxes.csv, x, y, w and h of {row['file']} must be fractions from 0 to 1."
                )
            boxes[self._path(row["file"])].append(Box(_word(row["label"]), *numbers))
        return boxes

    def changed(self, change: Callable[[Record], Record | None]) -> "DataFolder":
        """The same folder with each record changed, or left out where that gives None."""
        folder = copy(self)
        folder.records = [*filter(None, map(change, self.records))]
        return folder

    def table(self, name: str, *needed: str) -> list[dict[str, str]]:
        """One of the sources' own tables, or no rows if the folder lacks it."""
        return _table(self.root / "tables" / name, needed)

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
            raise DataError(f"films.csv in {self.root} has no usable film in the split {' or '.join(names)}.")
        return records

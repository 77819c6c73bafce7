"""A data folder: `films.csv`, `boxes.csv` and the pictures that they name."""

import csv
import re
from collections import defaultdict
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from zsdx.errors import DataError

# These diseases are the test of zero-shot reading, so no film of them may fit anything.
_HELD_OUT = re.compile(r"covid|sars-cov-2|tubercul|\btb\b", re.IGNORECASE)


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


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, restval=""))


def _labels(cell: str) -> frozenset[str]:
    return frozenset(label.strip() for label in cell.split("|") if label.strip())


class DataFolder:
    def __init__(self, root: Path) -> None:
        self.root = root
        if not (root / "films.csv").is_file():
            raise DataError(f"{root} has no films.csv. docs/training.md describes the data folder.")
        try:
            self.records = self._read()
        except KeyError as column:
            raise DataError(f"films.csv or boxes.csv in {root} lacks the column {column}.") from None
        except ValueError as error:
            raise DataError(f"films.csv or boxes.csv in {root} cannot be read: {error}") from None

    def _read(self) -> list[Record]:
        boxes = defaultdict(list)
        if (self.root / "boxes.csv").is_file():
            for row in read_table(self.root / "boxes.csv"):
                boxes[row["file"]].append(Box(row["label"], *(float(row[key]) for key in "xywh")))
        return [
            Record(
                path=self.root / row["file"],
                source=row.get("source", ""),
                patient=row["patient"],
                split=row["split"],
                view=row.get("view", ""),
                labels=_labels(row["labels"]),
                expert_labels=_labels(row.get("expert_labels", "")),
                rsna_class=row.get("rsna_class", ""),
                lung_mask=self.root / row["lung_mask"] if row.get("lung_mask") else None,
                original_name=row.get("original_name", ""),
                boxes=tuple(boxes[row["file"]]),
            )
            for row in read_table(self.root / "films.csv")
            if row["file"]
        ]

    def changed(self, change: Callable[[Record], Record | None]) -> "DataFolder":
        """The same folder with each record changed, or left out where that gives None."""
        folder = copy(self)
        folder.records = [*filter(None, map(change, self.records))]
        return folder

    def table(self, name: str) -> list[dict[str, str]]:
        """One of the sources' own tables, or no rows if the folder lacks it."""
        path = self.root / "tables" / name
        return read_table(path) if path.is_file() else []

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

"""The results of an evaluation, and their file."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any, Self

from zsdx.evaluation.terms import Measure

FORMAT_VERSION = 2
# A control that comes this close to its main row is said to do as well.
_AS_WELL = 0.02


class Level(StrEnum):
    MAIN = "main"
    DETAIL = "detail"
    """A part or a variant of the main row above it."""
    CONTROL = "control"
    """A score that should do worse than the main row above it."""


@dataclass(frozen=True)
class Row:
    """One figure, with its 95% interval."""

    name: str
    measure: Measure
    value: float
    low: float
    high: float
    count: str
    level: Level = Level.MAIN
    curve: Sequence[Sequence[float]] = ()
    """Points to plot: an ROC curve, or whatever else the measure sums up."""
    words: str = ""
    """The description that was measured, where it is one of the library's."""
    reference: str = ""
    """What those words were measured against, such as "by radiologists' labels"."""

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**{**stored, "measure": Measure(stored["measure"]), "level": Level(stored["level"])})

    @property
    def label(self) -> str:
        return f"control: {self.name}" if self.level is Level.CONTROL else self.name

    def cells(self) -> tuple[str, ...]:
        name = self.label if self.level is Level.MAIN else f"- {self.label}"
        figure = f"{self.value:.3f}"
        if self.measure is Measure.FEW_SHOT_AUROC:
            others = (f"{value:.3f} with {shots:g}" for shots, value in self.curve if shots != 5)
            figure += f" ({', '.join(others)})"
        return name, self.measure, figure, f"{self.low:.3f} to {self.high:.3f}", self.count


@dataclass(frozen=True)
class Share:
    """With an exact 95% interval."""

    count: int
    of: int

    @property
    def value(self) -> float:
        return self.count / self.of

    def __str__(self) -> str:
        from scipy.stats import binomtest  # slow to import, and most pages need no interval

        low, high = binomtest(self.count, self.of).proportion_ci()
        return f"{self.value:.0%} ({self.count} of {self.of}; {low:.0%} to {high:.0%})"


@dataclass(frozen=True)
class Detection:
    """How often the app shows a built-in disease, or raises an alert. A share is None if it has no films."""

    name: str
    description: str = ""
    """The words that were measured. Empty for an alert."""
    where: str = ""
    found: Share | None = None
    on_normal: Share | None = None
    """False flags on normal films."""
    on_others: Share | None = None
    """False flags on films with another disease."""

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        shares = {key: stored[key] and Share(**stored[key]) for key in ("found", "on_normal", "on_others")}
        return cls(**{**stored, **shares})


@dataclass(frozen=True)
class Results:
    model: str
    split: str
    sections: dict[str, list[Row]]
    detections: list[Detection] = field(default_factory=list)
    withheld_model: str = ""
    """The second model, which the generalised protocol's rows are of."""

    @classmethod
    def from_json(cls, text: str) -> Self:
        stored = json.loads(text)
        sections = {title: list(map(Row.from_dict, rows)) for title, rows in stored["sections"].items()}
        detections = list(map(Detection.from_dict, stored["detections"]))
        return cls(stored["model"], stored["split"], sections, detections, stored["withheld_model"])

    def to_json(self) -> str:
        return json.dumps({"format_version": FORMAT_VERSION} | asdict(self)) + "\n"

    @property
    def validated(self) -> list[Detection]:
        return [detection for detection in self.detections if detection.found]

    @property
    def unvalidated(self) -> list[str]:
        """The built-in diseases and alerts that there was no labelled film of."""
        return [detection.name for detection in self.detections if not detection.found]


def families(rows: Sequence[Row]) -> Iterator[list[Row]]:
    """Each main row, with the rows that belong to it."""
    starts = [index for index, row in enumerate(rows) if row.level is Level.MAIN]
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=False):
        yield list(rows[start:end])


def warnings(rows: Sequence[Row]) -> Iterator[str]:
    """What a reader should know of a main row that chance, or a control, could explain."""
    for main, *others in families(rows):
        doubts = []
        if main.measure is Measure.AUROC and main.low <= 0.5:
            doubts.append("it is not shown to beat chance")
        controls = (row for row in others if row.level is Level.CONTROL)
        doubts += [f"{row.name} does as well" for row in controls if row.value > main.value - _AS_WELL]
        if doubts:
            yield f"{main.name}: {'; '.join(doubts)}."

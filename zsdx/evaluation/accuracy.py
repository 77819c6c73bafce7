"""The results of an evaluation: their rows, their file, and what their controls say."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from importlib.resources import files

FORMAT_VERSION = 1
COLUMNS = ("Row", "Measure", "Figure", "95% interval", "Cases")
GENERALISED = "Generalised protocol"
SHOTS = "AUROC with 5 examples"
CONTROL = "- control: "
_AS_WELL = 0.02


@dataclass(frozen=True)
class Row:
    """A name that starts with "- " belongs to the row above."""

    name: str
    measure: str
    value: float
    low: float
    high: float
    count: str
    words: str = ""
    """The description that was measured, where it is one of the library's."""
    curve: Sequence[Sequence[float]] = ()
    """Points to plot: an ROC curve, or whatever else the measure sums up."""

    def cells(self) -> tuple[str, ...]:
        others = (f"{value:.3f} with {shots:g}" for shots, value in self.curve if shots != 5)
        figure = f"{self.value:.3f}" + (f" ({', '.join(others)})" if self.measure == SHOTS else "")
        return self.name, self.measure, figure, f"{self.low:.3f} to {self.high:.3f}", self.count


@dataclass(frozen=True)
class Results:
    model: str
    split: str
    sections: dict[str, list[Row]]

    def to_json(self) -> str:
        return json.dumps({"format_version": FORMAT_VERSION} | asdict(self)) + "\n"

    def markdown(self) -> str:
        lines = []
        for title, rows in self.sections.items():
            table = [COLUMNS, ("---",) * len(COLUMNS), *(row.cells() for row in rows)]
            lines += [f"## {title}", "", *(f"| {' | '.join(cells)} |" for cells in table), ""]
            lines += [f"{warning}\n" for warning in warnings(rows)]
        return "\n".join(lines)


@cache
def shipped() -> Results:
    stored = json.loads((files("zsdx") / "weights" / "evaluation.json").read_text("utf-8"))
    sections = {title: [Row(**row) for row in rows] for title, rows in stored["sections"].items()}
    return Results(stored["model"], stored["split"], sections)


def of_words(description: str) -> str:
    """The shipped model's accuracy with these very words."""
    rows = (row for rows in shipped().sections.values() for row in rows if row.words == description)
    said = (f"{r.value:.2f} ({r.low:.2f} to {r.high:.2f}), {r.name.rpartition(', ')[2]}" for r in rows)
    return next(said, "Not measured")


def families(rows: Sequence[Row]) -> Iterator[list[Row]]:
    """Each row, with the rows that belong to it."""
    starts = [index for index, row in enumerate(rows) if not row.name.startswith("- ")]
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=False):
        yield list(rows[start:end])


def warnings(rows: Sequence[Row]) -> Iterator[str]:
    for head, *others in families(rows):
        said = ["it is not shown to beat chance"] * (head.measure == "AUROC" and head.low <= 0.5)
        controls = [r for r in others if r.name.startswith(CONTROL) and r.value > head.value - _AS_WELL]
        said += [f"{row.name.removeprefix(CONTROL)} does as well" for row in controls]
        if said:
            yield f"{head.name}: {'; '.join(said)}."

"""The CSV of results, which is the same from the command line and from the app."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from zsdx.errors import FilmError
from zsdx.reports import remarks, wording
from zsdx.scoring.reading import Reading

# Programs and paused runs rely on the order, so a new column goes last.
_BEFORE_SCORES = ("file", "status")
_AFTER_SCORES = (
    *("best fit", "note", "model", "alerts", "examples", "adaptation", "cautions"),
    *("patient", "patient ID", "study date", "clinician", "impression", "number"),
)


@dataclass(frozen=True)
class CsvRow:
    file: str
    """What the row calls the film. In a de-identified table, that is not its file's name."""
    result: Reading | FilmError
    opinion: wording.Opinion | None = None
    number: int | None = None
    """The film's number in the app's worklist."""


def _inert(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    runs = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
    return f"'{text}" if runs else text


def csv_line(cells: Iterable[str]) -> str:
    # The writer quotes a carriage return only if its own line ending holds one.
    csv.writer(out := io.StringIO(), lineterminator="\r\n").writerow(map(_inert, cells))
    return out.getvalue().removesuffix("\r\n") + "\n"


def headings(names: Sequence[str]) -> list[str]:
    """No two are alike, even to a program that ignores letter case."""
    taken = {heading.casefold() for heading in (*_BEFORE_SCORES, *_AFTER_SCORES)}
    scores = []
    for heading in map(_inert, names):
        while heading.casefold() in taken:
            heading += " (score)"
        taken.add(heading.casefold())
        scores.append(heading)
    return [*_BEFORE_SCORES, *scores, *_AFTER_SCORES]


def _about(reading: Reading, opinion: wording.Opinion, deidentify: bool) -> dict[str, str]:
    said = {
        "status": "ok",
        "best fit": wording.best_fit(reading),
        "note": " ".join(remarks.notes(reading)),
        "model": reading.model_version,
        "alerts": "; ".join(reading.alerts),
        "examples": " ".join(wording.refinements(reading)),
        "adaptation": reading.adaptation,
        "cautions": " ".join(remarks.limits(reading)),
        "clinician": opinion.verdict,
        "impression": opinion.impression,
    }
    if not deidentify:
        who = reading.film.identity
        said |= {"patient": who.display_name, "patient ID": who.patient_id, "study date": who.study_date}
    return said


def cells(row: CsvRow, names: Sequence[str], deidentify: bool = False) -> list[str]:
    """One for each of the `headings`."""
    if isinstance(row.result, FilmError):
        said, scores = {"status": "refused", "note": row.result.reason}, [""] * len(names)
    else:
        said = _about(row.result, row.opinion or wording.Opinion(), deidentify)
        scores = [f"{row.result.scores[name]:.4f}" for name in names]
    said["number"] = str(row.number or "")
    return [row.file, said["status"], *scores, *(said.get(heading, "") for heading in _AFTER_SCORES)]


def csv_table(names: Sequence[str], rows: Iterable[CsvRow]) -> bytes:
    """A whole file, with a column of scores for each of the diseases' `names`."""
    lines = map(csv_line, [headings(names), *(cells(row, names) for row in rows)])
    return "".join(lines).encode("utf-8-sig", "backslashreplace")  # without the mark, Excel garbles names

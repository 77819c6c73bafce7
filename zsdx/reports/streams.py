"""Results written one film at a time: a table for people, CSV, or JSON lines."""

import csv
import io
import json
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from zsdx.errors import FilmError
from zsdx.reports import remarks, spreadsheet, wording
from zsdx.scoring.reading import Reading


def printable(text: str) -> Text:
    """Text that a terminal shows as typed, without obeying escape codes in it."""
    return Text("".join(c if c.isprintable() or c.isspace() else repr(c)[1:-1] for c in text))


def text_table(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(printable, row))
    return table


def _lines(console: Console, lines: Iterable[str], style: str = "") -> None:
    for line in lines:
        console.print(printable(line.replace("\n", " ")), style=style, soft_wrap=True)


class Kind(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSONL = "jsonl"


@dataclass(frozen=True)
class Format:
    kind: Kind
    names: Sequence[str]
    terminal: bool = False
    deidentify: bool = False
    """Leave the patient's columns of a CSV empty."""
    columns: int | None = None
    """How many a CSV has, if it was begun by a release that wrote fewer."""

    @classmethod
    def of(cls, kind: str | None, out: Path | None, names: Sequence[str], deidentify: bool) -> "Format":
        by_ending = {".csv": Kind.CSV, ".jsonl": Kind.JSONL}.get(
            out.suffix.lower() if out else "", Kind.TABLE
        )
        return cls(Kind(kind or by_ending), names, not out and sys.stdout.isatty(), deidentify)

    def heading(self) -> str:
        return spreadsheet.csv_line(spreadsheet.headings(self.names)) if self.kind is Kind.CSV else ""

    def under(self, heading: str) -> "Format":
        """The format of further rows in a file that starts with this heading."""
        return replace(self, columns=len(next(csv.reader([heading])))) if heading else self

    def entry(self, result: Reading | FilmError) -> str:
        return {Kind.TABLE: self._table, Kind.CSV: self._csv, Kind.JSONL: self._jsonl}[self.kind](result)

    def _table(self, result: Reading | FilmError) -> str:
        console = Console(file=(out := io.StringIO()), highlight=False, force_terminal=self.terminal)
        if isinstance(result, FilmError):
            _lines(console, [f"{result.name}: refused. {result.reason}", ""])
        else:
            title = ": ".join(filter(None, [result.film.name, " ".join(remarks.notes(result))]))
            _lines(console, [title], "bold")
            _lines(console, wording.findings(result)[:1])
            console.print(text_table(wording.SCORE_COLUMNS, wording.score_rows(result)))
            _lines(console, [*wording.refinements(result), *remarks.limits(result)])
            _lines(console, [f"Model {result.model_version}.", ""])
        return out.getvalue()

    def _csv(self, result: Reading | FilmError) -> str:
        row = spreadsheet.CsvRow(result.name if isinstance(result, FilmError) else result.film.name, result)
        return spreadsheet.csv_line(spreadsheet.cells(row, self.names, self.deidentify)[: self.columns])

    def _jsonl(self, result: Reading | FilmError) -> str:
        if isinstance(result, FilmError):
            return json.dumps({"file": result.name, "status": "refused", "reason": result.reason}) + "\n"
        said = remarks.to_json(result.diseases.values(), result.adaptation)
        return json.dumps(result.to_json() | said | {"reminders": wording.reminders(result)}) + "\n"

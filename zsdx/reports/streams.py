"""Results written one film at a time: a table for people, CSV, or JSON lines."""

import csv
import io
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from zsdx.errors import FilmError
from zsdx.reports import wording
from zsdx.scoring.reading import Reading


def printable(text: str) -> Text:
    """Text that a terminal shows as typed, without obeying escape codes in it."""
    return Text("".join(c if c.isprintable() or c.isspace() else repr(c)[1:-1] for c in text))


def text_table(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(printable, row))
    return table


def cell(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return (
        f"'{text}"
        if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
        else text
    )


def _remarks(reading: Reading) -> list[str]:
    return [*(f"{alert}." for alert in reading.alerts), *wording.unexplained(reading), *reading.notes]


def _row(cells: Sequence[str]) -> str:
    csv.writer(out := io.StringIO(), lineterminator="\n").writerow(map(cell, cells))
    return out.getvalue()


@dataclass(frozen=True)
class Format:
    kind: str
    names: Sequence[str]
    terminal: bool = False

    @classmethod
    def of(cls, kind: str | None, out: Path | None, names: Sequence[str], terminal: bool) -> "Format":
        ending = out.suffix.lower()[1:] if out else ""
        return cls(kind or (ending if ending in ("csv", "jsonl") else "table"), names, terminal)

    def heading(self) -> str:
        columns = ["file", "status", *self.names, "best fit", "note", "model"]
        return _row(columns) if self.kind == "csv" else ""

    def entry(self, result: Reading | FilmError) -> str:
        return {"table": self._table, "csv": self._csv, "jsonl": self._jsonl}[self.kind](result)

    def _table(self, result: Reading | FilmError) -> str:
        console = Console(file=(out := io.StringIO()), highlight=False, force_terminal=self.terminal)
        if isinstance(result, FilmError):
            console.print(printable(f"{result.name}: refused. {result.reason}\n"), soft_wrap=True)
        else:
            remarks = " ".join([*_remarks(result), *wording.adaptation(result)])
            title = printable(": ".join(filter(None, [result.film.name, remarks])))
            console.print(title, style="bold", soft_wrap=True)
            console.print(printable(wording.findings(result)[0]), soft_wrap=True)
            console.print(text_table(wording.SCORE_COLUMNS, wording.score_rows(result)), "")
        return out.getvalue()

    def _csv(self, result: Reading | FilmError) -> str:
        if isinstance(result, FilmError):
            return _row([result.name, "refused", *[""] * len(self.names), "", result.reason, ""])
        scores = [f"{result.scores[name]:.4f}" for name in self.names]
        said = [wording.best_fit(result), " ".join(_remarks(result)), result.model_version]
        return _row([result.film.name, "ok", *scores, *said])

    def _jsonl(self, result: Reading | FilmError) -> str:
        if isinstance(result, FilmError):
            return json.dumps({"file": result.name, "status": "refused", "reason": result.reason}) + "\n"
        return json.dumps(result.to_json()) + "\n"

"""Results written one film at a time: a table for people, CSV, or JSON lines."""

import csv
import json
from collections.abc import Callable, Sequence
from typing import TextIO

from rich.console import Console
from rich.table import Table
from rich.text import Text

from zsdx.errors import FilmError
from zsdx.reports import wording
from zsdx.scoring.reading import Reading

Writer = Callable[[Reading | FilmError], None]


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
    return [*(f"{alert}." for alert in reading.alerts), *reading.notes]


def as_table(out: TextIO, names: Sequence[str]) -> Writer:
    console = Console(file=out, highlight=False)

    def write(result: Reading | FilmError) -> None:
        if isinstance(result, FilmError):
            console.print(printable(f"{result.name}: refused. {result.reason}\n"), soft_wrap=True)
            return
        console.print(
            printable(" ".join([result.film.name, *_remarks(result)])), style="bold", soft_wrap=True
        )
        console.print(printable(wording.findings(result)[0]), soft_wrap=True)
        console.print(text_table(wording.SCORE_COLUMNS, wording.score_rows(result)), "")

    return write


def as_csv(out: TextIO, names: Sequence[str]) -> Writer:
    rows = csv.writer(out, lineterminator="\n")
    rows.writerow(map(cell, ["file", "status", *names, "best fit", "note"]))

    def write(result: Reading | FilmError) -> None:
        if isinstance(result, FilmError):
            row = [result.name, "refused", *[""] * len(names), "", result.reason]
        else:
            scores = [f"{result.scores[name]:.4f}" for name in names]
            row = [result.film.name, "ok", *scores, wording.best_fit(result), " ".join(_remarks(result))]
        rows.writerow(map(cell, row))
        out.flush()

    return write


def as_jsonl(out: TextIO, names: Sequence[str]) -> Writer:
    def write(result: Reading | FilmError) -> None:
        line = (
            {"file": result.name, "status": "refused", "reason": result.reason}
            if isinstance(result, FilmError)
            else result.to_json()
        )
        print(json.dumps(line), file=out, flush=True)

    return write


WRITERS = {"table": as_table, "csv": as_csv, "jsonl": as_jsonl}

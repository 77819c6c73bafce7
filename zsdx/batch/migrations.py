"""Carrying on a run whose journal has format 1, from zsdx 0.4.0 or before.

That journal's digest covers a model and clauses that no later release has, so it cannot be compared.
Every finished result is kept, and each names the model that made it.
"""

import json
from collections.abc import Mapping
from dataclasses import replace

from zsdx.batch.journal import Journal, digest
from zsdx.films.sources import Source
from zsdx.progress import tell
from zsdx.reports.spreadsheet import csv_line
from zsdx.reports.streams import Format, Kind


def fits(journal: Journal, format: Format) -> bool:
    """Whether the results so far have this format and these diseases, as far as they show."""
    records = journal.records()
    if (heading := next(records, None)) is None:
        return True
    if heading.result or format.kind is Kind.CSV:
        columns = csv_line(["file", "status", *format.names, "best fit", "note", "model"])
        return format.kind is Kind.CSV and heading.result == columns.encode(errors="backslashreplace")
    for record in records:
        if record.result.startswith(b'{"file": ') != (format.kind is Kind.JSONL):
            return False
        if record.entry.scored and format.kind is Kind.JSONL:
            return set(json.loads(record.result)["scores"]) == set(format.names)
    return True


def upgrade(journal: Journal, sources: Mapping[int, Source], exported: bool) -> None:
    """Take each scored film, given by its result's position, to be as it was when it was scored."""
    for at, source in sources.items():
        entry = replace(journal.entries[at], location=digest(source.location))
        if entry.scored:
            entry = replace(entry, revision=digest(source.revision), exported=exported)
        journal.entries[at] = entry
    journal.rewrite({})
    if scored := sum(entry.scored for entry in journal.entries):
        tell(
            f"This run was begun by an earlier zsdx. The films that it scored ({scored:,}) keep that model's "
            "scores, and the rest get this one's. For one model throughout, give a new --out."
        )

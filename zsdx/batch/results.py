"""Where a run's results go, and which films a run that is resumed has still to read."""

import os
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from zsdx.batch import migrations
from zsdx.batch.job import Job, Outcome
from zsdx.batch.journal import FORMAT_VERSION, Entry, Files, Journal, Record, digest
from zsdx.errors import ZsdxError
from zsdx.films.sources import Source
from zsdx.reports.streams import Format, Kind
from zsdx.saving import writing
from zsdx.scoring.examples import examples_of

# Replacing a result means writing the whole file, so they are gathered for this long.
_REWRITE_SECONDS = 60


class Task(NamedTuple):
    source: Source
    replaces: int | None = None
    """The position of the result that an earlier run gave it."""


class Printed:
    """Results on standard output, which cannot be resumed."""

    def __init__(self, format: Format) -> None:
        self.format, self.scored = format, 0
        # A CSV that is redirected to a file keeps every name, as the one from --out does.
        self._encoding = "utf-8" if format.kind is Kind.CSV and not format.terminal else sys.stdout.encoding
        self._print(format.heading())

    def _print(self, text: str) -> None:
        sys.stdout.buffer.write(text.encode(self._encoding, "backslashreplace"))
        sys.stdout.buffer.flush()

    def tasks(self, sources: Sequence[Source], dicom: Path | None) -> list[Task]:
        return [Task(source) for source in sources]

    def write(self, task: Task, outcome: Outcome) -> None:
        self.scored += outcome.scored
        self._print(outcome.text)


def _containers(name: str) -> Iterator[str]:
    """The folders and the archive that a source's name runs through."""
    return accumulate(name.replace("/", os.sep).split(os.sep)[:-1], lambda path, part: path + os.sep + part)


class Saved:
    """Results in a file. However often the run is repeated, each film has one, of the film as it stands."""

    def __init__(self, journal: Journal, format: Format) -> None:
        self._journal = journal
        self._replacements: dict[int, Record] = {}
        self._rewritten_at = time.monotonic()
        if not journal.entries:
            journal.append(Record.of(Entry(), format.heading()))
        self.format = format.under(next(journal.records()).result.decode())

    @property
    def scored(self) -> int:
        return sum(entry.scored for entry in self._journal.entries)

    def _matched(self, sources: Sequence[Source]) -> list[Task]:
        """By where a file lies or, since the whole working folder may have moved, by its name."""
        positions: list[int | None] = [None] * len(sources)
        for field in ("location", "name"):
            taken, free = {0, *positions}, defaultdict(list)
            for at, entry in reversed(list(enumerate(self._journal.entries))):
                if at not in taken:
                    free[getattr(entry, field)].append(at)
            for number, source in enumerate(sources):
                if positions[number] is None and (found := free.get(digest(getattr(source, field)))):
                    positions[number] = found.pop()
        return list(map(Task, sources, positions))

    def _drop_opened_containers(self, sources: Sequence[Source]) -> None:
        """An archive or folder that was refused whole has given its films since."""
        refused = {at: entry for at, entry in enumerate(self._journal.entries) if at and not entry.scored}
        if not refused:
            return
        paths = {
            path for each in sources for name in (each.name, each.location) for path in _containers(name)
        }
        opened = set(map(digest, paths))
        if stale := [at for at, entry in refused.items() if opened & {entry.name, entry.location}]:
            self._journal.rewrite(dict.fromkeys(stale))

    def _is_done(self, task: Task, objects: set[int] | None) -> bool:
        if task.replaces is None:
            return False
        entry = self._journal.entries[task.replaces]
        if not task.source.revision:  # a score is not given up for a file that is out of reach
            return bool(entry.scored)
        filed = objects is None or not entry.scored or (entry.exported and objects.issuperset(entry.objects))
        return bool(filed) and entry.revision == digest(task.source.revision)

    def tasks(self, sources: Sequence[Source], dicom: Path | None) -> list[Task]:
        """The new films, then those that have changed, could not be read, or lack their DICOM objects."""
        objects = set(map(digest, os.listdir(dicom))) if dicom else None
        if self._journal.version < FORMAT_VERSION:
            known = {at: source for source, at in self._matched(sources) if at is not None}
            migrations.upgrade(self._journal, known, exported=bool(objects))
        self._drop_opened_containers(sources)
        left = [task for task in self._matched(sources) if not self._is_done(task, objects)]
        return sorted(left, key=lambda task: task.replaces is not None)

    def write(self, task: Task, outcome: Outcome) -> None:
        source = task.source
        entry = Entry(
            scored=outcome.scored,
            name=digest(source.name),
            location=digest(source.location),
            revision=digest(source.revision) if outcome.final else 0,
            exported=outcome.objects is not None,
            objects=tuple(map(digest, outcome.objects or ())),
        )
        record = Record.of(entry, outcome.text)
        if task.replaces is None:
            self._journal.append(record)
        elif record.entry != (earlier := self._journal.entries[task.replaces]):
            unchanged = earlier.revision == digest(source.revision)
            if outcome.final or not unchanged:  # a passing failure does not undo a sound result
                self._replacements[task.replaces] = record
        if time.monotonic() - self._rewritten_at > _REWRITE_SECONDS:
            self.flush()

    def flush(self) -> None:
        replacements, self._replacements = self._replacements, {}
        if replacements:
            self._journal.rewrite(replacements)
        self._rewritten_at = time.monotonic()


def _asked(job: Job) -> int:
    diseases = [
        (
            disease.name,
            [clause.to_json() for clause in disease.clauses],
            sorted((e.having, e.checksum) for e in examples_of(disease)),
        )
        for disease in job.diseases
    ]
    return digest(
        repr((job.model_version, job.format.kind.value, job.format.deidentify, job.any_view, diseases))
    )


def _journal(files: Files, job: Job) -> Journal:
    path, asked = files.results, _asked(job)
    if not path.exists() or not path.stat().st_size:
        return Journal.begin(files, asked)
    try:
        journal = Journal.open(files)
    except ValueError:
        raise ZsdxError(f"{path} has been changed since zsdx wrote it. Give a new name.") from None
    same = (
        journal.asked == asked if journal.version == FORMAT_VERSION else migrations.fits(journal, job.format)
    )
    if not same:
        raise ZsdxError(f"{path} was begun with other diseases, options or model. Give a new name.")
    journal.asked = asked
    journal.mend()
    return journal


@contextmanager
def resumed(path: Path, job: Job) -> Iterator[Saved]:
    files = Files.of(path)
    if path.exists() and path.stat().st_size and not files.journal.is_file():
        raise ZsdxError(f"{path} exists, and is not a run that can be resumed. Give a new name.")
    with ExitStack() as held:
        with writing(path):
            try:
                held.enter_context(FileLock(files.lock, timeout=0))
            except Timeout:
                raise ZsdxError(f"Another zsdx is writing to {path}.") from None
        results = Saved(_journal(files, job), job.format)
        held.callback(results.flush)
        yield results

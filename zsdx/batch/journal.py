"""A results file and the journal beside it, which a kill at any moment leaves in step.

The journal's first line holds a format version and a digest of what was asked. Each further line is an
`Entry`, written just before its result. A result that was cut short is cut off. The first result is the
file's heading.
"""

import hashlib
import os
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple, Self

from zsdx.errors import ZsdxError
from zsdx.saving import write_together, writing

FORMAT_VERSION = 2
_MARK = "zsdx journal"


def digest(text: str) -> int:
    """The journal holds no name, since a file's may be a patient's."""
    return int.from_bytes(hashlib.sha256(text.encode(errors="surrogateescape")).digest()[:8])


@dataclass(frozen=True, slots=True)
class Entry:
    """What is known of one result. Format 1 has the first four fields."""

    length: int = 0
    checksum: int = 0
    scored: int = False
    name: int = 0
    location: int = 0
    revision: int = 0
    """Of the file that gave the result. 0 if it is to be tried again whatever its revision."""
    exported: int = False
    objects: tuple[int, ...] = ()
    """The names of its DICOM objects, if it was exported."""

    @classmethod
    def parse(cls, line: bytes) -> Self:
        cells = [int(cell, 16) for cell in line.split()]
        return cls(*cells[:7], objects=tuple(cells[7:]))  # type: ignore[arg-type, misc]

    def line(self) -> bytes:
        *cells, objects = astuple(self)
        return " ".join(f"{cell:x}" for cell in (*cells, *objects)).encode() + b"\n"


class Record(NamedTuple):
    entry: Entry
    result: bytes

    @classmethod
    def of(cls, entry: Entry, text: str) -> Self:
        result = text.encode(errors="backslashreplace")
        return cls(replace(entry, length=len(result), checksum=zlib.crc32(result)), result)


class Files(NamedTuple):
    results: Path
    journal: Path
    next_journal: Path
    """Exists only while the results are being replaced."""
    lock: Path

    @classmethod
    def of(cls, path: Path) -> Self:
        return cls(
            path, *(path.with_name(path.name + end) for end in (".progress", ".progress.next", ".lock"))
        )


def _first_line(asked: int) -> bytes:
    return f"{_MARK} {FORMAT_VERSION} {asked:x}\n".encode()


def _append(path: Path, content: bytes) -> None:
    with writing(path):
        end = path.stat().st_size
        try:
            with path.open("ab") as file:
                file.write(content)
        except OSError:
            os.truncate(path, end)
            raise


class Journal:
    """Call `mend` before writing to one that was opened."""

    def __init__(self, files: Files, journal: Path) -> None:
        """Raises `ValueError` if the results are not those that the journal lists."""
        self._files = files
        self.entries: list[Entry] = []
        with journal.open("rb") as lines, files.results.open("rb") as results:
            version, asked = lines.readline().decode().removeprefix(_MARK).split()[:2]
            self.version, self.asked = int(version), int(asked, 16)
            if self.version > FORMAT_VERSION:
                raise ZsdxError(f"{files.results} was begun by a newer zsdx. Upgrade zsdx to carry on.")
            self._journal_length, self.cut = lines.tell(), False
            for line in takewhile(lambda line: line.endswith(b"\n"), lines):
                entry = Entry.parse(line)
                if len(result := results.read(entry.length)) < entry.length:
                    self.cut = True
                    break
                if zlib.crc32(result) != entry.checksum:
                    raise ValueError
                self.entries.append(entry)
                self._journal_length += len(line)
            if results.read(1):
                raise ValueError

    @classmethod
    def begin(cls, files: Files, asked: int) -> Self:
        write_together({files.journal: _first_line(asked), files.results: b""})
        return cls(files, files.journal)

    @classmethod
    def open(cls, files: Files) -> Self:
        if files.next_journal.exists():
            cls._finish_rewrite(files)
        return cls(files, files.journal)

    @classmethod
    def _finish_rewrite(cls, files: Files) -> None:
        """The next journal holds if the results were replaced before the kill."""
        try:
            replaced = not cls(files, files.next_journal).cut
        except ValueError:
            replaced = False
        if replaced:
            files.next_journal.replace(files.journal)
        else:
            files.next_journal.unlink()

    def mend(self) -> None:
        """Cut off whatever a kill left unfinished."""
        ends = {
            self._files.results: sum(entry.length for entry in self.entries),
            self._files.journal: self._journal_length,
        }
        for path, end in ends.items():
            with writing(path):
                os.truncate(path, end)

    def records(self) -> Iterator[Record]:
        with self._files.results.open("rb") as results:
            for entry in self.entries:
                yield Record(entry, results.read(entry.length))

    def append(self, record: Record) -> None:
        _append(self._files.journal, record.entry.line())
        _append(self._files.results, record.result)
        self.entries.append(record.entry)

    def rewrite(self, changes: Mapping[int, Record | None]) -> None:
        """Replace or drop the results at these positions, and save `entries` and `asked` as they stand."""

        def changed() -> Iterator[Record]:
            return filter(None, (changes.get(at, record) for at, record in enumerate(self.records())))

        entries = [record.entry for record in changed()]
        lines = [_first_line(self.asked), *(entry.line() for entry in entries)]
        results = (record.result for record in changed())
        write_together({self._files.next_journal: lines, self._files.results: results})
        with writing(self._files.journal):
            self._files.next_journal.replace(self._files.journal)
        self.entries, self.version = entries, FORMAT_VERSION

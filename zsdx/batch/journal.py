"""A results file that a killed run carries on, with no film lost or repeated.

Beside it lies a journal. The first line holds a format version and a digest of what was asked. Each
further line is written just before a result: its length and checksum, whether the film was scored, and
a digest of the film's name. A result that was cut short is cut off, and done again.
"""

import hashlib
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import takewhile
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from zsdx.batch.job import Job, Outcome
from zsdx.errors import ZsdxError
from zsdx.films.sources import Source
from zsdx.scoring.examples import examples_of

FORMAT_VERSION = 1


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode(errors="surrogateescape")).digest()[:8])


def _asked(job: Job) -> bytes:
    diseases = [
        (
            disease.name,
            [clause.to_json() for clause in disease.clauses],
            sorted((e.having, e.checksum) for e in examples_of(disease)),
        )
        for disease in job.diseases
    ]
    asked = (job.model_version, job.format.kind, job.any_view, job.dicom, diseases)
    return f"zsdx journal {FORMAT_VERSION} {_digest(repr(asked)):x}\n".encode()


def beside(path: Path) -> tuple[Path, Path]:
    """The journal and the lock."""
    return path.with_name(f"{path.name}.progress"), path.with_name(f"{path.name}.lock")


class Printed:
    """Results on standard output, which cannot be resumed."""

    def __init__(self, heading: str) -> None:
        self.scored = 0
        print(heading, end="")

    def left(self, sources: Iterable[Source]) -> Iterator[Source]:
        return iter(sources)

    def write(self, outcome: Outcome) -> None:
        self.scored += outcome.scored
        print(outcome.text, end="", flush=True)


class Results:
    def __init__(self, file: BinaryIO, journal: BinaryIO) -> None:
        self._file, self._journal = file, journal
        self._done: Counter[int] = Counter()
        self.scored = 0

    def resume(self, heading: str) -> None:
        """Raises `ValueError`, and changes nothing, if the file is not as it was left."""
        whole, kept, cut = 0, self._journal.tell(), False
        for line in takewhile(lambda line: line.endswith(b"\n"), self._journal):
            length, checksum, scored, name = (int(cell, 16) for cell in line.split())
            if cut := len(result := self._file.read(length)) < length:
                break
            if zlib.crc32(result) != checksum:
                raise ValueError
            whole, kept, self.scored = whole + length, kept + len(line), self.scored + scored
            self._done[name] += 1
        if not cut and self._file.read(1):
            raise ValueError
        for file, end in ((self._file, whole), (self._journal, kept)):
            file.truncate(end)
            file.seek(end)
        if not self._done:
            self.write(Outcome("", heading, False))

    def left(self, sources: Iterable[Source]) -> Iterator[Source]:
        done = self._done.copy()
        for source in sources:
            if done.get(key := _digest(source.name)):
                done[key] -= 1
            else:
                yield source

    def write(self, outcome: Outcome) -> None:
        result = outcome.text.encode(errors="backslashreplace")
        cells = (len(result), zlib.crc32(result), outcome.scored, _digest(outcome.name))
        line = " ".join(f"{cell:x}" for cell in cells).encode() + b"\n"
        for file, content in ((self._journal, line), (self._file, result)):
            file.write(content)
            file.flush()
        self.scored += outcome.scored


@contextmanager
def resumed(path: Path, job: Job) -> Iterator[Results]:
    (journal, lock), asked = beside(path), _asked(job)
    if path.exists() and path.stat().st_size and not journal.is_file():
        raise ZsdxError(f"{path} exists, and is not a run that can be resumed. Give a new name.")
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(lock, timeout=0))
        except Timeout:
            raise ZsdxError(f"Another zsdx is writing to {path}.") from None
        if not path.exists() or not path.stat().st_size:
            journal.write_bytes(asked)
            path.touch()
        file, entries = (held.enter_context(each.open("r+b")) for each in (path, journal))
        if entries.readline() != asked:
            raise ZsdxError(f"{path} was begun with other diseases, options or model. Give a new name.")
        results = Results(file, entries)
        try:
            results.resume(job.format.heading())
        except ValueError:
            raise ZsdxError(f"{path} has been changed since zsdx wrote it. Give a new name.") from None
        yield results

"""A results file that a killed run carries on, with no film lost or repeated.

Beside it lies a journal. The first line holds a format version and a digest of what was asked. Each
further line is written after a result: the file's length then, whether the film was scored, and a
digest of the film's name. Whatever lies past the last such length is cut off, and done again.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from zsdx.archive.job import Job, Outcome
from zsdx.errors import ZsdxError
from zsdx.films.sources import Source
from zsdx.scoring.examples import Refined

FORMAT_VERSION = 1


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode(errors="surrogateescape")).digest()[:8])


def _asked(job: Job) -> bytes:
    diseases = [
        (
            disease.name,
            [clause.to_json() for clause in disease.clauses],
            sorted((e.having, round(float(e.profile.sum()), 1)) for e in disease.examples)
            if isinstance(disease, Refined)
            else [],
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
        length, kept, size = 0, self._journal.tell(), self._file.seek(0, 2)
        for line in self._journal:
            # After a power cut, the journal may be ahead of the results.
            if not line.endswith(b"\n") or int((cells := line.split())[0]) > size:
                break
            length, kept = int(cells[0]), kept + len(line)
            self.scored += int(cells[1])
            self._done[int(cells[2], 16)] += 1
        for file, end in ((self._journal, kept), (self._file, length)):
            file.truncate(end)
            file.seek(end)
        self._file.write(b"" if length else heading.encode())

    def left(self, sources: Iterable[Source]) -> Iterator[Source]:
        done = self._done.copy()
        for source in sources:
            if done.get(key := _digest(source.name)):
                done[key] -= 1
            else:
                yield source

    def write(self, outcome: Outcome) -> None:
        self._file.write(outcome.text.encode(errors="backslashreplace"))
        self._file.flush()
        self.scored += outcome.scored
        self._journal.write(f"{self._file.tell()} {outcome.scored:d} {_digest(outcome.name):x}\n".encode())
        self._journal.flush()


@contextmanager
def resumed(path: Path, job: Job) -> Iterator[Results]:
    (journal, lock), asked = beside(path), _asked(job)
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(lock, timeout=0))
        except Timeout:
            raise ZsdxError(f"Another zsdx is writing to {path}.") from None
        if not path.exists() or not path.stat().st_size:
            journal.write_bytes(asked)
            path.touch()
        if not journal.is_file():
            raise ZsdxError(f"{path} exists, and is not a run that can be resumed. Give a new name.")
        file, entries = (held.enter_context(each.open("r+b")) for each in (path, journal))
        if entries.readline() != asked:
            raise ZsdxError(f"{path} was begun with other diseases, options or model. Give a new name.")
        results = Results(file, entries)
        results.resume(job.format.heading())
        yield results

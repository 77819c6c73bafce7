"""The films in what a user hands over: files, folders and ZIP archives."""

import io
import os
import zipfile
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from importlib.resources import files
from itertools import chain
from pathlib import Path, PurePath
from typing import NoReturn

from zsdx.errors import FilmError
from zsdx.films.film import Film, check_bytes
from zsdx.films.reader import read_film
from zsdx.saving import UNFINISHED

MAX_ARCHIVE_FILES, MAX_ARCHIVE_BYTES = 5000, 50 * 10**9
_HOUSEKEEPING = {".DS_STORE", "THUMBS.DB", "DICOMDIR"}
_FINDER_FOLDER = "__MACOSX"
_ZIP = b"PK\x03\x04"


@dataclass(frozen=True, slots=True)
class Source:
    """A film that has not been read yet. `read` raises `FilmError` if it cannot be."""

    name: str
    read: Callable[[], Film]
    location: str = ""
    """Where it lies on disk, the same by whichever path its folder was reached."""
    revision: str = ""
    """Changes whenever its content does. Empty if the file could not be opened."""

    @classmethod
    def of(cls, path: Path) -> "Source":
        return cls(str(path), partial(read_film, path.absolute(), str(path)))

    def __repr__(self) -> str:
        return "Source(...)"  # a cluster logs what it was given, and a file's name may be a patient's

    def attempt(self) -> Film | FilmError:
        try:
            return self.read()
        except FilmError as refusal:
            return FilmError(refusal.name, refusal.reason)  # its traceback would hold the file's bytes


def _refuse(name: str, reason: str) -> NoReturn:
    raise FilmError(name, reason)


def _refused(name: str, reason: str, location: str = "") -> Source:
    return Source(name, partial(_refuse, name, reason), location)


def _wanted(file: PurePath) -> bool:
    """False for the files that CDs and file managers keep for themselves."""
    housekeeping = file.name.upper() in _HOUSEKEEPING or file.name.startswith("._") or file.match(UNFINISHED)
    return not housekeeping and _FINDER_FOLDER not in file.parts


@lru_cache(maxsize=2)
def _opened(path: Path, modified: int) -> zipfile.ZipFile:
    return zipfile.ZipFile(path)


def _member(archive: zipfile.ZipFile | Path, entry: zipfile.ZipInfo, name: str) -> Film:
    check_bytes(name, entry.file_size)
    if entry.flag_bits & 1:
        raise FilmError(name, "The archive has a password. Unpack it first.")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the rest unpack without bound
        raise FilmError(name, "The archive's compression is not the usual one. Unpack it first.")
    try:
        if isinstance(archive, Path):  # so that it can be sent to another computer
            archive = _opened(archive, archive.stat().st_mtime_ns)
        with archive.open(entry) as file:
            data = file.read(entry.file_size)
    except (FileNotFoundError, PermissionError) as error:
        raise FilmError(name, f"The archive cannot be opened: {error.strerror}.") from None
    except Exception as error:  # each compression method has its own errors
        raise FilmError(
            name, "This part of the archive cannot be unpacked. Unpack it yourself, or copy it again."
        ) from error
    if data.startswith(_ZIP):
        raise FilmError(name, "This is an archive inside an archive. Unpack it first.")
    return read_film(data, name)


def _in_archive(name: str, file: Path | io.BytesIO, location: str = "") -> list[Source]:
    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        return [_refused(name, "The archive is damaged or cut short. Copy it again.", location)]
    entries = [
        entry for entry in archive.infolist() if not entry.is_dir() and _wanted(PurePath(entry.filename))
    ]
    if not entries:
        return [_refused(name, "The archive holds no files.", location)]
    if len(entries) > MAX_ARCHIVE_FILES or sum(entry.file_size for entry in entries) > MAX_ARCHIVE_BYTES:
        limit = f"{MAX_ARCHIVE_FILES:,} files or {MAX_ARCHIVE_BYTES // 10**9} GB"
        return [_refused(name, f"The archive holds over {limit}. Unpack it, and give the folder.", location)]
    sources, namesakes = [], Counter[str]()
    for entry in entries:
        inner = f"{name}/{entry.filename}"
        namesakes[inner] += 1  # an archive may hold two files of one name
        read = partial(_member, file if isinstance(file, Path) else archive, entry, inner)
        within = f"{location}/{entry.filename}#{namesakes[inner]}"
        sources.append(Source(inner, read, within, f"{entry.file_size} {entry.CRC}"))
    return sources


def in_upload(name: str, data: bytes) -> list[Source]:
    if not _wanted(PurePath(name)):  # from a whole folder
        return []
    return (
        _in_archive(name, io.BytesIO(data))
        if data.startswith(_ZIP)
        else [Source(name, partial(read_film, data, name))]
    )


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises on a link to itself


def _walk(folder: Path, skip: Collection[Path], visited: set[Path]) -> Iterator[Path]:
    """All that is not a folder, and each folder that cannot be listed, so that nothing goes unnamed."""
    visited.add(real := _real(folder))
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        yield folder
        return
    skip = {*skip, *real.parents}  # a link may lead back up
    for name in names:
        path = folder / name
        target = _real(path) if os.path.islink(path) else real / name
        if target in skip or target in visited or name == _FINDER_FOLDER:
            continue
        if os.path.isdir(path):
            yield from _walk(path, skip, visited)
        elif _wanted(PurePath(name)):
            yield path


def files_in(folder: Path) -> Iterator[Path]:
    """In order of name, a folder at a time. Links are followed, but into no folder twice."""
    return (path for path in _walk(folder, (), set()) if not _is_special(path))


def _is_special(path: Path) -> bool:
    """Reading a pipe or a device may never end."""
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def _location(path: Path) -> str:
    return str(_real(path.parent) / path.name)


def _in_file(path: Path) -> list[Source]:
    name, location = str(path), _location(path)
    if os.path.isdir(path):
        return [_refused(name, "The folder cannot be opened. Check that you may read it.", location)]
    if _is_special(path):
        return [_refused(name, "This is a pipe or a device, and not a file.", location)]
    try:
        with path.open("rb") as file:
            status, start = os.fstat(file.fileno()), file.read(len(_ZIP))
    except OSError:  # reading it as a film will name the cause
        return [replace(Source.of(path), location=location)]
    if start == _ZIP:
        return _in_archive(name, path.absolute(), location)
    # A copy may keep the size and the time of writing, but not the time of the last change.
    revision = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return [replace(Source.of(path), location=location, revision=revision)]


def _in_path(path: Path, skip: Collection[Path]) -> Iterator[Source]:
    if os.path.isdir(path):
        inside = chain.from_iterable(map(_in_file, _walk(path, skip, set())))
        yield next(inside, _refused(str(path), "The folder holds no files.", _location(path)))
        yield from inside
    elif _is_special(path):  # named outright, such as /dev/stdin
        yield replace(Source.of(path), location=_location(path))
    else:
        yield from _in_file(path)


def in_paths(paths: Iterable[Path], skip: Collection[Path] = ()) -> Iterator[Source]:
    """Each film once, however many of the paths lead to it. `skip` are real paths to pass over."""
    found, given = set[str](), set[Path]()
    for path in paths:
        # A list that names one file twice gets two results, so that they still pair up with it.
        repeated = path in given and not os.path.isdir(path)
        given.add(path)
        for source in _in_path(path, skip):
            if repeated or source.location not in found:
                found.add(source.location)
                yield source


def example() -> Source:
    """RG1, a real chest film with many round masses, from the pydicom-data package."""
    name = "Example film (RG1)"
    return Source(name, lambda: read_film((files("data_store") / "data" / "RG1_UNCR.dcm").read_bytes(), name))

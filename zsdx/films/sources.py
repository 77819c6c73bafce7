"""The films in what a user hands over: files, folders and ZIP archives."""

import io
import os
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from importlib.resources import files
from pathlib import Path, PurePath
from typing import NoReturn

from zsdx.errors import FilmError
from zsdx.films.film import Film, check_bytes
from zsdx.films.reader import read_film

MAX_ARCHIVE_FILES, MAX_ARCHIVE_BYTES = 5000, 50 * 10**9
_HOUSEKEEPING = {"__MACOSX", ".DS_STORE", "THUMBS.DB", "DICOMDIR"}
_ZIP = b"PK\x03\x04"


@dataclass(frozen=True)
class Source:
    """A film that has not been read yet. `read` raises `FilmError` if it cannot be."""

    name: str
    read: Callable[[], Film]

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


def _refused(name: str, reason: str) -> Source:
    return Source(name, partial(_refuse, name, reason))


def _wanted(path: PurePath) -> bool:
    return not path.name.startswith("._") and _HOUSEKEEPING.isdisjoint(part.upper() for part in path.parts)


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
    except Exception as error:  # each compression method has its own errors
        raise FilmError(
            name, "This part of the archive cannot be unpacked. Unpack it yourself, or copy it again."
        ) from error
    if data.startswith(_ZIP):
        raise FilmError(name, "This is an archive inside an archive. Unpack it first.")
    return read_film(data, name)


def _in_archive(name: str, file: Path | io.BytesIO) -> list[Source]:
    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return [_refused(name, "The archive is damaged or cut short. Copy it again.")]
    entries = [
        entry for entry in archive.infolist() if not entry.is_dir() and _wanted(PurePath(entry.filename))
    ]
    if not entries:
        return [_refused(name, "The archive holds no files.")]
    if len(entries) > MAX_ARCHIVE_FILES or sum(entry.file_size for entry in entries) > MAX_ARCHIVE_BYTES:
        return [
            _refused(
                name,
                f"The archive holds over {MAX_ARCHIVE_FILES:,} files or {MAX_ARCHIVE_BYTES // 10**9} GB. "
                "Unpack it, and give the folder.",
            )
        ]
    names = (f"{name}/{entry.filename}" for entry in entries)
    return [
        Source(inner, partial(_member, file if isinstance(file, Path) else archive, entry, inner))
        for inner, entry in zip(names, entries, strict=True)
    ]


def in_upload(name: str, data: bytes) -> list[Source]:
    if not _wanted(PurePath(name)):  # from a whole folder
        return []
    return (
        _in_archive(name, io.BytesIO(data))
        if data.startswith(_ZIP)
        else [Source(name, partial(read_film, data, name))]
    )


def _is_archive(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(4) == _ZIP
    except OSError:  # reading it as a film will name the cause
        return False


def _may_list(path: Path) -> bool:
    return path.is_dir() and os.access(path, os.R_OK | os.X_OK)


def files_in(folder: Path, skip: Collection[Path] = ()) -> Iterator[Path]:
    """In order of name, a folder at a time. `skip` are absolute paths to pass over."""
    real = folder.resolve()
    skip = {*skip, real, *real.parents}  # a link may lead back up
    for name in sorted(os.listdir(folder)):
        path = folder / name
        if _wanted(PurePath(name)) and (path.resolve() if path.is_symlink() else real / name) not in skip:
            if _may_list(path):
                yield from files_in(path, skip)
            elif path.is_file() or path.is_dir():  # a locked folder is refused by name, as a file is
                yield path


def in_paths(paths: Iterable[Path], skip: Collection[Path] = ()) -> Iterator[Source]:
    for path in paths:
        if _may_list(path):
            inside = in_paths(files_in(path, skip))
            yield next(inside, _refused(str(path), "The folder holds no files."))
            yield from inside
        elif path.is_file() and _is_archive(path):
            yield from _in_archive(str(path), path.absolute())
        else:
            yield Source.of(path)


def example() -> Source:
    """RG1, a real chest film with many round masses, from the pydicom-data package."""
    name = "Example film (RG1)"
    return Source(name, lambda: read_film((files("data_store") / "data" / "RG1_UNCR.dcm").read_bytes(), name))

"""Writing files whole or not at all, whatever a kill or a full disk interrupts."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from zsdx.errors import WriteError

Content = bytes | Iterable[bytes]
UNFINISHED = ".zsdx-*.partial"
"""The pattern of a file's name until it is whole. Only a kill leaves one behind."""


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's errors, which often name no file, into a `WriteError` that names this one."""
    try:
        yield
    except OSError as error:
        raise WriteError(f"{path} cannot be written: {error.strerror or error}.") from None


def _stage(unfinished: Path, target: Path, content: Content) -> None:
    with unfinished.open("xb") as file:
        if target.exists():
            target.open("ab").close()  # a rename would not heed that it is read-only
            with suppress(PermissionError):  # some file systems have no modes
                shutil.copymode(target, unfinished)
        file.writelines([content] if isinstance(content, bytes) else content)
        file.flush()
        os.fsync(file.fileno())


def write_together(files: Mapping[Path, Content]) -> None:
    """Write files that belong together. They take their names in order, and only once all are on the disk.

    Their folders must exist. Raises `WriteError`, and leaves earlier files of those names as they were.
    """
    targets = {path: Path(os.path.realpath(path)) for path in files}  # a link stays a link
    staged = {path: to.with_name(UNFINISHED.replace("*", uuid4().hex)) for path, to in targets.items()}
    try:
        for path, content in files.items():
            with writing(path):
                if path.exists() and not path.is_file():  # a rename would do away with a pipe or a device
                    raise OSError("it is not an ordinary file")
                _stage(staged[path], targets[path], content)
        for path in files:
            with writing(path):
                staged[path].replace(targets[path])
    finally:
        for unfinished in staged.values():
            with suppress(OSError):
                unfinished.unlink()


def write_whole(path: Path, content: Content) -> None:
    """Write one file, as `write_together` does."""
    write_together({path: content})


def remove_unfinished(folder: Path, before: float) -> None:
    """Remove what killed writers left. Anything written to since the time `before` may still be wanted."""
    for path in folder.glob(UNFINISHED):
        with suppress(OSError):
            if path.stat().st_mtime < before:
                path.unlink()

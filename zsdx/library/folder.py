"""Where the user's things are kept, and how they are listed and written without a fault going unseen."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import platformdirs
from filelock import FileLock

from zsdx import saving
from zsdx.errors import LibraryError


def home() -> Path:
    return Path(os.environ.get("ZSDX_HOME") or platformdirs.user_data_dir("zsdx", appauthor=False))


def listed(folder: Path, pattern: str) -> list[Path]:
    """Like `Path.glob`, except that a folder which cannot be read does not pass for an empty one."""
    try:
        return sorted(path for path in folder.iterdir() if path.match(pattern))
    except OSError as error:
        broken_link = any(
            path.is_symlink() and not os.path.exists(path) for path in (folder, *folder.parents)
        )
        if isinstance(error, FileNotFoundError) and not broken_link:
            return []
        raise LibraryError(f"The folder {folder} cannot be read: {error.strerror}.") from None


def _make(folder: Path) -> None:
    with saving.writing(folder):
        folder.mkdir(0o700, parents=True, exist_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    _make(path.parent)
    saving.write_whole(path, content)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """One writer at a time, so that what it has just read still holds when it writes."""
    _make(folder)
    with ExitStack() as held:
        with saving.writing(folder):
            held.enter_context(FileLock(folder / ".lock", timeout=60))
        yield

"""Where the user's things are kept, and how a file gets there whole or not at all."""

import os
from pathlib import Path

import platformdirs

from zsdx.errors import LibraryError


def home() -> Path:
    return Path(os.environ.get("ZSDX_HOME") or platformdirs.user_data_dir("zsdx", appauthor=False))


def write_whole(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with path.with_suffix(".partial").open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        path.with_suffix(".partial").rename(path)
    except OSError as error:
        raise LibraryError(f"{path.parent} cannot be written to: {error.strerror}.") from None

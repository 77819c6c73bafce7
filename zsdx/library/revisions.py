"""The library's files. Each save adds one, and none is ever changed or removed.

So a save that is killed can lose nothing, and every earlier wording is still there.
"""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any
from uuid import uuid4

import tomli_w

from zsdx.library.entry import Entry, Link
from zsdx.library.folder import listed, write_whole
from zsdx.library.toml_entry import check_format, from_table, to_table

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Revision:
    number: int
    """One more than the disease's last. A clock can go backwards; this cannot."""
    entry: Entry


def _revision(table: dict[str, Any], links: tuple[Link, ...] | None) -> Revision:
    entry = replace(from_table(table), key=str(table["key"]), saved=str(table["saved"]), links=links)
    return Revision(int(table["revision"]), entry)


@lru_cache(maxsize=20_000)
def _read(path: Path, modified: int) -> tuple[Revision, ...]:
    stored = tomllib.loads(path.read_text("utf-8-sig"))
    check_format(stored["format_version"], FORMAT_VERSION)
    if stored["format_version"] == 1:  # one disease to a file, and no links
        return (_revision(stored, None),)
    return tuple(
        _revision(table, tuple(Link(name, str(key)) for name, key in table.get("like", {}).items()))
        for table in stored["disease"]
    )


def read_all(folder: Path) -> tuple[list[Revision], list[str]]:
    """Every revision, and why any file was passed over. Raises `LibraryError` if none can be listed."""
    revisions: list[Revision] = []
    problems = []
    for path in listed(folder, "*.toml"):
        try:
            revisions += _read(path, path.stat().st_mtime_ns)
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            problems.append(f"{path} was passed over, so a disease may be missing or out of date: {error}.")
    return revisions, problems


def write(folder: Path, revisions: Iterable[Revision]) -> None:
    """All in one file, so that either all are saved or none is."""
    now = datetime.now().astimezone()
    tables = [
        to_table(revision.entry)
        | {"key": revision.entry.key, "revision": revision.number, "saved": now.isoformat(timespec="seconds")}
        | ({"like": dict(revision.entry.links)} if revision.entry.links else {})
        for revision in revisions
    ]
    content = tomli_w.dumps({"format_version": FORMAT_VERSION, "disease": tables})
    write_whole(folder / f"{now:%Y%m%d-%H%M%S-%f}-{uuid4().hex[:8]}.toml", content.encode())

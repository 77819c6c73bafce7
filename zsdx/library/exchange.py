"""Description files, for passing diseases between people: TOML out; TOML or CSV in."""

import tomllib
from collections.abc import Iterable
from typing import Any

import tomli_w

from zsdx.errors import LibraryError
from zsdx.library.entry import Entry
from zsdx.tables import read_rows

FORMAT_VERSION = 1
MAX_BYTES = 2_000_000
MAX_DISEASES = 300
_FIELDS = ("name", "description", "caution")


def to_file(entries: Iterable[Entry]) -> bytes:
    tables = (
        "\n[[disease]]\n" + tomli_w.dumps({f: getattr(entry, f) for f in _FIELDS if getattr(entry, f)})
        for entry in entries
    )
    return f"format_version = {FORMAT_VERSION}\n{''.join(tables)}".encode()


def _from_toml(text: str) -> list[dict[str, Any]]:
    stored = tomllib.loads(text)
    if (version := stored.pop("format_version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise ValueError(f"it has format {version}, from a newer zsdx")
    if isinstance(stored.get("disease"), list):
        return stored["disease"]
    return [{"name": name, "description": words} for name, words in stored.items()]


def from_file(name: str, data: bytes) -> list[Entry]:
    if len(data) > MAX_BYTES:
        raise LibraryError(
            f"{name} is larger than {MAX_BYTES // 10**6} MB, the limit for a description file."
        )
    try:
        toml = name.lower().endswith(".toml")
        rows = _from_toml(data.decode("utf-8-sig")) if toml else read_rows(data, _FIELDS[:2], _FIELDS[2:])
    except UnicodeDecodeError:
        raise LibraryError(f"{name} is not UTF-8 text. Save it as UTF-8.") from None
    except ValueError as error:
        raise LibraryError(f"{name} cannot be read: {error}.") from None
    if not 0 < len(rows) <= MAX_DISEASES:
        raise LibraryError(f"{name} holds {len(rows)} diseases. It must hold from 1 to {MAX_DISEASES}.")
    entries = []
    for number, row in enumerate(rows, 1):
        cells = [row.get(field, "") for field in _FIELDS] if isinstance(row, dict) else [None]
        if not all(isinstance(cell, str) for cell in cells) or not all(map(str.strip, cells[:2])):  # type: ignore[arg-type]
            raise LibraryError(f"Disease {number} in {name} needs a name and a description, both as text.")
        entries.append(Entry(*map(str.strip, cells)))  # type: ignore[arg-type]
    return entries

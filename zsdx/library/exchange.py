"""Description files, for passing diseases between people: TOML out; TOML, CSV or .xlsx in."""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import tomli_w

from zsdx.errors import LibraryError
from zsdx.language.likeness import LIKE
from zsdx.library.entry import Entry, Link
from zsdx.library.toml_entry import TEXT_FIELDS, check_format, from_table, to_table
from zsdx.tables import decode, read_rows

FORMAT_VERSION = 2
MAX_BYTES = 200_000_000
MAX_DISEASES = 10_000


def _table(entry: Entry) -> dict[str, Any]:
    if entry.links is None or not LIKE.search(entry.description):
        return to_table(entry)
    # Even when it is empty, so that the words borrow from no namesake in another library.
    return to_table(entry) | {"like": [link.name for link in entry.links]}


def to_file(entries: Iterable[Entry]) -> bytes:
    return tomli_w.dumps({"format_version": FORMAT_VERSION, "disease": list(map(_table, entries))}).encode()


def _toml_tables(data: bytes) -> list[Any]:
    stored = tomllib.loads(decode(data))
    check_format(stored.pop("format_version", FORMAT_VERSION), FORMAT_VERSION)
    if isinstance(stored.get("disease"), list):
        return list(stored["disease"])
    return [{"name": name, "description": words} for name, words in stored.items()]


def _rows(data: bytes) -> list[Any]:
    """Other columns are the user's own notes, whatever they are called."""
    rows = read_rows(data, ("name", "description"), ("caution",))
    return [{field: row[field] for field in TEXT_FIELDS} for row in rows]


def _entry(table: Mapping[str, Any]) -> Entry:
    entry = from_table(table)
    if not entry.description.strip():
        raise ValueError("it needs a name and a description, both as text")
    if "like" not in table:
        return entry
    if not isinstance(table["like"], list) or not all(isinstance(name, str) for name in table["like"]):
        raise ValueError("like must be a list of names")
    return replace(entry, links=tuple(Link(name, "") for name in table["like"]))


def from_file(name: str, data: bytes) -> list[Entry]:
    if len(data) > MAX_BYTES:
        raise LibraryError(
            f"{name} is larger than {MAX_BYTES // 10**6} MB, the limit for a description file."
        )
    try:
        is_toml = name.lower().endswith(".toml")
        tables = _toml_tables(data) if is_toml else _rows(data)
    except ValueError as error:
        raise LibraryError(f"{name} cannot be read: {error}.") from None
    if not 0 < len(tables) <= MAX_DISEASES:
        raise LibraryError(f"{name} holds {len(tables):,} diseases. It must hold from 1 to {MAX_DISEASES:,}.")
    entries = []
    for number, table in enumerate(tables, 1):
        try:
            entries.append(_entry(table if isinstance(table, Mapping) else {}))
        except ValueError as error:
            raise LibraryError(f"Disease {number} in {name} cannot be read: {error}.") from None
    return entries

"""An entry as a TOML table: the part that the library's files and description files share."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from zsdx.language import corrections
from zsdx.library.entry import Entry

TEXT_FIELDS = ("name", "description", "caution")


def to_table(entry: Entry) -> dict[str, Any]:
    """Without what is empty."""
    table = {field: getattr(entry, field) for field in (*TEXT_FIELDS, "deleted")}
    table["corrections"] = [corrections.to_stored(each, entry.description) for each in entry.corrections]
    return {field: value for field, value in table.items() if value}


def from_table(table: Mapping[str, Any]) -> Entry:
    """Raises `ValueError`, which says what is wrong."""
    name, description, caution = texts = [table.get(field, "") for field in TEXT_FIELDS]
    if not all(isinstance(text, str) for text in texts) or not name.strip():
        raise ValueError("it needs a name and a description, both as text")
    stored, deleted = table.get("corrections", []), table.get("deleted", False)
    if not isinstance(stored, list) or not all(isinstance(each, dict) for each in stored):
        raise ValueError("its corrections must be a list of tables")
    if not isinstance(deleted, bool):
        raise ValueError("deleted must be true or false")
    made = sorted((corrections.from_stored(each, description) for each in stored), key=lambda c: c.start)
    if any(first.end > second.start for first, second in pairwise(made)):
        raise ValueError("two of its corrections are of the same words")
    return Entry(name, description, caution, corrections=tuple(made), deleted=deleted)


def check_format(version: object, newest: int) -> None:
    if version not in range(1, newest + 1):
        raise ValueError(f"it has format {version}, from a newer zsdx")

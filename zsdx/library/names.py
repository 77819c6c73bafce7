"""Keeping the diseases' names apart. Letter case does not tell two names apart."""

import re
from collections.abc import Container, Iterable
from itertools import count

from zsdx.config import MAX_NAME
from zsdx.library.entry import Entry

_DELETED = " (deleted)"


def _stem(name: str, ending: str = " (9999)") -> str:
    """As much of a name as leaves room for the ending."""
    return name[: MAX_NAME - len(ending)].rstrip()


def free_name(name: str, taken: Container[str]) -> str:
    """The name, numbered if need be. `taken` is in folded case."""
    names = (name if n == 1 else f"{_stem(name)} ({n})" for n in count(1))
    return next(candidate for candidate in names if candidate.casefold() not in taken)


def is_numbered(name: str, original: str) -> bool:
    """Whether `free_name` could have made this name from the original."""
    return bool(re.fullmatch(rf"{re.escape(_stem(original))} \(\d+\)", name, re.IGNORECASE))


def distinct_names(entries: Iterable[Entry]) -> dict[str, str]:
    """A name for each, by key. The first to claim a name keeps it, and a deleted disease's says so."""
    names: dict[str, str] = {}
    taken: set[str] = set()
    for entry in sorted(entries, key=lambda entry: entry.deleted):
        name = entry.name
        if entry.deleted and _DELETED not in name:  # an imported one says so already
            name = _stem(name, _DELETED) + _DELETED
        names[entry.key] = free_name(name, taken)
        taken.add(names[entry.key].casefold())
    return names

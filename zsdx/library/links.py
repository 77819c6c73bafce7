"""What "like COVID-19" stands for. It is looked up once, and from then on follows that very disease.

So renaming, deleting, adding or importing one disease cannot change what another means.
"""

from collections.abc import Hashable, Mapping
from dataclasses import replace

from zsdx.language.corrections import Wording
from zsdx.language.likeness import LIKE, likenesses
from zsdx.library.entry import Entry, Link

# A disease that is borrowed from may borrow in turn, this many times over.
_DEPTH = 3


def linked(entry: Entry, keys: Mapping[str, str]) -> Entry:
    """With a link for each name that its words liken it to. `keys` is by name; its own links come first."""
    if not LIKE.search(entry.description):
        return replace(entry, links=())
    words = " ".join(entry.description.split()).casefold()
    candidates: dict[str, Link] = {}
    for name, key in (*(entry.links or ()), *keys.items()):
        if key != entry.key and name.casefold() in words:
            candidates.setdefault(name.casefold(), Link(name, key))
    found = likenesses(entry.description, [link.name for link in candidates.values()])
    return replace(entry, links=tuple(dict.fromkeys(candidates[each.name.casefold()] for each in found)))


def with_names(entry: Entry, names: Mapping[str, str]) -> Entry:
    """With its words calling each disease that it is likened to by its name in `names`, which is by key."""
    renamed = {name: names[key] for name, key in entry.links or () if names.get(key, name) != name}
    if not renamed or not entry.links:
        return entry
    text, corrections = entry.description, entry.corrections
    for start, end, name in reversed(likenesses(text, dict(entry.links))):
        if name in renamed:
            text = text[:start] + renamed[name] + text[end:]
            new_end = start + len(renamed[name])
            corrections = tuple(
                replace(c, start=_moved(c.start, end, new_end), end=_moved(c.end, end, new_end))
                for c in corrections
            )
    links = tuple(Link(renamed.get(name, name), key) for name, key in entry.links)
    return replace(entry, description=text, corrections=corrections, links=links)


def _moved(position: int, old_end: int, new_end: int) -> int:
    return position + new_end - old_end if position >= old_end else min(position, new_end - 1)


def wording(entry: Entry, entries: Mapping[str, Entry], borrowers: tuple[str, ...] = ()) -> Wording:
    """Its description, with its corrections and all that it borrows. `entries` is by key."""
    borrowers = (*borrowers, entry.key)
    likened = {
        name: wording(entries[key], entries, borrowers)
        for name, key in entry.links or ()
        if key in entries and key not in borrowers and len(borrowers) <= _DEPTH
    }
    return Wording(entry.description, entry.corrections, likened)


def meaning(entry: Entry, entries: Mapping[str, Entry], depth: int = _DEPTH) -> Hashable:
    """Equal for two entries that say the same, whatever they and those they borrow from are called."""
    keys = [key for _, key in entry.links or () if key in entries]
    nameless = with_names(entry, {key: f"<{number}>" for number, key in enumerate(keys)})
    borrowed = tuple(meaning(entries[key], entries, depth - 1) for key in keys) if depth else ()
    return nameless.description, nameless.corrections, borrowed


def lenders(entry: Entry, entries: Mapping[str, Entry]) -> set[str]:
    """The keys of all that it borrows from, directly or through others."""
    found: set[str] = set()
    waiting = [entry]
    while waiting:
        new = {key for _, key in waiting.pop().links or ()} - found
        found |= new
        waiting += [entries[key] for key in new if key in entries]
    return found - {entry.key}

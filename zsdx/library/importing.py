"""What importing description files adds to a library. Nothing that is there is replaced."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from uuid import uuid4

from zsdx.library import links
from zsdx.library.entry import MAX_CAUTION, Entry, Link
from zsdx.library.names import free_name, is_numbered


@dataclass
class Imported:
    added: list[Entry] = field(default_factory=list)
    numbered: dict[str, str] = field(default_factory=dict)
    """The name in the file, by the name that a disease got because that one was taken."""
    cautioned: list[Entry] = field(default_factory=list)
    """Those that were there, and gained the file's caution."""
    already_there: int = 0


def _keys_by_name(entries: Sequence[Entry]) -> dict[str, str]:
    return {entry.name.casefold(): entry.key for entry in reversed(entries)}


def _linked(files: Sequence[Sequence[Entry]], library: Mapping[str, Entry]) -> list[Entry]:
    """The files' entries with keys. A name means the file's own disease, if it has one of that name."""
    files = [
        [replace(entry, key=uuid4().hex) for entry in dict.fromkeys(map(Entry.tidied, file))]
        for file in files
    ]
    live = [entry for entry in library.values() if not entry.deleted]
    elsewhere = _keys_by_name([*(entry for file in files for entry in file), *live])
    entries = []
    for file in files:
        keys = elsewhere | _keys_by_name(file)
        for entry in file:
            if entry.links is None:
                entries.append(links.linked(entry, keys))
            else:
                listed = {name: keys[name.casefold()] for name, _ in entry.links if name.casefold() in keys}
                entries.append(links.linked(replace(entry, links=None), listed))
    return entries


def _both_cautions(ours: str, theirs: str) -> str:
    if theirs in ours:
        return ours
    return theirs if ours in theirs else f"{ours} {theirs}"


def _counterpart(entry: Entry, alike: Sequence[Entry], former_names: Mapping[str, set[str]]) -> Entry | None:
    """The one among those that say the same which is this disease, and has room for its caution."""
    if entry.deleted:  # it is in the file only to be borrowed from
        return next(iter(alike), None)
    name = entry.name.casefold()
    candidates = [
        other
        for other in alike
        if not other.deleted
        and any(former == name or is_numbered(former, name) for former in former_names[other.key])
        and len(_both_cautions(other.caution, entry.caution)) <= MAX_CAUTION
    ]
    return min(
        candidates, key=lambda o: (o.name.casefold() != name, entry.caution not in o.caution), default=None
    )


def plan(
    files: Sequence[Sequence[Entry]], library: Mapping[str, Entry], former_names: Mapping[str, set[str]]
) -> Imported:
    """`library` has the deleted diseases too, and `former_names` each name that each has had, by key."""
    incoming, imported = _linked(files, library), Imported()
    every = {**library, **{entry.key: entry for entry in incoming}}
    names = dict(former_names)
    by_meaning: dict[Hashable, list[Entry]] = defaultdict(list)
    for entry in library.values():
        by_meaning[links.meaning(entry, every)].append(entry)
    taken = {entry.name.casefold() for entry in library.values() if not entry.deleted}
    kept_as: dict[str, str] = {}
    for entry in incoming:
        alike = by_meaning[links.meaning(entry, every)]
        if there := _counterpart(entry, alike, names):
            kept_as[entry.key] = there.key
            caution = _both_cautions(there.caution, entry.caution)
            if not entry.deleted and caution != there.caution:
                alike[alike.index(there)] = replace(there, caution=caution)
                imported.cautioned.append(replace(there, caution=caution))
            elif not entry.deleted:
                imported.already_there += 1
            continue
        name = entry.name if entry.deleted else free_name(entry.name, taken)
        if name != entry.name:
            imported.numbered[name] = entry.name
        taken.add(name.casefold())
        names[entry.key] = {entry.name.casefold()}
        alike.append(replace(entry, name=name))
        imported.added.append(alike[-1])

    def relinked(entry: Entry) -> Entry:
        return replace(entry, links=tuple(Link(n, kept_as.get(key, key)) for n, key in entry.links or ()))

    imported.added = [relinked(entry) for entry in imported.added]
    imported.cautioned = [relinked(entry) for entry in imported.cautioned]
    return imported

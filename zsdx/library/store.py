"""The user's library: the built-in diseases, and her own, as her saves have left them."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

from zsdx.errors import DescriptionError, LibraryError
from zsdx.library import edits, importing, links, revisions
from zsdx.library.entry import Entry, built_in
from zsdx.library.example_folder import ExampleFolder
from zsdx.library.folder import home, locked
from zsdx.library.names import distinct_names, free_name
from zsdx.library.revisions import Revision

if TYPE_CHECKING:  # these import torch, which the app's first page does not wait for
    from zsdx.language.clause import Disease
    from zsdx.model.model import Model

_Histories = dict[str, list[Revision]]
"""Each disease's revisions by its key, the earliest first."""


def _histories(stored: Iterable[Revision]) -> _Histories:
    histories = defaultdict(list)
    for revision in (*(Revision(0, replace(entry, links=())) for entry in built_in()), *stored):
        histories[revision.entry.key].append(revision)
    return {key: sorted(history, key=lambda revision: revision.number) for key, history in histories.items()}


def _names(histories: _Histories) -> dict[str, str]:
    """By key. A new release, or a folder that is copied in, can bring a name that is taken."""

    def named_at(history: list[Revision]) -> tuple[bool, str]:
        saved = next(each.entry.saved for each in history if each.entry.name == history[-1].entry.name)
        return not saved, saved

    return distinct_names(history[-1].entry for history in sorted(histories.values(), key=named_at))


def _with_links(stored: Sequence[Revision]) -> list[Revision]:
    """Format 1 stored no links. A name in it means what it did when the last such file was saved."""
    histories = _histories(revision for revision in stored if revision.entry.links is None)
    keys = {name: key for key, name in _names(histories).items() if not histories[key][-1].entry.deleted}
    return [replace(r, entry=links.linked(r.entry, keys)) if r.entry.links is None else r for r in stored]


class Library:
    """The library as it stood when this was made, or when it last saved."""

    entries: dict[str, Entry]
    """By name: the built-in diseases, then the user's in the order they were first saved."""
    problems: list[str]
    """What could not be read. It is left as it is."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or home() / "library"
        try:
            self._load()
        except LibraryError as error:
            self._take([], [f"{error} Your saved diseases and changes are missing until it can be."])

    def _load(self) -> None:
        self._take(*revisions.read_all(self.folder))

    def _take(self, stored: Sequence[Revision], problems: list[str]) -> None:
        self.problems = problems
        self._histories = _histories(_with_links(stored))
        self._names = _names(self._histories)
        self._latest: dict[str, Entry] = {}
        for key, history in self._histories.items():
            entry = self.up_to_date(history[-1].entry)
            self._latest[key] = entry if entry.deleted else replace(entry, name=self._names[key])
        self.entries = {entry.name: entry for entry in self._latest.values() if not entry.deleted}

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with locked(self.folder):
            self._load()
            yield

    def _write(self, *entries: Entry) -> None:
        def number(entry: Entry) -> int:
            return self._histories[entry.key][-1].number + 1 if entry.key in self._histories else 1

        revisions.write(self.folder, [Revision(number(entry), entry) for entry in entries])
        self._load()

    def get(self, key: str) -> Entry | None:
        entry = self._latest.get(key)
        return entry if entry and not entry.deleted else None

    @property
    def deleted(self) -> list[Entry]:
        """The most recently deleted first."""
        return sorted((e for e in self._latest.values() if e.deleted), key=lambda entry: entry.saved)[::-1]

    def wordings(self, key: str) -> list[Entry]:
        """Each different wording that a disease has had, with its corrections, the latest first."""
        found: dict[object, Entry] = {}
        for revision in reversed(self._histories.get(key, [])):
            entry = self.up_to_date(revision.entry)
            found.setdefault((entry.description, entry.corrections), entry)
        return list(found.values())

    def up_to_date(self, entry: Entry) -> Entry:
        """With its words calling the diseases that it is likened to by the names that they have now."""
        return links.with_names(entry, self._names)

    def linked(self, entry: Entry) -> Entry:
        """With the names in its words looked up, unless they are the words that are saved."""
        entry, saved = self.up_to_date(entry), self._latest.get(entry.key)
        if saved and saved.description == entry.description:
            return replace(entry, links=saved.links)
        return links.linked(entry, {name: other.key for name, other in self.entries.items()})

    def wording(self, entry: Entry) -> str:
        """Its description, carrying its corrections and the descriptions that it borrows from."""
        return links.wording(self.linked(entry), self._latest)

    @property
    def descriptions(self) -> dict[str, str]:
        return {name: self.wording(entry) for name, entry in self.entries.items()}

    def lenders(self, entry: Entry) -> list[Entry]:
        """The diseases that it borrows from, directly or not. A deleted one still lends its last words."""
        keys = links.lenders(self.linked(entry), self._latest)
        return [self._latest[key] for key in sorted(keys & self._latest.keys())]

    def borrowers(self, key: str) -> list[str]:
        """The names of the diseases that borrow from this one."""
        return [name for name, entry in self.entries.items() if key in links.lenders(entry, self._latest)]

    def exported(self) -> list[Entry]:
        """Every disease, then each deleted one that is still borrowed from, under the name that is used."""
        lent = {key for entry in self.entries.values() for key in links.lenders(entry, self._latest)}
        gone = [replace(entry, name=self._names[entry.key]) for entry in self.deleted if entry.key in lent]
        return [*self.entries.values(), *gone]

    def save(self, entry: Entry, start: Entry | None = None) -> Entry:
        """Add a disease or, if it has a key, reword, rename or bring back that one.

        `start` is the disease as it was when the editing began. What others have saved since is kept, and
        `LibraryError` is raised if that cannot be.
        """
        with self._changing():
            entry, theirs = self.linked(entry.tidied()), self._latest.get(entry.key)
            if start and theirs:
                start = self.up_to_date(start)
                if clashing := edits.clashes(start, entry, theirs):
                    raise LibraryError(
                        f"Not saved: the {' and '.join(clashing)} of {start.name} was changed in another tab."
                    )
                entry = edits.merged(start, entry, theirs)
            if theirs and not theirs.deleted and not edits.changes(theirs, entry):
                return theirs
            if entry.name.casefold() in self._taken(but=entry.key):
                raise LibraryError(
                    f"The library already has a disease called {entry.name}. Give another name."
                )
            return self._keep(entry)

    def add(self, entry: Entry) -> Entry:
        """Save it as a new disease, with a number after its name if the name is taken."""
        with self._changing():
            entry = self.linked(entry.tidied())
            return self._keep(replace(entry, key="", name=free_name(entry.name, self._taken())))

    def restore(self, key: str) -> Entry:
        """Bring back a deleted disease. One that is back already is left as it is."""
        with self._changing():
            if not (entry := self._latest.get(key)):
                raise LibraryError("That disease is no longer in the library's folder.")
            if not entry.deleted:
                return entry
            return self._keep(replace(entry, name=free_name(entry.name, self._taken())))

    def delete(self, key: str) -> None:
        with self._changing():
            if entry := self.get(key):
                self._write(replace(entry, deleted=True))

    def merge(self, *files: Sequence[Entry]) -> importing.Imported:
        """Take in what description files hold: all of it, or nothing."""
        with self._changing():
            former_names = {
                key: {revision.entry.name.casefold() for revision in history}
                for key, history in self._histories.items()
            }
            imported = importing.plan(files, self._latest, former_names)
            if imported.added or imported.cautioned:
                self._write(*imported.added, *imported.cautioned)
            return imported

    def _taken(self, but: str = "") -> set[str]:
        return {name.casefold() for name, entry in self.entries.items() if entry.key != but}

    def _keep(self, entry: Entry) -> Entry:
        key = entry.key or uuid4().hex
        self._write(replace(entry, key=key, deleted=False))
        return self._latest[key]

    def examples(self, entry: Entry) -> ExampleFolder:
        return ExampleFolder(self.folder / "examples" / hashlib.sha256(entry.key.encode()).hexdigest()[:24])

    def disease(self, entry: Entry, model: "Model") -> "Disease":
        """From its words, their corrections, the descriptions that they liken it to, and its examples."""
        from zsdx.library import examples
        from zsdx.scoring.examples import Refined

        if not links.lenders(self.linked(entry), self._latest) <= self._latest.keys():
            raise LibraryError(
                f"{entry.name} is likened to a disease whose file is missing from {self.folder}. Restore it."
            )
        described = model.describe(entry.name, self.wording(entry))
        saved = [examples.read(path) for path in self.examples(entry).files()]
        return Refined.of(replace(described, caution=entry.caution), saved)


def scorable(
    entries: Iterable[Entry], make: Callable[[Entry], "Disease"]
) -> tuple[list["Disease"], list[str]]:
    """These entries' diseases, and why any was left out."""
    diseases, problems = [], []
    for entry in entries:
        try:
            diseases.append(make(entry))
        except (DescriptionError, LibraryError) as error:
            problems.append(str(error))
    return diseases, problems

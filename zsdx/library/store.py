"""The user's library: a folder to which each save adds one small file.

No such file is ever changed or removed. So a save that is killed, or two at once, can lose nothing,
and every earlier wording is still there.
"""

import hashlib
import tomllib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import tomli_w

from zsdx.config import MAX_DESCRIPTION, MAX_NAME
from zsdx.errors import DescriptionError, LibraryError
from zsdx.library.entry import Entry, built_in
from zsdx.library.folder import home, write_whole

if TYPE_CHECKING:  # these import torch, which the app's first page does not wait for
    from zsdx.language.clause import Disease
    from zsdx.model.model import Model
    from zsdx.vision.encoder import SeenFilm

FORMAT_VERSION = 1
MAX_CAUTION = 500


@dataclass(frozen=True)
class _Revision:
    number: int
    """One more than the last that its writer knew of. A clock can go backwards; this cannot."""
    entry: Entry
    deleted: bool = False


@lru_cache(maxsize=20_000)
def _read(path: Path, modified: int) -> _Revision:
    stored = tomllib.loads(path.read_text("utf-8-sig"))
    if stored["format_version"] != FORMAT_VERSION:
        raise ValueError(f"it has format {stored['format_version']}, from a newer zsdx")
    fields = (str(stored[field]) for field in ("name", "description", "caution", "key", "saved"))
    return _Revision(int(stored["revision"]), Entry(*fields), bool(stored["deleted"]))


def _free(name: str, taken: Collection[str]) -> str:
    """The name, numbered if need be. `taken` is in folded case."""
    names = (name if n == 1 else f"{name[: MAX_NAME - 7]} ({n})" for n in count(1))
    return next(candidate for candidate in names if candidate.casefold() not in taken)


def _tidied(entry: Entry) -> Entry:
    name = " ".join(entry.name.split())
    if not 0 < len(name) <= MAX_NAME:
        raise LibraryError(f"Give each disease a name of up to {MAX_NAME} characters.")
    if len(entry.description) > MAX_DESCRIPTION or len(entry.caution) > MAX_CAUTION:
        raise LibraryError(
            f"{name}: a description may have {MAX_DESCRIPTION:,} characters, and a caution {MAX_CAUTION}."
        )
    return Entry(name, entry.description.strip(), entry.caution.strip(), entry.key)


class Library:
    """The library as it stood when this was made, and as its own saves have changed it."""

    entries: dict[str, Entry]
    """By name: the built-in diseases, then the user's in the order they were first saved."""
    problems: list[str]
    """Files that could not be read. They are left as they are."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or home() / "library"
        self._load()

    def _load(self) -> None:
        self._revisions: dict[str, list[_Revision]] = defaultdict(list)
        self.problems = []
        for shipped in built_in():
            self._revisions[shipped.key].append(_Revision(0, shipped))
        for path in sorted(self.folder.glob("*.toml")):
            try:
                revision = _read(path, path.stat().st_mtime_ns)
                self._revisions[revision.entry.key].append(revision)
            except (OSError, ValueError, KeyError, TypeError) as error:
                self.problems.append(f"{path} was passed over: {error}.")
        for revisions in self._revisions.values():
            revisions.sort(key=lambda revision: revision.number)
        self._name()

    def _name(self) -> None:
        live = [revisions[-1].entry for revisions in self._revisions.values() if not revisions[-1].deleted]
        # Two tabs can take one name at once, and a new release can take a user's. The first saver keeps it.
        names: dict[str, str] = {}
        self._keys: dict[str, str] = {}
        for entry in sorted(live, key=self._named_at):
            names[entry.key] = _free(entry.name, self._keys)
            self._keys[names[entry.key].casefold()] = entry.key
        self.entries = {names[entry.key]: replace(entry, name=names[entry.key]) for entry in live}

    def _named_at(self, entry: Entry) -> tuple[bool, str]:
        saved = next(r.entry.saved for r in self._revisions[entry.key] if r.entry.name == entry.name)
        return not saved, saved

    @property
    def descriptions(self) -> dict[str, str]:
        return {name: entry.description for name, entry in self.entries.items()}

    def beside(self, entry: Entry) -> dict[str, str]:
        """The descriptions of all the others, by name."""
        return {name: other.description for name, other in self.entries.items() if other.key != entry.key}

    @property
    def deleted(self) -> list[Entry]:
        """The most recently deleted first. Saving one brings it back."""
        gone = (revisions[-1].entry for revisions in self._revisions.values() if revisions[-1].deleted)
        return sorted(gone, key=lambda entry: entry.saved)[::-1]

    def get(self, key: str) -> Entry | None:
        return next((entry for entry in self.entries.values() if entry.key == key), None)

    def wordings(self, key: str) -> list[Entry]:
        """Each different wording that a disease has had, the latest first."""
        found: dict[str, Entry] = {}
        for revision in reversed(self._revisions.get(key, [])):
            found.setdefault(revision.entry.description, revision.entry)
        return list(found.values())

    def _write(self, entry: Entry, deleted: bool = False) -> Entry:
        now = datetime.now().astimezone()
        entry = replace(entry, key=entry.key or uuid4().hex, saved=now.isoformat(timespec="seconds"))
        stored: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            **{field: getattr(entry, field) for field in ("name", "description", "caution", "key", "saved")},
            "revision": max((r.number for r in self._revisions.get(entry.key, [])), default=0) + 1,
            "deleted": deleted,
        }
        path = self.folder / f"{now:%Y%m%d-%H%M%S-%f}-{uuid4().hex[:8]}.toml"
        write_whole(path, tomli_w.dumps(stored).encode())
        self._revisions[entry.key].append(_Revision(stored["revision"], entry, deleted))
        self._name()
        return self.get(entry.key) or entry

    def save(self, entry: Entry) -> Entry:
        """Add a disease or, if it has a key, reword, rename or bring back that one."""
        entry = _tidied(entry)
        self._load()
        if self._keys.get(entry.name.casefold(), entry.key) != entry.key:
            raise LibraryError(f"The library already has a disease called {entry.name}. Give another name.")
        return self._write(entry)

    def add(self, entry: Entry) -> Entry:
        """Save it beside what is there, with a number after its name if the name is taken."""
        entry = _tidied(entry)
        self._load()
        return self._write(replace(entry, name=_free(entry.name, self._keys)))

    def merge(self, entries: Iterable[Entry]) -> list[Entry]:
        """Add those that are not there yet, word for word, and return them. All are checked first."""
        self._load()
        there = {(entry.name, entry.description) for entry in self.entries.values()}
        tidied = dict.fromkeys(_tidied(entry) for entry in entries)
        new = (entry for entry in tidied if (entry.name, entry.description) not in there)
        return [self._write(replace(entry, name=_free(entry.name, self._keys))) for entry in new]

    def delete(self, key: str) -> None:
        self._load()
        if entry := self.get(key):
            self._write(entry, deleted=True)

    def _examples_folder(self, entry: Entry) -> Path:
        return self.folder / "examples" / hashlib.sha256(entry.key.encode()).hexdigest()[:24]

    def examples(self, entry: Entry) -> tuple[Path, ...]:
        return tuple(sorted(self._examples_folder(entry).glob("*.safetensors")))

    def attach(self, entry: Entry, model: "Model", films: Iterable["SeenFilm"], having: bool) -> int:
        """Save these films' embeddings as examples of a saved disease. Returns how many were new."""
        from zsdx.library import examples

        new = model.examples(films, having, [examples.read(path) for path in self.examples(entry)])
        for example in new:
            examples.write(self._examples_folder(entry), example)
        return len(new)

    def detach(self, entry: Entry, kind: str) -> None:
        """Erase a disease's "confirmed" or "negative" examples. They came from patients, so none is kept."""
        for path in self._examples_folder(entry).glob(f"{kind}-*"):
            path.unlink(missing_ok=True)

    def disease(self, entry: Entry, model: "Model") -> "Disease":
        """From its words, the descriptions that they liken it to, and its examples."""
        from zsdx.library import examples
        from zsdx.scoring.examples import Refined

        described = model.describe(entry.name, entry.description, self.beside(entry))
        saved = [examples.read(path) for path in self.examples(entry)]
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

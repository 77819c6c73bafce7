"""One browser session's view of the library: which diseases it looks for, and their embeddings."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from zsdx.app.loaded import model
from zsdx.library import Entry, Library, built_in, scorable

if TYPE_CHECKING:  # this imports torch, which the first page does not wait for
    from zsdx.language.clause import Disease

_DRAFTS = 100


@dataclass
class Shelf:
    library: Library = field(default_factory=Library)
    _wanted: dict[str, bool] = field(default_factory=lambda: {e.key: e.chosen for e in built_in()})
    """By key, so that it outlasts a renaming. The user's own diseases are wanted unless this says not."""
    _diseases: dict[object, "Disease"] = field(default_factory=dict)

    def refresh(self) -> None:
        """Take in what other tabs have saved."""
        self.library = Library()

    @property
    def entries(self) -> dict[str, Entry]:
        return self.library.entries

    @property
    def chosen(self) -> list[str]:
        return [name for name, entry in self.entries.items() if self._wanted.get(entry.key, True)]

    @chosen.setter
    def chosen(self, names: list[str]) -> None:
        self._wanted |= {entry.key: name in names for name, entry in self.entries.items()}

    def want(self, entry: Entry) -> None:
        self._wanted[entry.key] = True

    def disease(self, entry: Entry) -> "Disease":
        """The same object for as long as its model, its words, their likenesses and its examples are."""
        library = self.library
        key = (model(), library.linked(entry), *library.lenders(entry), library.examples(entry).files())
        # Put back last, so that the least recently used is the first to go.
        disease = self._diseases.pop(key, None) or library.disease(entry, model())
        self._diseases[key] = disease
        if len(self._diseases) > len(self.entries) + _DRAFTS:
            del self._diseases[next(iter(self._diseases))]
        return disease

    def _trained(self) -> dict[str, "Disease"]:
        return {disease.name: disease for disease in model().trained if disease.name not in self.entries}

    def saved_names(self) -> dict[str, str]:
        """The library's diseases, by key."""
        return {entry.key: name for name, entry in self.entries.items()}

    def names(self) -> dict[str, str]:
        """The library's diseases by key, then the classes that the user trained, each by its name."""
        return self.saved_names() | {name: name for name in self._trained()}

    def scorable(self, names: list[str]) -> tuple[list["Disease"], list[str]]:
        """The diseases of these names, and why any was left out."""
        diseases, problems = scorable((self.entries[n] for n in names if n in self.entries), self.disease)
        return [*(disease for name, disease in self._trained().items() if name in names), *diseases], problems

    def asked(self) -> tuple[list["Disease"], list[str]]:
        """Those that the reading room looks for."""
        return self.scorable([*self._trained(), *self.chosen])

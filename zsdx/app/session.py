"""All that one browser session holds. No other session can reach it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import streamlit as st

from zsdx.app import sorting
from zsdx.app.checking import Checking
from zsdx.app.comparing import Comparing
from zsdx.app.editor import NEW, Editor
from zsdx.app.look import Look
from zsdx.app.model_picker import ModelPicker
from zsdx.app.shelf import Shelf
from zsdx.app.sorting import Sort
from zsdx.app.teaching import Teaching
from zsdx.app.worklist import Item, Worklist
from zsdx.errors import ExportError

if TYPE_CHECKING:  # this imports torch, which the first page does not wait for
    from zsdx.scoring.reading import Reading
BEST_FIT = ""


@dataclass
class Session:
    worklist: Worklist = field(default_factory=Worklist)
    shelf: Shelf = field(default_factory=Shelf)
    look: Look = field(default_factory=Look)
    sort: Sort = field(default_factory=Sort)
    heatmap: str = BEST_FIT
    """The disease whose heatmap the reading room shows, for every film."""
    deidentify: bool = False
    checking: Checking = field(default_factory=Checking)
    comparing: Comparing = field(default_factory=Comparing)
    models: ModelPicker = field(default_factory=ModelPicker)
    editor: Editor = field(init=False)
    teaching: Teaching = field(init=False)
    _read: tuple[object, list["Reading"]] = (None, [])

    def __post_init__(self) -> None:
        self.editor, self.teaching = Editor(self.shelf), Teaching(self.shelf)

    def worklists(self) -> list[Worklist]:
        """Every list of films that it holds."""
        return [self.worklist, *self.checking.piles.values()]

    def describe(self, start: str) -> None:
        """Open a new disease in the editor, with these words added to any that are unsaved."""
        self.editor.key = NEW
        if start not in self.editor.draft.description:
            self.editor.draft.append(f"{start}.")

    def clear(self) -> None:
        self.worklist, self._read = Worklist(uploads=self.worklist.uploads + 1), (None, [])
        self.comparing.forget_films()

    def readings(self) -> list["Reading"]:
        """One for each film. None at all if there is no film, or no disease to look for."""
        diseases = self.shelf.asked()[0] if self.worklist.items else []
        if not diseases:
            return []
        asked = (self.worklist.batch(), *diseases)
        if self._read[0] != asked:
            self._read = asked, self.worklist.batch().read(diseases)
        return self._read[1]

    @property
    def sorts(self) -> list[Sort]:
        return sorting.offered([disease.name for disease in self.shelf.asked()[0]])

    def order(self) -> list[Item]:
        """The worklist's films, as it is sorted. Sorting by a disease ends when that is not looked for."""
        if self.sort.forwards not in self.sorts:
            self.sort = Sort()
        return self.sort.arrange(self.worklist, [] if self.worklist.pending else self.readings())

    def results(self) -> list[tuple[Item, "Reading"]]:
        """Each film with its reading, as the worklist is sorted."""
        reading_of = dict(zip(self.worklist.items, self.readings(), strict=False))
        return [(item, reading_of[item]) for item in self.order() if item in reading_of]

    def reading_of(self, item: Item) -> "Reading":
        """For an export, which may have been asked for just as the film or the last disease was dropped."""
        if reading := dict(self.results()).get(item):
            return reading
        raise ExportError(f"Film {item.number} has no reading to export.")


def current() -> Session:
    if "session" not in st.session_state:
        st.session_state.session = Session()
    session: Session = st.session_state.session
    return session

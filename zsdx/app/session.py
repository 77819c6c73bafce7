"""All that one browser session holds. No other session can reach it."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import chain
from typing import TYPE_CHECKING

import streamlit as st

from zsdx.app import loaded
from zsdx.app.editor import NEW, Editor
from zsdx.app.look import Look
from zsdx.app.own import Checking, Teaching
from zsdx.app.shelf import Shelf
from zsdx.app.worklist import Worklist

if TYPE_CHECKING:  # this imports torch, which the first page does not wait for
    from zsdx.scoring.reading import Reading

ORDERS = ("Order of upload", "Urgent first", "Patient", "Newest first", "Unexplained first")


@dataclass
class Session:
    worklist: Worklist = field(default_factory=Worklist)
    shelf: Shelf = field(default_factory=Shelf)
    look: Look = field(default_factory=Look)
    sort: tuple[str, str] = (ORDERS[0], "")
    """One of `ORDERS`, or "Score" and a disease."""
    deidentify: bool = False
    checking: Checking = field(default_factory=Checking)
    editor: Editor = field(init=False)
    teaching: Teaching = field(init=False)
    _read: tuple[object, list["Reading"]] = (None, [])

    def __post_init__(self) -> None:
        self.editor, self.teaching = Editor(self.shelf), Teaching(self.shelf)

    def use(self, folder: str) -> None:
        """Change to another model, and read every film with it."""
        before = loaded.model()
        loaded.choose(folder)
        for worklist in (self.worklist, *self.checking.piles.values()):
            worklist.see_again(loaded.model(), before)

    def describe(self, start: str) -> None:
        """Open a new disease in the editor, with these words added to any that are unsaved."""
        self.editor.key = NEW
        if start not in self.editor.draft.description:
            self.editor.append(f"{start}.")

    def unexplained(self) -> dict[str, list[int]]:
        """The films that no description explains, by what they show. The largest group is first."""
        groups = defaultdict(list)
        for index, reading in enumerate(self.readings()):
            groups[reading.unexplained].append(index)
        return dict(sorted(((k, v) for k, v in groups.items() if k), key=lambda group: -len(group[1])))

    def clear(self) -> None:
        self.worklist, self._read = Worklist(uploads=self.worklist.uploads + 1), (None, [])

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
    def sorts(self) -> list[tuple[str, str]]:
        names = [disease.name for disease in self.shelf.asked()[0]]
        return [*((order, "") for order in ORDERS), *(("Score", name) for name in names)]

    def order(self) -> list[int]:
        """The films' places in the worklist, as it is sorted."""
        if self.sort not in self.sorts:
            self.sort = self.sorts[0]
        (order, disease), places = self.sort, range(len(self.worklist.items))
        who = [item.seen.film.identity for item in self.worklist.items]
        if order == "Patient":
            return sorted(
                places, key=lambda i: (who[i].name.casefold(), who[i].patient_id, who[i].study_date)
            )
        if order == "Newest first":
            return sorted(places, key=lambda i: who[i].study_date, reverse=True)
        if order == ORDERS[0] or self.worklist.pending or not (readings := self.readings()):
            return list(places)
        if order == "Unexplained first":
            return list(dict.fromkeys([*chain.from_iterable(self.unexplained().values()), *places]))
        if order == "Score":
            return sorted(places, key=lambda i: -readings[i].scores.get(disease, 0))
        abnormal = self.worklist.batch().abnormal
        return sorted(places, key=lambda i: (not readings[i].alerts, -abnormal[i]))


def current() -> Session:
    if "session" not in st.session_state:
        st.session_state.session = Session()
    session: Session = st.session_state.session
    return session

"""All that one browser session holds. No other session can reach it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import streamlit as st

from zsdx.app.editor import Editor
from zsdx.app.look import Look
from zsdx.app.shelf import Shelf
from zsdx.app.worklist import Worklist

if TYPE_CHECKING:  # this imports torch, which the first page does not wait for
    from zsdx.scoring.reading import Reading

ORDERS = ("Order of upload", "Urgent first", "Patient", "Newest first")


@dataclass
class Session:
    worklist: Worklist = field(default_factory=Worklist)
    shelf: Shelf = field(default_factory=Shelf)
    look: Look = field(default_factory=Look)
    sort: tuple[str, str] = (ORDERS[0], "")
    """One of `ORDERS`, or "Score" and a disease."""
    deidentify: bool = False
    editor: Editor = field(init=False)
    _read: tuple[object, list["Reading"]] = (None, [])

    def __post_init__(self) -> None:
        self.editor = Editor(self.shelf)

    def clear(self) -> None:
        self.worklist, self._read = Worklist(uploads=self.worklist.uploads + 1), (None, [])

    def readings(self) -> list["Reading"]:
        """One for each film. None at all if there is no film, or no disease to look for."""
        diseases = self.shelf.scorable(self.shelf.chosen)[0] if self.worklist.items else []
        if not diseases:
            return []
        asked = (self.worklist.batch(), *diseases)
        if self._read[0] != asked:
            self._read = asked, self.worklist.batch().read(diseases)
        return self._read[1]

    @property
    def sorts(self) -> list[tuple[str, str]]:
        return [*((order, "") for order in ORDERS), *(("Score", name) for name in self.shelf.chosen)]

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
        if order == "Score":
            return sorted(places, key=lambda i: -readings[i].scores.get(disease, 0))
        abnormal = self.worklist.batch().abnormal
        return sorted(places, key=lambda i: (not readings[i].alerts, -abnormal[i]))


def current() -> Session:
    if "session" not in st.session_state:
        st.session_state.session = Session()
    session: Session = st.session_state.session
    return session

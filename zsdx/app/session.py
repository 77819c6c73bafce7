"""One browser session's films and diseases. Only the model is shared between sessions."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import streamlit as st

import zsdx
from zsdx.errors import FilmError, ViewError, ZsdxError
from zsdx.films import Film
from zsdx.films.sources import Source
from zsdx.library import built_in

if TYPE_CHECKING:  # these import torch, which the first page does not wait for
    from zsdx.language.clause import Disease
    from zsdx.scoring.model import Model
    from zsdx.scoring.reading import Reading
    from zsdx.vision.encoder import SeenFilm


@st.cache_resource(show_spinner="Loading the model. The first start also downloads the text encoder (90 MB).")
def model() -> "Model":
    return zsdx.load()


@dataclass(frozen=True, eq=False)
class Refusal:
    name: str
    reason: str
    film: Film | None = None
    """Kept if only its view was doubted, so that the clinician can overrule that."""


@dataclass
class Session:
    films: list["SeenFilm"] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    descriptions: dict[str, str] = field(
        default_factory=lambda: {entry.name: entry.description for entry in built_in()}
    )
    chosen: list[str] = field(default_factory=lambda: [entry.name for entry in built_in() if entry.chosen])
    current: int = 0
    written: str = ""
    """The disease that the user last wrote."""
    problem: str = ""
    """Why the last description was not taken."""
    uploads: int = 0
    """Counts finished uploads, to give the page a fresh uploader after each."""
    _taken: set[str] = field(default_factory=set)
    _diseases: dict[tuple[str, str], "Disease"] = field(default_factory=dict)

    def add(self, sources: Iterable[tuple[str, Source]]) -> Iterator[None]:
        """Read each (key, source) once, yielding after each. A click may interrupt and restart it."""
        first = len(self.films)
        for key, source in sources:
            if key not in self._taken:
                self._admit(source)
                self._taken.add(key)
            if len(self.films) > first:
                self.current = first
            yield

    def _admit(self, source: Source) -> None:
        try:
            film = source.read()
            self.films.append(model().see(film))
        except FilmError as error:
            self.refusals.append(
                Refusal(error.name, error.reason, film if isinstance(error, ViewError) else None)
            )

    def overrule(self, refusal: Refusal) -> None:
        if refusal.film and refusal in self.refusals:
            self.films.append(model().see(refusal.film, any_view=True))
            self.refusals.remove(refusal)
            self.current = len(self.films) - 1

    def clear(self) -> None:
        self.films, self.refusals, self.current, self._taken = [], [], 0, set()

    def _disease(self, name: str, description: str) -> "Disease":
        if (name, description) not in self._diseases:
            self._diseases[name, description] = model().describe(name, description)
        return self._diseases[name, description]

    def describe(self, name: str, description: str) -> None:
        """Add a disease, or reword the one of that name."""
        name = name.strip()
        try:
            self._disease(name, description)
        except ZsdxError as error:
            self.problem = str(error)
            return
        self.descriptions[name], self.written, self.problem = description, name, ""
        self.chosen = list(dict.fromkeys([*self.chosen, name]))

    def written_disease(self) -> "Disease | None":
        return self._disease(self.written, self.descriptions[self.written]) if self.written else None

    def readings(self) -> list["Reading"]:
        return model().read(
            self.films, [self._disease(name, self.descriptions[name]) for name in self.chosen]
        )

    def to_compare(self, reading: "Reading") -> list[str]:
        """Heatmaps in the order shown: the one just written, then by score, absences last."""
        return sorted(
            reading.scores, key=lambda name: (name != self.written, reading.diseases[name].is_of_absence)
        )


def current() -> Session:
    session: Session = st.session_state.setdefault("session", Session())
    return session

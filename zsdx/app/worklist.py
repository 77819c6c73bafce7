"""One browser session's films, its refused files, and what the clinician said of each film."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from threading import Lock
from typing import TYPE_CHECKING

from zsdx.app.loaded import model
from zsdx.errors import FilmError, ViewError
from zsdx.films import Film
from zsdx.films.sources import Source

if TYPE_CHECKING:  # these import torch, which the first page does not wait for
    from zsdx.model.model import Model
    from zsdx.scoring.batch import Batch
    from zsdx.vision.encoder import SeenFilm


@dataclass(frozen=True, eq=False)
class Refusal:
    name: str
    reason: str
    film: Film | None = None
    """Kept if the clinician can overrule the refusal."""


@dataclass(eq=False)
class Item:
    seen: "SeenFilm"
    thumbnail: str
    impression: str = ""
    agrees: bool | None = None

    overruled: bool = False

    @classmethod
    def of(cls, seen: "SeenFilm") -> "Item":
        from zsdx.reports.overlay import data_uri

        return cls(seen, data_uri(seen.film.pixels, 64))


@dataclass
class Worklist:
    items: list[Item] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    current: int = 0
    uploads: int = 0
    """Counts finished uploads, to give the page a fresh uploader after each."""
    pending: list[Source] = field(default_factory=list)
    """Uploaded and not yet read. A click interrupts the reading, and the next run goes on with it."""
    _batch: "Batch | None" = None
    _lock: Lock = field(default_factory=Lock)

    @property
    def item(self) -> Item:
        return self.items[self.current]

    def label(self, index: int) -> str:
        film = self.items[index].seen.film
        return f"{index + 1}. " + " · ".join(filter(None, [film.identity.name, film.name]))

    def take(self, sources: Iterable[Source]) -> None:
        self.pending += sources
        self.uploads += 1

    def read_pending(self, model: "Model") -> Iterator[int]:
        """Yields how many are left after each few files."""
        first = len(self.items)
        while self._read_some(model):
            self.current = first if len(self.items) > first else self.current
            yield len(self.pending)

    def _read_some(self, model: "Model") -> bool:
        from zsdx.vision.encoder import AT_ONCE

        # After a click, the old run of the page goes on for a moment beside the new one.
        with self._lock:
            some = self.pending[:AT_ONCE]
            for film in model.image.see(some):
                if isinstance(film, FilmError):
                    doubted = film.film if isinstance(film, ViewError) else None
                    self.refusals.append(Refusal(film.name, film.reason, doubted))
                else:
                    self.items.append(Item.of(film))
            del self.pending[: len(some)]
            return bool(some)

    def overrule(self, model: "Model", refusal: Refusal) -> None:
        if refusal.film and refusal in self.refusals:
            self.items.append(replace(Item.of(model.see(refusal.film, any_view=True)), overruled=True))
            self.refusals.remove(refusal)
            self.current = len(self.items) - 1

    def see_again(self, model: "Model", before: "Model") -> None:
        """Under another model. Each film is already the right way up, and keeps the note that says so."""
        with self._lock:
            # A copy that was only adapted to a site sees as the original does.
            items = self.items * (model.scorer.digest != before.scorer.digest)
            for item, seen in zip(items, model.image.see([i.seen.film for i in items], True), strict=True):
                assert not isinstance(seen, FilmError)
                item.seen = replace(seen, notes=tuple(dict.fromkeys(item.seen.notes + seen.notes)))
            self._batch = None

    def batch(self) -> "Batch":
        from zsdx.scoring.batch import Batch

        if self._batch is None or len(self._batch.films) != len(self.items):
            self._batch = Batch(model().scorer, [item.seen for item in self.items])
        return self._batch

    def same_patient(self) -> list[int]:
        """The films whose header names the current film's patient, the earliest first."""
        who = [item.seen.film.identity for item in self.items]
        same = [i for i, other in enumerate(who) if i == self.current or other.is_same(who[self.current])]
        taken = [
            (identity.study_date, i.seen.film.study.get("StudyTime", ""))
            for identity, i in zip(who, self.items, strict=True)
        ]
        return sorted(same, key=taken.__getitem__)

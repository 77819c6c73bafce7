"""One browser session's films, its refused files, and what the clinician said of each film."""

import hashlib
from bisect import insort
from collections.abc import Iterable, Iterator, Sequence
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


def _fingerprint(film: Film) -> str:
    """The same for one film under any file name, and never for two patients' or two DICOM objects'."""
    digest = hashlib.sha256(film.pixels.tobytes())
    digest.update(repr((film.identity, film.study.get("SOPInstanceUID"))).encode())
    return digest.hexdigest()


@dataclass(frozen=True)
class Refusal:
    name: str
    reason: str
    film: Film | None = field(default=None, compare=False)
    """Kept if the clinician can overrule the refusal."""
    fingerprint: str = ""


@dataclass(eq=False)
class Item:
    number: int
    """On the screen and in every export. Sorting does not change it, and no later film is given it."""
    seen: "SeenFilm"
    fingerprint: str
    thumbnail: str
    overruled: bool = False
    impression: str = ""
    agrees: bool | None = None

    @property
    def label(self) -> str:
        film = self.seen.film
        return f"{self.number}. " + " · ".join(filter(None, [film.identity.display_name, film.name]))

    @property
    def taken(self) -> tuple[str, str]:
        """The study's date and time, to sort by. Empty text if unknown."""
        return self.seen.film.identity.study_date, self.seen.film.study.get("StudyTime", "")


@dataclass
class Worklist:
    items: list[Item] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    current: int = 0
    """The open film's place in `items`."""
    uploads: int = 0
    """Counts finished uploads, to give the page a fresh uploader after each."""
    pending: list[Source] = field(default_factory=list)
    """Uploaded and not yet read. A click interrupts the reading, and the next run goes on with it."""
    repeats: list[str] = field(default_factory=list)
    """The files of the last upload that were already here."""
    removed: Item | None = None
    """The last to go, kept so that its removal can be undone."""
    _last_number: int = 0
    _before_upload: int = 0
    """The last number that was given before the latest upload."""
    _batch: "Batch | None" = None
    _lock: Lock = field(default_factory=Lock)

    @property
    def item(self) -> Item:
        return self.items[self.current]

    @property
    def open_number(self) -> int:
        return self.item.number

    @open_number.setter
    def open_number(self, number: int) -> None:
        self.open(number)

    def open(self, number: int) -> None:
        """A click may name a film that has since been removed, and then does nothing."""
        self.current = next((i for i, item in enumerate(self.items) if item.number == number), self.current)

    def step(self, order: Sequence[Item], by: int) -> None:
        """Open the film that is so many places on from the open one."""
        if self.items and self.item in order and 0 <= (place := order.index(self.item) + by) < len(order):
            self.open(order[place].number)

    def label(self, index: int) -> str:
        return self.items[index].label

    def take(self, sources: Iterable[Source]) -> None:
        self.pending += sources
        self.uploads += 1
        self.repeats, self.removed, self._before_upload = [], None, self._last_number

    def read_pending(self, model: "Model") -> Iterator[int]:
        """Yields how many are left after each few files."""
        from zsdx.vision.encoder import AT_ONCE

        while self.pending:
            with self._lock:
                some = self.pending[:AT_ONCE]
                for result in model.image.see(some):
                    if isinstance(result, FilmError):
                        self._refuse(result)
                    else:
                        self._admit(result)
                del self.pending[: len(some)]
            yield len(self.pending)

    def _is_repeat(self, name: str, fingerprint: str) -> bool:
        """If so, it is noted, and the film that it repeats is opened unless the upload has a new one."""
        same = next((item for item in self.items if item.fingerprint == fingerprint), None)
        if same:
            if not self.repeats and self._last_number == self._before_upload:
                self.open(same.number)
            self.repeats.append(name)
        return bool(same)

    def _add(self, seen: "SeenFilm", fingerprint: str, overruled: bool = False) -> Item:
        from zsdx.reports.overlay import data_uri

        self._last_number += 1
        self.items.append(
            Item(self._last_number, seen, fingerprint, data_uri(seen.film.pixels, 64), overruled)
        )
        return self.items[-1]

    def _admit(self, seen: "SeenFilm") -> None:
        if not self._is_repeat(seen.film.name, fingerprint := _fingerprint(seen.film)):
            self._add(seen, fingerprint)
            # Only an upload's first film, so that the rest do not take the reader away from hers.
            if self._last_number == self._before_upload + 1:
                self.open(self._last_number)

    def _refuse(self, error: FilmError) -> None:
        film = error.film if isinstance(error, ViewError) else None
        refusal = Refusal(error.name, error.reason, film, _fingerprint(film) if film else "")
        if refusal not in self.refusals and not self._is_repeat(refusal.name, refusal.fingerprint):
            self.refusals.append(refusal)

    def overrule(self, model: "Model", refusal: Refusal) -> None:
        if refusal.film and refusal in self.refusals:
            item = self._add(model.see(refusal.film, any_view=True), refusal.fingerprint, overruled=True)
            self.refusals = [other for other in self.refusals if other.fingerprint != item.fingerprint]
            self.open(item.number)

    def dismiss(self, *refusals: Refusal) -> None:
        self.refusals = [refusal for refusal in self.refusals if refusal not in refusals]

    def remove(self, item: Item, order: Sequence[Item] = ()) -> None:
        """If it is the open film, its neighbour in `order` is opened."""
        if item not in self.items:
            return
        for by in (1, -1):
            if self.item is item:
                self.step(order or self.items, by)
        opened = self.open_number
        self.items.remove(item)
        self.current, self.removed, self.repeats = 0, item, []
        self.open(opened)

    def restore(self) -> None:
        if item := self.removed:
            insort(self.items, item, key=lambda item: item.number)
            self.removed = None
            self.open(item.number)

    def see_again(self, model: "Model", before: "Model") -> None:
        """Under another model. Each film is already the right way up, and keeps the note that says so."""
        with self._lock:
            self._batch = None
            if model.scorer.digest == before.scorer.digest:
                return  # a copy that was only adapted to a site sees as the original does
            items = [*self.items, *filter(None, [self.removed])]
            for item, seen in zip(items, model.image.see([i.seen.film for i in items], True), strict=True):
                assert not isinstance(seen, FilmError)
                item.seen = replace(seen, notes=tuple(dict.fromkeys(item.seen.notes + seen.notes)))

    def batch(self) -> "Batch":
        from zsdx.scoring.batch import Batch

        films = tuple(item.seen for item in self.items)
        if self._batch is None or self._batch.films != films:
            self._batch = Batch(model().scorer, films)
        return self._batch

    def same_patient(self) -> list[int]:
        """The films whose header names the current film's patient, the earliest first."""
        who = [item.seen.film.identity for item in self.items]
        same = [i for i, other in enumerate(who) if i == self.current or other.is_same(who[self.current])]
        return sorted(same, key=lambda i: self.items[i].taken)

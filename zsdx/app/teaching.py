"""What the Examples page holds and does."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from zsdx.app.outcome import Outcome
from zsdx.app.shelf import Shelf
from zsdx.app.worklist import Item, Refusal, Worklist
from zsdx.errors import FilmError, ZsdxError
from zsdx.films.sources import Source
from zsdx.library import Entry
from zsdx.library.example_folder import SavedExample

if TYPE_CHECKING:  # these import torch, which the first page does not wait for
    from zsdx.model.model import Model
    from zsdx.vision.encoder import SeenFilm

KINDS = {True: "confirmed", False: "negative"}


@dataclass
class Teaching:
    shelf: Shelf
    key: str = ""
    """The disease that is open."""
    left: int = 0
    """How many files of the upload that is being saved are yet to be read."""
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    """By disease."""
    _piles: dict[tuple[str, bool], Worklist] = field(default_factory=dict)
    _films: dict[Path, str] = field(default_factory=dict)
    """Which film each of this session's examples came from. Their files do not say."""
    _worker: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1))
    _jobs: list[Future[None]] = field(default_factory=list)

    @property
    def entry(self) -> Entry:
        entry = self.shelf.library.get(self.key) or [*self.shelf.entries.values()][-1]
        self.key = entry.key
        return entry

    def pile(self, entry: Entry, having: bool) -> Worklist:
        """It holds only the files that were not saved: an example's picture is let go."""
        return self._piles.setdefault((entry.key, having), Worklist())

    def saved(self, entry: Entry, having: bool) -> list[SavedExample]:
        return [example for example in self.shelf.library.examples(entry).saved() if example.having == having]

    def label(self, example: SavedExample, worklist: Worklist) -> str:
        """When it was added, and its film if this session knows that."""
        film = self._films.get(example.path) or _film_in(worklist, example)
        return " · ".join(filter(None, [film, f"added {example.added:%Y-%m-%d %H:%M:%S}"]))

    def unfinished(self) -> list[Future[None]]:
        for job in [job for job in self._jobs if job.done()]:
            self._jobs.remove(job)
            job.result()  # a fault in the program must not pass unseen
        return self._jobs

    def upload(self, model: "Model", entry: Entry, having: bool, sources: Iterable[Source]) -> None:
        """Read and save them apart from the page, so that it goes on if she leaves or closes it."""
        pile = self.pile(entry, having)
        pile.uploads += 1
        self._jobs.append(self._worker.submit(self._save_all, model, entry, having, list(sources)))

    def _save_all(self, model: "Model", entry: Entry, having: bool, sources: Sequence[Source]) -> None:
        pile, added, repeats = self.pile(entry, having), 0, 0
        self.left = len(sources)
        for film in model.image.see(sources):
            self.left -= 1
            if isinstance(film, FilmError):
                pile.refusals.append(Refusal(film.name, film.reason))
                continue
            try:
                is_new = self._save(model, entry, having, film)
                added, repeats = added + is_new, repeats + (not is_new)
            except ZsdxError as error:
                pile.refusals.append(Refusal(film.film.name, str(error)))
        said = f"Added to {entry.name}: {added} {KINDS[having]}."
        self.outcomes[entry.key] = Outcome(f"{said} Already there: {repeats}." if repeats else said)

    def _save(self, model: "Model", entry: Entry, having: bool, seen: "SeenFilm") -> bool:
        """Returns whether it was new."""
        paths = self.shelf.library.examples(entry).add(model, [seen], having)
        self._films |= dict.fromkeys(paths, _whose(seen))
        self.shelf.want(entry)
        return bool(paths)

    def add(self, model: "Model", entry: Entry, having: bool, item: Item) -> None:
        def add() -> str:
            if self._save(model, entry, having, item.seen):
                return f"Added to {entry.name}: 1 {KINDS[having]}."
            return f"This film is already among the {KINDS[having]} examples of {entry.name}."

        self.outcomes[entry.key] = Outcome.of(add)

    def remove(self, entry: Entry, examples: Sequence[SavedExample]) -> None:
        def remove() -> str:
            for example in examples:
                example.erase()
                self._films.pop(example.path, None)
            return f"Examples removed from {entry.name}: {len(examples)}."

        self.outcomes[entry.key] = Outcome.of(remove)


def _whose(seen: "SeenFilm") -> str:
    return " · ".join(filter(None, [seen.film.identity.display_name, seen.film.name]))


def _film_in(worklist: Worklist, saved: SavedExample) -> str:
    try:
        example = saved.read()
    except ZsdxError:
        return "Cannot be read"
    return next((_whose(item.seen) for item in worklist.items if example.is_of(item.seen.features)), "")

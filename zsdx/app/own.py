"""What a browser session does with the user's own films: examples, a check, and adapting to a site."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from zsdx.app.loaded import model
from zsdx.app.shelf import Shelf
from zsdx.app.worklist import Item, Worklist
from zsdx.errors import ZsdxError
from zsdx.library import Entry, models

if TYPE_CHECKING:  # these import torch, which the first page does not wait for
    from zsdx.evaluation.check import Check
    from zsdx.language.clause import Disease

KINDS = {True: "confirmed", False: "negative"}


def _piles() -> dict[bool, Worklist]:
    return {True: Worklist(), False: Worklist()}


@dataclass
class Teaching:
    shelf: Shelf
    key: str = ""
    """The disease that is open."""
    piles: dict[tuple[str, bool], Worklist] = field(default_factory=dict)
    """By disease, so that an upload goes to the one that it was made for."""
    said: tuple[str, str] = ("", "")

    @property
    def entry(self) -> Entry:
        entry = self.shelf.library.get(self.key) or [*self.shelf.entries.values()][-1]
        self.key = entry.key
        return entry

    def pile(self, having: bool) -> Worklist:
        return self.piles.setdefault((self.entry.key, having), Worklist())

    def count(self, having: bool) -> int:
        return sum(path.name.startswith(KINDS[having]) for path in self.shelf.library.examples(self.entry))

    def attach(self, items: list[Item], having: bool) -> None:
        try:
            new = self.shelf.library.attach(self.entry, model(), [item.seen for item in items], having)
            there = f" Already there: {len(items) - new}." * (new < len(items))
            self.said = f"Added to {self.entry.name}: {new} {KINDS[having]}.{there}", "done"
            self.shelf.want(self.entry)
        except ZsdxError as error:
            self.said = f"None was added. {error}", "notice"

    def attach_uploaded(self, having: bool) -> None:
        """Their pictures are let go."""
        if (pile := self.pile(having)).items:
            self.attach(pile.items, having)
            pile.items, pile.current = [], 0

    def detach(self, having: bool) -> None:
        self.shelf.library.detach(self.entry, KINDS[having])
        self.said = f"Removed the {KINDS[having]} examples of {self.entry.name}.", "done"


@dataclass
class Checking:
    name: str = ""
    sensitivity: int = 90
    piles: dict[bool, Worklist] = field(default_factory=_piles)
    _last: "tuple[object, Check] | None" = None

    def clear(self) -> None:
        self.piles, self._last = (
            {it: Worklist(uploads=pile.uploads + 1) for it, pile in self.piles.items()},
            None,
        )

    def check(self, disease: "Disease") -> "Check":
        from zsdx.evaluation.check import check

        having, lacking = ([item.seen for item in self.piles[it].items] for it in (True, False))
        if not self._last or self._last[0] != (disease, having, lacking):
            self._last = (disease, having, lacking), check(model(), disease, having, lacking)
        return self._last[1]


def save_adapted(site: str, worklist: Worklist) -> str:
    """Returns the folder of the adapted copy. Films that were read against a refusal are left out."""
    adapted = model().adapt(site, [item.seen for item in worklist.items if not item.overruled])
    adapted.save(folder := models.new_folder(site))
    return str(folder)

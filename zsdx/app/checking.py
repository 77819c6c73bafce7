"""What the Check page holds: for each disease, its own films with it and without it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from zsdx.app.loaded import model
from zsdx.app.worklist import Item, Worklist

if TYPE_CHECKING:  # these import torch, which the first page does not wait for
    from zsdx.evaluation.check import Case, Check
    from zsdx.language.clause import Disease


@dataclass
class Checking:
    key: str = ""
    """The disease that is open."""
    sensitivity: int = 90
    piles: dict[tuple[str, bool], Worklist] = field(default_factory=dict)
    """By disease, and by whether the films have it. A film's label says nothing of another disease."""
    _last: "tuple[object, Check] | None" = None

    def pile(self, having: bool) -> Worklist:
        return self.piles.setdefault((self.key, having), Worklist())

    def item(self, case: "Case") -> Item:
        return self.pile(case.having).items[case.number]

    def clear(self, key: str) -> None:
        for having in (True, False):
            self.piles.pop((key, having), None)
        self._last = None

    def check(self, disease: "Disease") -> "Check":
        from zsdx.evaluation.check import check

        having, lacking = ([item.seen for item in self.pile(kind).items] for kind in (True, False))
        if not self._last or self._last[0] != (disease, having, lacking):
            self._last = (disease, having, lacking), check(model(), disease, having, lacking)
        return self._last[1]

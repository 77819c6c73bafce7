"""What the Compare page holds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from zsdx.app import timeline
from zsdx.app.draft import Draft
from zsdx.app.worklist import Worklist
from zsdx.films import Film
from zsdx.library import Entry

FILMS_AT_ONCE = 8


class View(StrEnum):
    DISEASES = "Diseases on one film"
    WORDINGS = "Two wordings"
    FILMS = "A patient's films"
    MAP = "Map of diseases and films"


@dataclass
class Series:
    """The films that are followed over time, by their places in the worklist."""

    films: Sequence[Film]
    """All of the worklist's."""
    chosen: list[int]
    page: int = 0
    earlier: int | None = None
    """Her word for which of two films came first, where their headers do not say."""

    @property
    def in_order(self) -> list[int]:
        return timeline.in_order(self.films, self.chosen)

    @property
    def pages(self) -> list[list[int]]:
        ordered = self.in_order
        return [ordered[start : start + FILMS_AT_ONCE] for start in range(0, len(ordered), FILMS_AT_ONCE)]

    @property
    def is_unordered_pair(self) -> bool:
        return len(self.chosen) == 2 and not timeline.span(self.films, self.chosen)

    @property
    def span(self) -> tuple[int, int] | None:
        """The baseline and the latest film."""
        if self.is_unordered_pair and self.earlier is not None and self.earlier in self.chosen:
            return self.earlier, next(index for index in self.chosen if index != self.earlier)
        return timeline.span(self.films, self.chosen)


@dataclass
class Comparing:
    view: View = View.DISEASES
    diseases: list[str] | None = None
    """Their keys, once there is a film to choose them by."""
    worded: str = ""
    """The key of the disease whose wordings are compared."""
    followed: str = ""
    """The key of the disease that is followed over a patient's films."""
    _wordings: dict[tuple[str, Entry], Draft] = field(default_factory=dict)
    _series: tuple[object, Series] | None = None

    def wording(self, label: str, start: Entry) -> Draft:
        return self._wordings.setdefault((label, start), Draft.of(start))

    def forget_films(self) -> None:
        self._series = None

    def series(self, worklist: Worklist) -> Series:
        """It starts anew, from the open patient's films, when the worklist or the patient changes."""
        films, same = [item.seen.film for item in worklist.items], worklist.same_patient()
        if not self._series or self._series[0] != (films, same):
            self._series = (films, same), Series(films, list(same))
        return self._series[1]

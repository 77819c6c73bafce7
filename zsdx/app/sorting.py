"""The orders that the worklist can be put in."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from zsdx.app.worklist import Item, Worklist

if TYPE_CHECKING:  # this imports torch, which the first page does not wait for
    from zsdx.scoring.reading import Reading


class By(StrEnum):
    UPLOAD = "Order of upload"
    URGENCY = "Urgent first"
    PATIENT = "Patient"
    NEWEST = "Newest first"
    UNEXPLAINED = "Unexplained first"
    FILE = "File name"
    BEST_FIT = "Best fit"
    SCORE = "Score"


def unexplained_groups(readings: Sequence["Reading"]) -> dict[str, list[int]]:
    """The places of the films that no description explains, by what they show. The largest group is first."""
    groups = defaultdict(list)
    for index, reading in enumerate(readings):
        if reading.unexplained:
            groups[reading.unexplained].append(index)
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


@dataclass(frozen=True)
class Sort:
    by: By = By.UPLOAD
    disease: str = ""
    """Whose score, for `By.SCORE`."""
    backwards: bool = False

    def __str__(self) -> str:
        name = f"{self.by} of {self.disease}" if self.disease else str(self.by)
        return f"{name}, reversed" if self.backwards else name

    @property
    def forwards(self) -> "Sort":
        return replace(self, backwards=False)

    @property
    def descends(self) -> bool:
        """Whether the greatest value is at the top."""
        return (self.by in (By.NEWEST, By.SCORE, By.URGENCY, By.UNEXPLAINED)) != self.backwards

    def _keys(self, worklist: Worklist, readings: Sequence["Reading"]) -> list[Any]:
        items = worklist.items
        match self.by:
            case By.PATIENT:
                people = [(item.seen.film.identity, item.taken) for item in items]
                return [(who.display_name.casefold(), who.patient_id, taken) for who, taken in people]
            case By.NEWEST:
                return [item.taken for item in items]
            case By.FILE:
                return [item.seen.film.name.casefold() for item in items]
            case By.SCORE if readings:
                return [reading.scores[self.disease] for reading in readings]
            case By.BEST_FIT if readings:
                return [next(iter(reading.differential)).casefold() for reading in readings]
            case By.URGENCY if readings:
                alerted = [bool(reading.alerts) for reading in readings]
                return list(zip(alerted, worklist.batch().abnormal, strict=True))
            case By.UNEXPLAINED if readings:
                groups = unexplained_groups(readings)
                return [(len(groups.get(each.unexplained, ())), each.unexplained) for each in readings]
            case By.UPLOAD:
                return [item.number for item in items]
        return [0] * len(items)

    def arrange(self, worklist: Worklist, readings: Sequence["Reading"]) -> list[Item]:
        """Ties stay in the order of upload, as do all the films if the order needs absent `readings`."""
        keys = dict(zip(worklist.items, self._keys(worklist, readings), strict=True))
        return sorted(keys, key=keys.__getitem__, reverse=self.descends)


def offered(diseases: Sequence[str]) -> list[Sort]:
    return [*(Sort(by) for by in By if by is not By.SCORE), *(Sort(By.SCORE, name) for name in diseases)]

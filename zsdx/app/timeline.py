"""Films in the order in which they were taken, as far as their headers tell."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from zsdx.films import Film


@dataclass(frozen=True, order=True)
class Taken:
    date: str
    time: str
    """DICOM's hours, minutes and seconds, as many of them as the header gives."""

    @classmethod
    def of(cls, film: Film) -> Self:
        time = film.study.get("StudyTime", "").replace(":", "").partition(".")[0].strip()
        return cls(film.identity.study_date, time if time.isdigit() and len(time) % 2 == 0 else "")

    def is_before(self, other: "Taken") -> bool:
        """Whether the headers show that it is."""
        if not self.date or not other.date or self.date != other.date:
            return bool(self.date) and self.date < other.date
        known = min(len(self.time), len(other.time))
        return self.time[:known] < other.time[:known]

    def __str__(self) -> str:
        if not self.date:
            return "undated"
        return f"{self.date} {self.time[:2]}:{self.time[2:4]}" if self.time[2:] else self.date


def in_order(films: Sequence[Film], chosen: Sequence[int]) -> list[int]:
    """The chosen indices, the earliest film first and the undated ones last."""
    taken = {index: Taken.of(films[index]) for index in chosen}
    return sorted(chosen, key=lambda index: (not taken[index].date, taken[index], index))


def span(films: Sequence[Film], chosen: Sequence[int]) -> tuple[int, int] | None:
    """The earliest and the latest of the chosen films, if the headers show which came first."""
    dated = [index for index in in_order(films, chosen) if films[index].identity.study_date]
    if dated and Taken.of(films[dated[0]]).is_before(Taken.of(films[dated[-1]])):
        return dated[0], dated[-1]
    return None

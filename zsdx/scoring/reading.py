"""What the model says about one film."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from zsdx.films import Film
from zsdx.language.clause import Clause, Disease
from zsdx.notices import Notice
from zsdx.vision.framing import Floats

NORMAL = "Normal"
NONE_OF_THESE = "None of these"
T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True)
class Part:
    """One clause's part in a score. All but `clause` are None for a clause that was not used."""

    clause: Clause
    shown: float | None = None
    """How strongly the film shows the clause's sign in the clause's place, from 0 to 1."""
    effect: float | None = None
    """The score, less what it would be without this clause. None if it is the only one."""
    heatmap: Floats | None = field(default=None, repr=False, compare=False)
    """Where the clause's sign shows. Its brightest point equals `shown`."""


class Lazy(Mapping[str, T]):
    """A value for each name, worked out when it is first asked for."""

    def __init__(self, names: Collection[str], make: Callable[[str], T]) -> None:
        self._names, self._make = names, make
        self._made: dict[str, T] = {}

    def then(self, change: Callable[[T], U]) -> "Lazy[U]":
        return Lazy(self._names, lambda name: change(self[name]))

    def __getitem__(self, name: str) -> T:
        if name not in self._made:
            self._made[name] = self._make(name)
        return self._made[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


@dataclass(frozen=True, eq=False)
class Reading:
    """Each mapping is by disease name. `scores` runs from the highest to the lowest."""

    film: Film
    """The film as it was read: turned upright or inverted, if `notes` says so."""
    notes: tuple[Notice, ...]
    alerts: tuple[str, ...]
    """Urgent findings, which are looked for whatever was asked."""
    diseases: dict[str, Disease]
    scores: dict[str, float]
    differential: dict[str, float]
    """Shares that sum to 1, largest first, with a normal film and "None of these" among them."""
    above_normal: dict[str, float]
    """The share of normal reference films that score lower."""
    unexplained: str
    """What the film shows, if it is abnormal and no description explains it. Otherwise empty."""
    model_version: str
    adaptation: str
    """The site that the model was adapted to, in words. Empty if there is none."""
    parts: Mapping[str, tuple[Part, ...]] = field(repr=False)
    heatmaps: Mapping[str, Floats] = field(repr=False)
    places: Mapping[str, str] = field(repr=False)
    """Where each heatmap lies, in words. Empty where it is faint or has no zone."""

    @property
    def peaks(self) -> dict[str, tuple[float, float]]:
        """Each heatmap's hottest point, as fractions of the film's width and height."""
        found = {}
        for name, heat in self.heatmaps.items():
            row, column = np.unravel_index(heat.argmax(), heat.shape)
            found[name] = (float(column + 0.5) / heat.shape[1], float(row + 0.5) / heat.shape[0])
        return found

    def to_json(self) -> dict[str, Any]:
        return {
            "file": self.film.name,
            "status": "ok",
            "scores": self.scores,
            "differential": self.differential,
            "above_normal": self.above_normal,
            "peaks": self.peaks,
            "places": dict(self.places),
            "alerts": self.alerts,
            "unexplained": self.unexplained or None,
            "unseen": {name: unseen for name, disease in self.diseases.items() if (unseen := disease.unseen)},
            "doubtful": {
                name: [clause.text for clause in disease.doubtful]
                for name, disease in self.diseases.items()
                if disease.doubtful
            },
            "notes": self.notes,
            "model": self.model_version,
        }

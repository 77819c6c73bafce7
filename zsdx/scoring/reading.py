"""What the model says about one film."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from zsdx.films import Film
from zsdx.language.clause import Clause, Disease
from zsdx.vision.encoder import SeenFilm
from zsdx.vision.framing import Floats

NORMAL = "Normal"
NONE_OF_THESE = "None of these"


@dataclass(frozen=True)
class Part:
    """One clause's part in a score. Both numbers are None for a clause that was not used."""

    clause: Clause
    shown: float | None = None
    """How strongly the film shows the clause's sign in the clause's place, from 0 to 1."""
    effect: float | None = None
    """The score, less what it would be without this clause. None if it is the only one."""


class Heatmaps(Mapping[str, Floats]):
    """Maps over the whole film, each drawn from its patches when it is asked for."""

    def __init__(self, seen: SeenFilm, patches: dict[str, Floats]) -> None:
        self._seen = seen
        self._patches = patches

    def __getitem__(self, name: str) -> Floats:
        return self._seen.on_film(self._patches[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._patches)

    def __len__(self) -> int:
        return len(self._patches)


@dataclass(frozen=True, eq=False)
class Reading:
    """Each mapping is by disease name. `scores` runs from the highest to the lowest."""

    film: Film
    """The film as it was read: turned upright or inverted, if `notes` says so."""
    notes: tuple[str, ...]
    diseases: dict[str, Disease]
    scores: dict[str, float]
    differential: dict[str, float]
    """Shares that sum to 1, largest first, with a normal film and "None of these" among them."""
    above_normal: dict[str, float]
    """The share of normal reference films that score lower."""
    model_version: str
    parts: dict[str, tuple[Part, ...]] = field(repr=False)
    heatmaps: Mapping[str, Floats] = field(repr=False)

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
            "notes": self.notes,
        }

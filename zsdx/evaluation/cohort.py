"""A set of labelled films that the model has seen once, and can be asked about many times."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from PIL import Image

from zsdx.data.datasets import Record
from zsdx.errors import DescriptionError, FilmError
from zsdx.films.sources import Source
from zsdx.language.clause import Disease
from zsdx.model.model import Model
from zsdx.progress import track
from zsdx.scoring.batch import Batch
from zsdx.scoring.reading import Reading
from zsdx.vision.encoder import SeenFilm


def lung_outline(seen: SeenFilm, shape: tuple[int, ...]) -> np.ndarray:
    return np.asarray(
        Image.fromarray(seen.on_film(seen.lungs)).resize((shape[1], shape[0]), Image.Resampling.BILINEAR)
    )


@dataclass(frozen=True)
class Cohort:
    model: Model
    records: Sequence[Record]
    seen: Sequence[SeenFilm | None]
    """None where the film was refused."""

    @classmethod
    def of(cls, model: Model, records: Sequence[Record], title: str) -> "Cohort":
        sources = [Source.of(record.path) for record in records]
        seen = track(model.image.see(sources), f"Reading {title}", len(records))
        return cls(model, records, [None if isinstance(film, FilmError) else film for film in seen])

    @cached_property
    def _batch(self) -> Batch:
        return Batch(self.model.scorer, [film for film in self.seen if film])

    @property
    def patients(self) -> list[str]:
        return [record.patient for record in self.records]

    def where(self, wanted: Callable[[Record], object]) -> "Cohort":
        kept = [index for index, record in enumerate(self.records) if wanted(record)]
        return Cohort(self.model, [self.records[i] for i in kept], [self.seen[i] for i in kept])

    def sample(self, most: int) -> "Cohort":
        """Up to that many films, evenly spread."""
        stride = math.ceil(len(self.records) / most) or 1
        return Cohort(self.model, self.records[::stride], self.seen[::stride])

    def truth(self, test: Callable[[Record], object]) -> np.ndarray:
        return np.array([bool(test(record)) for record in self.records], bool)

    def _described(self, descriptions: Sequence[str]) -> list[Disease]:
        return [self.model.describe(str(index), text) for index, text in enumerate(descriptions)]

    def _with_refused(self, values: Sequence[float]) -> np.ndarray:
        every = np.full(len(self.seen), np.nan)
        every[[film is not None for film in self.seen]] = values
        return every

    def of_disease(self, disease: Disease) -> np.ndarray:
        """Its score on each film, or NaN where the film was refused."""
        return self._with_refused(self._batch.scores(disease) if any(self.seen) else [])

    def scores(self, description: str) -> np.ndarray:
        """All NaN if the description is refused."""
        try:
            [disease] = self._described([description])
        except DescriptionError:
            return np.full(len(self.seen), np.nan)
        return self.of_disease(disease)

    def novelty(self, *descriptions: str) -> np.ndarray:
        return self._with_refused(self._batch.novelty(self._described(descriptions)))

    def read(self, diseases: Sequence[Disease]) -> list[Reading | None]:
        readings = iter(self._batch.read(diseases) if any(self.seen) else [])
        return [next(readings) if film else None for film in self.seen]

    def readings(self, *descriptions: str) -> list[Reading | None]:
        """Each description is named by its position: "0", "1" and so on."""
        try:
            return self.read(self._described(descriptions))
        except DescriptionError:
            return [None] * len(self.seen)

    def preference(self, first: str, second: str) -> np.ndarray:
        """The first description's share of what the differential gives the two."""
        shares = [
            (r.differential["0"], r.differential["1"]) if r else (np.nan, np.nan)
            for r in self.readings(first, second)
        ]
        return np.array([a / (a + b) for a, b in shares])

    def _changed(self, change: Callable[[SeenFilm], np.ndarray], title: str) -> "Cohort":
        films = (replace(seen.film, pixels=change(seen)) for seen in self.seen if seen)
        again = (film for film in self.model.image.see(films, True) if isinstance(film, SeenFilm))
        return replace(self, seen=[seen and next(again) for seen in track(self.seen, title)])

    def mirrored(self) -> "Cohort":
        return self._changed(lambda seen: np.fliplr(seen.film.pixels).copy(), "Mirroring films")

    def without_lungs(self) -> "Cohort":
        """The same films with the lungs painted one flat grey: what the rest of the film earns."""

        def blank(seen: SeenFilm) -> np.ndarray:
            pixels = seen.film.pixels
            lungs = lung_outline(seen, pixels.shape) > 0.15
            return np.where(lungs, np.percentile(pixels, 30), pixels).astype(np.uint8)

        return self._changed(blank, "Blanking the lungs")

"""The model: the one path from films and descriptions to readings."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import torch

from zsdx.config import MAX_EXAMPLES, MAX_NAME, ModelConfig
from zsdx.errors import DataError, DescriptionError, FilmError
from zsdx.films import Film
from zsdx.films.sources import in_paths
from zsdx.language.clause import Clause, Disease
from zsdx.language.encoder import TextEncoder
from zsdx.model import storage
from zsdx.parallel import one_core
from zsdx.scoring.batch import Batch
from zsdx.scoring.classes import TrainedClass
from zsdx.scoring.examples import Example, Refined, examples_of
from zsdx.scoring.maps import FilmMaps
from zsdx.scoring.reading import Reading
from zsdx.scoring.scorer import Scorer
from zsdx.scoring.site import LEAST_FILMS, MOST_FILMS, Site
from zsdx.signs import Vocabulary
from zsdx.vision.encoder import ImageEncoder, SeenFilm


def _or_raise(seen: SeenFilm | FilmError) -> SeenFilm:
    if isinstance(seen, FilmError):
        raise seen
    return seen


@dataclass(eq=False, repr=False)
class Model:
    config: ModelConfig
    text: TextEncoder
    image: ImageEncoder
    scorer: Scorer
    library: Mapping[str, str] = field(default_factory=dict)
    """The descriptions, by name, that a new one may be likened to."""

    @classmethod
    def load(
        cls, folder: Path, device: torch.device, text_encoder: str | os.PathLike[str] | None = None
    ) -> "Model":
        return cls(*storage.load(folder, text_encoder, device))

    @property
    def components(self) -> storage.Components:
        return storage.Components(self.config, self.text, self.image, self.scorer)

    @property
    def version(self) -> str:
        """A digest of all that it was loaded from or adapted to, and any site's name, for reports."""
        return self.scorer.version

    @property
    def vocabulary(self) -> Vocabulary:
        """The signs that it maps, and the classes that the user trained it on."""
        return self.scorer.vocabulary

    @cached_property
    def trained(self) -> tuple[TrainedClass, ...]:
        """A disease for each class that the user trained it on."""
        first = len(self.vocabulary)
        names, anchors = self.vocabulary.map_names[first:], self.scorer.anchors[first:]
        return tuple(map(TrainedClass.of, names, self.vocabulary.classes, anchors))

    @one_core()
    def explain(self, description: str) -> tuple[Clause, ...]:
        """How each clause of a description is understood, whether or not any can be used."""
        return self.text.clauses(description, self.library)

    @one_core()
    def describe(self, name: str, description: str, library: Mapping[str, str] | None = None) -> Disease:
        """A disease from its description. Raises `DescriptionError` if a film can show none of it."""
        if not 0 < len(name.strip()) <= MAX_NAME:
            raise DescriptionError(f"Give the disease a name of up to {MAX_NAME} characters.")
        clauses = self.text.clauses(description, self.library if library is None else library)
        disease = Disease(name, description, clauses)
        # Scored by its absences alone, a disease whose signs cannot be seen would fit every clear film.
        if disease.unseen and disease.is_of_absence:
            reasons = f"The model was not trained to see: {', '.join(disease.unseen)}."
        elif not any(clause.used for clause in clauses):
            reasons = " ".join(dict.fromkeys(clause.reason for clause in clauses)) or "It is empty."
        else:
            return disease
        raise DescriptionError(f"Nothing in the description of {name} can be scored. {reasons}")

    def see(self, film: Film, any_view: bool = False) -> SeenFilm:
        """Run the image encoder. Raises `ViewError` unless it is a fit frontal chest, or `any_view`."""
        return _or_raise(*self.image.see([film], any_view))

    def see_files(
        self, paths: Iterable[str | os.PathLike[str]], any_view: bool = False
    ) -> Iterator[SeenFilm | FilmError]:
        """Each film in these files, folders and archives, or why it is refused, as it is read."""
        return self.image.see(in_paths(map(Path, paths)), any_view)

    def seeing(self, films: Iterable[Film | SeenFilm]) -> Iterator[SeenFilm]:
        runs: Iterator[tuple[bool, Any]] = groupby(films, lambda film: isinstance(film, Film))
        for new, run in runs:
            yield from map(_or_raise, self.image.see(run) if new else run)

    def read(self, films: Iterable[Film | SeenFilm], diseases: Iterable[Disease]) -> list[Reading]:
        """One reading per film. Pass the results of `see` to ask again without the image encoder."""
        seen = list(self.seeing(films))
        return Batch(self.scorer, seen).read(diseases) if seen else []

    @one_core()
    def examples(
        self, films: Iterable[Film | SeenFilm], having: bool, beside: Sequence[Example] = ()
    ) -> list[Example]:
        """The embeddings of those films that are not yet among the examples `beside`."""
        every = list(beside)
        for film in self.seeing(films):
            same = next((example for example in every if example.is_of(film.features)), None)
            if same and same.having != having:
                raise DataError(f"{film.film.name} is given both as confirmed and as a negative.")
            if not same:
                every.append(self.scorer.example(film, having))
            if sum(example.having == having for example in every) > MAX_EXAMPLES:
                raise DataError(
                    f"A disease takes {MAX_EXAMPLES} examples of each kind. With more, train a model."
                )
        return every[len(beside) :]

    def refine(
        self,
        disease: Disease,
        confirmed: Iterable[Film | SeenFilm],
        negatives: Iterable[Film | SeenFilm] = (),
    ) -> Disease:
        """The disease as its words and these films define it. It keeps their embeddings, not the films."""
        had = examples_of(disease)
        added = self.examples(confirmed, True, had)
        refined = Refined.of(disease, added + self.examples(negatives, False, [*had, *added]))
        if not isinstance(refined, Refined):
            raise DataError(f"{disease.name} needs at least one confirmed film.")
        return refined

    @one_core()
    def adapt(self, site: str, films: Iterable[Film | SeenFilm]) -> "Model":
        """A copy of the model, adapted to a site's unlabelled films in place of any other site's."""
        if not 0 < len(site := " ".join(site.split())) <= MAX_NAME:
            raise DataError(f"Give the site a name of up to {MAX_NAME} characters.")
        rows = [
            torch.cat([self.scorer.sign_logits(FilmMaps.of([film]))[0], film.features])
            for film in self.seeing(islice(films, MOST_FILMS))
        ]
        # In the precision that they are stored in, without repeats, and in no telling order.
        kept = torch.stack(rows).half().float().unique(dim=0) if rows else torch.empty(0)
        if len(kept) < LEAST_FILMS:
            raise DataError(f"Adapting needs at least {LEAST_FILMS} different films. There are {len(kept)}.")
        adapted = Site(site, kept[:, len(self.vocabulary) :], kept[:, : len(self.vocabulary)])
        return replace(self, scorer=replace(self.scorer, site=adapted))

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write it to a new folder, for `zsdx.load`."""
        storage.check_unused(Path(folder))
        storage.save(Path(folder), self.components)

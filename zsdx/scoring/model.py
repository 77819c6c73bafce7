"""The model: the one path from films and descriptions to readings."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain

from zsdx.config import MAX_NAME
from zsdx.errors import DescriptionError, FilmError
from zsdx.films import Film
from zsdx.films.sources import Source
from zsdx.language.clause import Clause, Disease
from zsdx.language.encoder import TextEncoder
from zsdx.parallel import chunks, each
from zsdx.scoring.batch import Batch, Scorer
from zsdx.scoring.reading import Reading
from zsdx.vision.encoder import ImageEncoder, SeenFilm

AT_ONCE = 16


def _or_raise(seen: SeenFilm | FilmError) -> SeenFilm:
    if isinstance(seen, FilmError):
        raise seen
    return seen


@dataclass(eq=False, repr=False)
class Model:
    text: TextEncoder
    image: ImageEncoder
    scorer: Scorer
    library: Mapping[str, str] = field(default_factory=dict)
    """The descriptions, by name, that a new one may be likened to."""

    @property
    def version(self) -> str:
        """A digest of the weights, for reports."""
        return self.scorer.version

    def explain(self, description: str) -> tuple[Clause, ...]:
        """How each clause of a description is understood, whether or not any can be used."""
        return self.text.clauses(description, self.library)

    def describe(self, name: str, description: str, library: Mapping[str, str] | None = None) -> Disease:
        """A disease from its description. Raises `DescriptionError` if a film can show none of it."""
        if not 0 < len(name.strip()) <= MAX_NAME:
            raise DescriptionError(f"Give the disease a name of up to {MAX_NAME} characters.")
        clauses = self.text.clauses(description, self.library if library is None else library)
        if not any(clause.used for clause in clauses):
            reasons = " ".join(dict.fromkeys(clause.reason for clause in clauses)) or "It is empty."
            raise DescriptionError(f"Nothing in the description of {name} can be scored. {reasons}")
        return Disease(name, description, clauses)

    def see(self, film: Film, any_view: bool = False) -> SeenFilm:
        """Run the image encoder. Raises `ViewError` unless it is a frontal chest, or `any_view`."""
        return _or_raise(self.image.see([film], any_view)[0])

    def see_all(self, sources: Iterable[Source], any_view: bool = False) -> Iterator[SeenFilm | FilmError]:
        """Each file's film, or why it is refused. They are decoded side by side, a few at a time."""
        for some in chunks(sources, AT_ONCE):
            films = each(Source.attempt, some)
            seen = iter(self.image.see([film for film in films if isinstance(film, Film)], any_view))
            yield from (next(seen) if isinstance(film, Film) else film for film in films)

    def read(self, films: Iterable[Film | SeenFilm], diseases: Iterable[Disease]) -> list[Reading]:
        """One reading per film. Pass the results of `see` to ask again without the image encoder."""
        listed = list(films)
        fresh = chunks((film for film in listed if isinstance(film, Film)), AT_ONCE)
        new = chain.from_iterable(map(self.image.see, fresh))
        seen = [film if isinstance(film, SeenFilm) else _or_raise(next(new)) for film in listed]
        return Batch(self.scorer, seen).read(diseases) if seen else []

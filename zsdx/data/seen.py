"""A data set's films as an image encoder sees them."""

from collections.abc import Sequence
from dataclasses import replace

from zsdx.data.datasets import Record
from zsdx.errors import DataError, FilmError
from zsdx.films.sources import Source
from zsdx.progress import tell, track
from zsdx.vision.encoder import ImageEncoder, SeenFilm


def seen_films(image: ImageEncoder, records: Sequence[Record], any_view: bool) -> dict[Record, SeenFilm]:
    """Without their pixels. A film that is refused is named, and left out."""
    seen = {}
    sources = [Source.of(record.path) for record in records]
    for record, film in zip(track(records, "Reading films"), image.see(sources, any_view), strict=True):
        if isinstance(film, FilmError):
            tell(f"Left out: {film}")
        else:
            seen[record] = replace(film, film=replace(film.film, pixels=film.film.pixels[:1, :1].copy()))
    if not seen:
        raise DataError("No film is left to validate on. Give more films, of more patients.")
    return seen

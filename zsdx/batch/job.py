"""The one function that turns files into results, wherever it runs. No film's failure ends it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from zsdx.errors import ExportError, FilmError, ViewError
from zsdx.films.sources import Source
from zsdx.language.clause import Disease
from zsdx.model.model import Model
from zsdx.parallel import chunks, isolating, on_each
from zsdx.reports.streams import Format
from zsdx.scoring.reading import Reading
from zsdx.vision.encoder import SeenFilm

BATCH = 32
"""Films that are scored together, or sent to a cluster's worker together."""


@dataclass(frozen=True, repr=False)
class Job:
    model_folder: Path | None
    model_version: str
    diseases: Sequence[Disease]
    format: Format
    any_view: bool = False
    dicom: bool = False
    keep: bool = False
    """Hand back each reading or refusal too, for a report on them all."""


@dataclass(repr=False)
class Outcome:
    text: str
    scored: bool
    final: bool
    """Whether the same file would give the same again. Not so for one that could not be read."""
    objects: dict[str, bytes] | None = None
    """Its DICOM objects by file name, unless they were not asked for or could not be made."""
    remark: str = ""
    result: Reading | FilmError | None = None


def _exported(reading: Reading) -> tuple[dict[str, bytes] | None, str]:
    """The film's DICOM objects, and why it has none."""
    from zsdx.pacs.objects import dicom_objects  # slow to import

    try:
        return dicom_objects(reading), ""
    except ExportError as error:
        return None if reading.film.in_study else {}, str(error)
    except Exception as error:
        return None, f"No DICOM objects for {FilmError.unexpected(reading.film.name, error)}"


def _outcome(job: Job, result: Reading | FilmError) -> Outcome:
    final = isinstance(result, Reading | ViewError)
    outcome = Outcome(job.format.entry(result), isinstance(result, Reading), final)
    if job.dicom and isinstance(result, Reading):
        outcome.objects, outcome.remark = _exported(result)
    if job.keep:
        outcome.result = result if isinstance(result, Reading) else FilmError(result.name, result.reason)
    return outcome


def _outcomes(model: Model, job: Job, seen: list[SeenFilm | FilmError]) -> list[Outcome]:
    results = on_each(SeenFilm, seen, lambda films: model.read(films, job.diseases))
    return [_outcome(job, result) for result in results]


def _failed(job: Job, seen: SeenFilm | FilmError, error: Exception) -> Outcome:
    return _outcome(job, FilmError.unexpected(seen.film.name, error) if isinstance(seen, SeenFilm) else seen)


def score(model: Model, job: Job, sources: Iterable[Source]) -> Iterator[Outcome]:
    """One outcome for each source, in order."""
    # Exporting is slow, and a batch's results wait for each other.
    for seen in chunks(model.image.see(sources, job.any_view), 1 if job.dicom else BATCH):
        yield from isolating(partial(_outcomes, model, job), partial(_failed, job), seen)

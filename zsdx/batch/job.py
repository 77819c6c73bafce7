"""The one function that turns files into results, wherever it runs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from zsdx.errors import ExportError, FilmError
from zsdx.films.sources import Source
from zsdx.language.clause import Disease
from zsdx.model.model import Model
from zsdx.parallel import chunks, on_each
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
    """Hand back each reading too, for a report on them all."""


@dataclass(repr=False)
class Outcome:
    name: str
    text: str
    scored: bool
    files: dict[str, bytes] = field(default_factory=dict)
    remark: str = ""
    reading: Reading | None = None


def _outcome(job: Job, result: Reading | FilmError) -> Outcome:
    name = result.film.name if isinstance(result, Reading) else result.name
    outcome = Outcome(name, job.format.entry(result), isinstance(result, Reading))
    if isinstance(result, Reading):
        outcome.reading = result if job.keep else None
        if job.dicom:
            from zsdx.pacs.objects import dicom_objects  # slow to import

            try:
                outcome.files = dicom_objects(result)
            except ExportError as error:
                outcome.remark = str(error)
    return outcome


def score(model: Model, job: Job, sources: Iterable[Source]) -> Iterator[Outcome]:
    for seen in chunks(model.image.see(sources, job.any_view), BATCH):
        for result in on_each(SeenFilm, seen, lambda films: model.read(films, job.diseases)):
            yield _outcome(job, result)

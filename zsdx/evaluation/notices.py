"""How often films are refused or get a notice, rightly and wrongly."""

from collections.abc import Iterator, Mapping

from zsdx.evaluation.cohort import Cohort
from zsdx.evaluation.measures import mean_row
from zsdx.evaluation.results import Level, Row
from zsdx.evaluation.terms import Measure
from zsdx.notices import NoticeKind

_SPLITS = {
    "val": "the validation films",
    "test": "the test films",
    "unseen": "the films of unseen diseases",
    "external": "the children's films",
    "gate-test": "a mixed set of pictures",
}
# Mirrored films have to be seen again, which is most of an evaluation's work.
_MOST_MIRRORED = 150


def _refused(name: str, measure: Measure, films: Cohort) -> list[Row]:
    return mean_row(name, measure, films.patients, [film is None for film in films.seen])


def _noticed(name: str, measure: Measure, films: Cohort, kind: NoticeKind) -> list[Row]:
    noticed = [bool(film and any(note.kind is kind for note in film.notes)) for film in films.seen]
    return mean_row(name, measure, films.patients, noticed, Level.DETAIL)


def rows(cohorts: Mapping[str, Cohort]) -> Iterator[Row]:
    for split, cohort in cohorts.items():
        among, frontal = _SPLITS[split], cohort.where(lambda record: record.frontal)
        yield from _refused(f"Frontal chests refused, among {among}", Measure.FALSELY_FLAGGED, frontal)
        for name, kind in (
            ("said to be a child's film", NoticeKind.CHILD),
            ("said to be unlike the training films", NoticeKind.UNUSUAL),
            ("said to be mirrored", NoticeKind.MIRRORED),
        ):
            yield from _noticed(name, Measure.FLAGGED, frontal, kind)
        mirrored = frontal.sample(_MOST_MIRRORED).mirrored()
        yield from _noticed(
            "said to be mirrored, when they are", Measure.FOUND, mirrored, NoticeKind.MIRRORED
        )
        others = cohort.where(lambda record: not record.frontal)
        yield from _refused(f"Laterals and other body parts refused, among {among}", Measure.FOUND, others)

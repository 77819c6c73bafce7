"""Diseases that were never trained on, each beside the controls that could explain its figure."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from zsdx.data.datasets import DataFolder, Record
from zsdx.data.targets import NORMAL
from zsdx.evaluation.cohort import Cohort
from zsdx.evaluation.measures import auroc_row, spearman_row
from zsdx.evaluation.results import Level, Row

WORDINGS = ("COVID-19", "COVID-19, lay words", "Tuberculosis", "Lobar pneumonia")
_DIFFUSE = {"Pneumocystis", "SARS", "ARDS", "Influenza"}
_BACTERIAL = {"Streptococcus", "Klebsiella", "Mycoplasma Bacterial Pneumonia", "Legionella", "Bacterial"}
_PLAIN = "Opacity"
_ZONES = [f"{side} {zone} zone" for side in ("right", "left") for zone in ("upper", "middle", "lower")]


def _row(name: str, films: Cohort, label: str, scores: np.ndarray, level: Level) -> list[Row]:
    having = films.truth(lambda record: label in record.labels)
    return auroc_row(name, films.patients, having, scores, level, plot=level is not Level.DETAIL)


def _with_controls(
    title: str,
    label: str,
    films: Cohort,
    blanked: Cohort,
    score: Callable[[Cohort, str], np.ndarray],
    words: str,
    wrong: str,
) -> Iterator[Row]:
    yield from _row(title, films, label, score(films, words), Level.MAIN)
    for name, scores in (
        ("the wrong description", score(films, wrong)),
        ('the score of plain "opacity"', films.scores(_PLAIN)),
        ("lungs blanked out", score(blanked, words)),
    ):
        yield from _row(name, films, label, scores, Level.CONTROL)
    pa_films = films.where(lambda record: record.view == "PA")
    yield from _row("PA films alone", pa_films, label, score(pa_films, words), Level.DETAIL)


def diseases(films: Cohort, data: DataFolder, words: Mapping[str, str]) -> Iterator[Row]:
    covid, lay, tuberculosis, lobar = (words[name] for name in WORDINGS)
    blanked = films.without_lungs()

    def both(wanted: Callable[[Record], object]) -> tuple[Cohort, Cohort]:
        return films.where(wanted), blanked.where(wanted)

    def over_lobar(cohort: Cohort, text: str) -> np.ndarray:
        return cohort.preference(text, lobar)

    sick, sick_blanked = both(lambda r: r.source == "cohen" and NORMAL not in r.labels)
    yield from _with_controls(
        "COVID-19 against other pneumonias, by the differential",
        "COVID-19",
        sick,
        sick_blanked,
        over_lobar,
        covid,
        tuberculosis,
    )
    yield from _row("in lay words", sick, "COVID-19", over_lobar(sick, lay), Level.DETAIL)
    for kind, labels in (("bacterial", _BACTERIAL), ("diffuse", _DIFFUSE)):
        part = sick.where(lambda record: record.labels & {"COVID-19", *labels})
        yield from _row(
            f"against {kind} pneumonias alone", part, "COVID-19", over_lobar(part, covid), Level.DETAIL
        )
    clear, clear_blanked = both(lambda r: r.source == "cohen" and r.labels & {"COVID-19", NORMAL})
    yield from _with_controls(
        "COVID-19 against no finding", "COVID-19", clear, clear_blanked, Cohort.scores, covid, tuberculosis
    )
    yield from _row("in lay words", clear, "COVID-19", clear.scores(lay), Level.DETAIL)
    yield from _with_controls(
        "Tuberculosis against normal",
        "Tuberculosis",
        *both(lambda r: r.source == "shenzhen"),
        Cohort.scores,
        tuberculosis,
        covid,
    )

    brixia = {row["filename"]: row for row in data.table("cohen_brixia_scores.csv", "filename", "S-A")}
    rated = films.where(lambda record: record.original_name in brixia)
    severity = np.array(
        [[int(brixia[record.original_name][f"S-{zone}"]) for zone in "ABCDEF"] for record in rated.records]
    ).reshape(-1, 6)
    yield from spearman_row(
        "COVID-19 score against Brixia severity", rated.patients, severity.sum(axis=1), rated.scores(covid)
    )
    yield from spearman_row(
        'plain "opacity"', rated.patients, severity.sum(axis=1), rated.scores(_PLAIN), Level.CONTROL
    )
    zones = np.concatenate([rated.scores(f"Ground glass or consolidation in the {zone}") for zone in _ZONES])
    yield from spearman_row("zone by zone", rated.patients * 6, severity.T.ravel(), zones, Level.DETAIL)

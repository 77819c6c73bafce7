"""Diseases that were never trained on, each beside the controls that could explain its figure."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from zsdx.data.datasets import DataFolder, Record
from zsdx.data.targets import NORMAL
from zsdx.evaluation.accuracy import Row
from zsdx.evaluation.cohort import Cohort
from zsdx.evaluation.measures import auroc_row, spearman_row

WORDINGS = ("COVID-19", "COVID-19, lay words", "Tuberculosis", "Lobar pneumonia")
_DIFFUSE = {"Pneumocystis", "SARS", "ARDS", "Influenza"}
_BACTERIAL = {"Streptococcus", "Klebsiella", "Mycoplasma Bacterial Pneumonia", "Legionella", "Bacterial"}
_PLAIN = "Opacity"
_ZONES = [f"{side} {zone} zone" for side in ("right", "left") for zone in ("upper", "middle", "lower")]


def _row(name: str, films: Cohort, label: str, ask: Callable[[Cohort], np.ndarray]) -> list[Row]:
    having = films.truth(lambda record: label in record.labels)
    return auroc_row(name, films.patients, having, ask(films), plot=not name.endswith(("alone", "words")))


def _controlled(
    title: str,
    label: str,
    films: Cohort,
    blanked: Cohort,
    ask: Callable[[Cohort, str], np.ndarray],
    words: str,
    wrong: str,
) -> Iterator[Row]:
    yield from _row(title, films, label, lambda c: ask(c, words))
    yield from _row("- control: the wrong description", films, label, lambda c: ask(c, wrong))
    yield from _row('- control: the score of plain "opacity"', films, label, lambda c: c.scores(_PLAIN))
    yield from _row("- control: lungs blanked out", blanked, label, lambda c: ask(c, words))
    yield from _row(
        "- PA films alone", films.where(lambda record: record.view == "PA"), label, lambda c: ask(c, words)
    )


def diseases(films: Cohort, data: DataFolder, words: Mapping[str, str]) -> Iterator[Row]:
    covid, lay, tuberculosis, lobar = (words[name] for name in WORDINGS)
    blanked = films.without_lungs()

    def both(wanted: Callable[[Record], object]) -> tuple[Cohort, Cohort]:
        return films.where(wanted), blanked.where(wanted)

    def over_lobar(cohort: Cohort, text: str) -> np.ndarray:
        return cohort.preference(text, lobar)

    sick, sick_blanked = both(lambda r: r.source == "cohen" and NORMAL not in r.labels)
    yield from _controlled(
        "COVID-19 against other pneumonias, by the differential",
        "COVID-19",
        sick,
        sick_blanked,
        over_lobar,
        covid,
        tuberculosis,
    )
    yield from _row("- in lay words", sick, "COVID-19", lambda c: over_lobar(c, lay))
    for kind, labels in (("bacterial", _BACTERIAL), ("diffuse", _DIFFUSE)):
        part = sick.where(lambda record, labels=labels: record.labels & {"COVID-19", *labels})  # type: ignore[misc]
        yield from _row(
            f"- against {kind} pneumonias alone", part, "COVID-19", lambda c: over_lobar(c, covid)
        )
    clear, clear_blanked = both(lambda r: r.source == "cohen" and r.labels & {"COVID-19", NORMAL})
    yield from _controlled(
        "COVID-19 against no finding", "COVID-19", clear, clear_blanked, Cohort.scores, covid, tuberculosis
    )
    yield from _row("- in lay words", clear, "COVID-19", lambda c: c.scores(lay))
    yield from _controlled(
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
        '- control: plain "opacity"', rated.patients, severity.sum(axis=1), rated.scores(_PLAIN)
    )
    zones = np.concatenate([rated.scores(f"Ground glass or consolidation in the {zone}") for zone in _ZONES])
    yield from spearman_row("- zone by zone", rated.patients * 6, severity.T.ravel(), zones)

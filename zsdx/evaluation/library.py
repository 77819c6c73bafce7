"""The built-in diseases in their own words, and the alerts that are raised whatever was asked."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from zsdx.data.datasets import NAMED
from zsdx.data.targets import NORMAL, RSNA_OPACITY
from zsdx.evaluation.accuracy import Row
from zsdx.evaluation.cohort import Cohort
from zsdx.evaluation.measures import auroc_row, mean_row
from zsdx.evaluation.seen import SEVEN
from zsdx.library import built_in
from zsdx.reports.wording import best_fit


def _measured_on(labels: set[str], films: Cohort, unseen: Cohort | None) -> tuple[str, Cohort]:
    """The best-labelled films that there are for these labels."""
    if labels == {RSNA_OPACITY}:
        return "by RSNA's labels", films.where(lambda record: record.rsna_class)
    if labels <= {NORMAL, *SEVEN}:
        return "by radiologists' labels", films.where(lambda record: record.expert_labels)
    if labels <= NAMED.keys() or not unseen:
        return "by labels mined from reports", films
    sources = {record.source for record in unseen.records if record.labels & labels}
    return "against normal films", unseen.where(
        lambda r: r.source in sources and r.labels & {NORMAL, *labels}
    )


def diseases(films: Cohort, unseen: Cohort | None) -> Iterator[Row]:
    for entry in (entry for entry in built_in() if entry.labels):
        how, some = _measured_on(set(entry.labels), films, unseen)
        known = [
            {r.rsna_class, *(r.expert_labels if how.startswith("by radiologists") else r.labels)}
            for r in some.records
        ]
        truth = [not labels.isdisjoint(entry.labels) for labels in known]
        for row in auroc_row(f"{entry.name}, {how}", some.patients, truth, some.scores(entry.description)):
            yield replace(row, words=entry.description)


def best_fits(films: Cohort) -> Iterator[Row]:
    """Do the diseases that were trained on swallow those that were only described?"""
    asked = [entry for entry in built_in() if entry.chosen]
    readings = films.readings(*(entry.description for entry in asked))
    best = np.array([best_fit(reading) if reading else "" for reading in readings])
    for number, entry in enumerate(asked):
        having = films.truth(lambda record, entry=entry: record.labels & set(entry.labels))  # type: ignore[misc]
        for name, part in (
            (f"{entry.name} is the best fit, on its own unseen films", having),
            ("- on the other unseen films", ~having),
        ):
            if having.any():
                yield from mean_row(
                    name, "share", np.array(films.patients)[part].tolist(), best[part] == str(number)
                )


def alerts(films: Cohort) -> Iterator[Row]:
    labels = {sign: label for label, sign in NAMED.items()}
    texts = {sign: alert.text for sign, alert in films.model.vocabulary.alerts.items() if sign in labels}
    for sign, alert in texts.items():
        for name, wanted in (
            (f'Alert "{alert}", on films with any {sign}', lambda found, label: label in found),
            ("- on other abnormal films", lambda found, label: found and found.isdisjoint({label, NORMAL})),
            ("- on normal films", lambda found, label: NORMAL in found),
        ):
            part = films.where(lambda r, test=wanted, label=labels[sign]: test(r.expert_labels, label))  # type: ignore[misc]
            raised = [bool(reading and alert in reading.alerts) for reading in part.readings("Normal")]
            yield from mean_row(name, "share raised", part.patients, raised)

"""The built-in diseases in their own words, and the alerts that are raised whatever was asked."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np

from zsdx.data.datasets import NAMED, NORMAL, Record
from zsdx.data.targets import RSNA_OPACITY
from zsdx.evaluation.cohort import Cohort
from zsdx.evaluation.measures import auroc_row, mean_row
from zsdx.evaluation.results import Detection, Level, Row, Share
from zsdx.evaluation.seen import SEVEN
from zsdx.evaluation.terms import Measure
from zsdx.library import built_in
from zsdx.reports.wording import SHOWN, best_fit


@dataclass(frozen=True)
class _Reference:
    """Films to measure on, and which of their labels to believe."""

    films: Cohort
    labelled_by: str
    labels_of: Callable[[Record], Collection[str]] = lambda record: record.labels

    def having(self, labels: Collection[str]) -> np.ndarray:
        return self.films.truth(lambda record: set(labels) & set(self.labels_of(record)))

    def detection(self, name: str, words: str, labels: Collection[str], shown: np.ndarray) -> Detection:
        def share(among: np.ndarray) -> Share | None:
            return Share(int(shown[among].sum()), int(among.sum())) if among.any() else None

        having, normal = self.having(labels), self.having([NORMAL])
        sources = " and ".join(sorted({_source_name(record) for record in self.films.records}))
        where = f"{sources}, {self.labelled_by}"
        return Detection(name, words, where, share(having), share(normal & ~having), share(~normal & ~having))


def _source_name(record: Record) -> str:
    return "NIH" if record.source == "nih" else record.source.title() or "Your films"


def _rsna_label(record: Record) -> list[str]:
    return [NORMAL if record.rsna_class == "Normal" else record.rsna_class]


def _reference(labels: set[str], films: Cohort, unseen: Cohort | None) -> _Reference:
    """The best-labelled films that there are for these labels."""
    if labels == {RSNA_OPACITY}:
        return _Reference(films.where(lambda record: record.rsna_class), "RSNA's labels", _rsna_label)
    if labels <= {NORMAL, *SEVEN}:
        expert = films.where(lambda record: record.expert_labels)
        return _Reference(expert, "radiologists' labels", lambda record: record.expert_labels)
    if labels <= NAMED.keys() or not unseen:
        return _Reference(films, "labels mined from reports")
    sources = {record.source for record in unseen.records if record.labels & labels}
    return _Reference(unseen.where(lambda record: record.source in sources), "diagnoses")


def _best_fits(films: Cohort) -> np.ndarray:
    """The name that comes first on each film, among the diseases that the app starts with."""
    diseases = [films.model.describe(entry.name, entry.description) for entry in built_in() if entry.chosen]
    return np.array([best_fit(reading) if reading else "" for reading in films.read(diseases)], str)


def _disease_detections(films: Cohort, unseen: Cohort | None) -> Iterator[Detection]:
    for entry in built_in():
        if not entry.labels:
            yield Detection(entry.name, entry.description)
            continue
        references = [_reference(set(entry.labels), films, unseen)]
        is_normal = NORMAL in entry.labels
        if is_normal and unseen:  # a diseased film that is called normal is the costliest mistake
            references.append(_Reference(unseen, "diagnoses"))
        for reference in references:
            if is_normal:
                shown = _best_fits(reference.films) == entry.name
            else:
                shown = reference.films.scores(entry.description) >= SHOWN
            yield reference.detection(entry.name, entry.description, entry.labels, shown)


def _alert_detections(films: Cohort) -> Iterator[Detection]:
    for sign, alert in films.model.vocabulary.alerts.items():
        labels = {label for label, its_sign in NAMED.items() if its_sign == sign}
        reference = _reference(labels, films, None)
        raised = [bool(each and alert.text in each.alerts) for each in reference.films.readings("Normal")]
        detection = reference.detection(alert.text, "", labels, np.array(raised, bool))
        # No label gives a size, so such an alert is also expected of the small ones.
        yield detection if alert.size == "any" else replace(detection, where=f"{detection.where}, any size")


def detections(films: Cohort, unseen: Cohort | None) -> list[Detection]:
    """What the app would have shown, for each alert and each built-in disease."""
    return [*_alert_detections(films), *_disease_detections(films, unseen)]


def diseases(films: Cohort, unseen: Cohort | None) -> Iterator[Row]:
    for entry in (entry for entry in built_in() if entry.labels):
        reference = _reference(set(entry.labels), films, unseen)
        some, how = reference.films, f"by {reference.labelled_by}"
        if not entry.seen:
            some, how = some.where(lambda r: r.labels & {NORMAL, *entry.labels}), "against normal films"
        truth = replace(reference, films=some).having(entry.labels)
        for row in auroc_row(f"{entry.name}, {how}", some.patients, truth, some.scores(entry.description)):
            yield replace(row, words=entry.description, reference=how)


def best_fits(films: Cohort) -> Iterator[Row]:
    """Do the diseases that were trained on swallow those that were only described?"""
    best, patients = _best_fits(films), np.array(films.patients)
    for entry in (entry for entry in built_in() if entry.chosen and not entry.seen):
        having, first = films.truth(lambda record: record.labels & set(entry.labels)), best == entry.name
        if having.any():
            title = f"{entry.name} is the best fit, on its own unseen films"
            yield from mean_row(title, Measure.FOUND, patients[having].tolist(), first[having])
            yield from mean_row(
                "on the other unseen films",
                Measure.FALSELY_FLAGGED,
                patients[~having].tolist(),
                first[~having],
                Level.DETAIL,
            )

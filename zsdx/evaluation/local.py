"""What a user's own films add: a few examples, adapting to a site, and flagging the undescribed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from zsdx.data.datasets import NORMAL, Record
from zsdx.data.targets import RSNA_OPACITY
from zsdx.evaluation.cohort import Cohort
from zsdx.evaluation.measures import auroc, auroc_row, bootstrap, mean_row
from zsdx.evaluation.results import Level, Row
from zsdx.evaluation.terms import Measure
from zsdx.library import built_in
from zsdx.library.entry import BuiltIn
from zsdx.reports.wording import SHOWN
from zsdx.scoring.examples import Example, Refined
from zsdx.scoring.site import LEAST_FILMS

_DRAWS, _SHOTS = 30, (1, 5, 20)
_VAGUE = "Something abnormal in the chest."


@dataclass(frozen=True)
class _Task:
    title: str
    films: Cohort
    label: str
    good: str
    vague: str = _VAGUE

    @cached_property
    def truth(self) -> np.ndarray:
        return self.films.truth(lambda record: self.label in record.labels)


def _one_film_per_patient(
    random: np.random.Generator, patients: np.ndarray, among: np.ndarray, count: int
) -> np.ndarray:
    order = random.permutation(np.flatnonzero(among))
    return order[np.sort(np.unique(patients[order], return_index=True)[1])][:count]


def _draws(task: _Task, negatives: bool) -> np.ndarray:
    """AUROC by draw, wording (good, vague, none) and count of examples (0, then `_SHOTS`).

    Every count is measured on the same films: those of patients who gave no example to the largest.
    """
    films, model = task.films, task.films.model
    truth, patients = task.truth, np.array(films.patients)
    read = np.array([film is not None for film in films.seen])

    def examples(indices: np.ndarray) -> list[Example]:
        return [model.scorer.example(film, bool(truth[i])) for i in indices if (film := films.seen[i])]

    good, vague = (model.describe("0", text) for text in (task.good, task.vague))
    figures = []
    for seed in range(_DRAWS):
        random = np.random.default_rng(seed)
        having = _one_film_per_patient(random, patients, truth & read, max(_SHOTS))
        lacking = _one_film_per_patient(
            random,
            patients,
            ~truth & read & ~np.isin(patients, patients[having]),
            max(_SHOTS) if negatives else 0,
        )
        rest = ~np.isin(patients, patients[np.append(having, lacking)])
        confirmed, others = examples(having), examples(lacking)
        shots = [confirmed[:count] + others[:count] for count in (0, *_SHOTS)]
        scores = [
            *([films.of_disease(Refined.of(disease, some)) for some in shots] for disease in (good, vague)),
            [_without_words(films, some) for some in shots],
        ]
        figures.append([[auroc(truth[rest], each[rest]) for each in row] for row in scores])
    return np.array(figures)


def _without_words(films: Cohort, examples: Sequence[Example]) -> np.ndarray:
    """The usual baseline: a film's likeness to the mean example, less that to the mean negative."""
    if not examples:
        return np.zeros(len(films.seen))
    basis, centre = films.model.scorer.whitened, films.model.scorer.references.features.mean(0)
    confirmed, negatives = (
        [(example.maps.features[0] - centre) @ basis for example in examples if example.having == having]
        for having in (True, False)
    )
    weights = basis @ (sum(confirmed) / len(confirmed) - sum(negatives) / max(len(negatives), 1))
    return np.array([float(film.features @ weights) if film else np.nan for film in films.seen])


def _shot_rows(title: str, figures: np.ndarray) -> Iterator[Row]:
    kinds = (
        (title, Level.MAIN),
        ("from a vague description", Level.DETAIL),
        ("from examples without words", Level.DETAIL),
    )
    for kind, (name, level) in enumerate(kinds):
        mean, at_five = figures[:, kind].mean(0), figures[:, kind, 1 + _SHOTS.index(5)]
        low, high = np.percentile(at_five, [2.5, 97.5])
        curve = [[shots, round(value, 3)] for shots, value in zip((0, *_SHOTS), mean.tolist(), strict=True)]
        figure = float(at_five.mean()), float(low), float(high)
        yield Row(name, Measure.FEW_SHOT_AUROC, *figure, f"{_DRAWS} draws", level, curve)


def few_shots(
    test: Cohort, unseen: Cohort | None, children: Cohort | None, words: Mapping[str, str]
) -> Iterator[Row]:
    if not test.model.scorer.references.features.numel():  # a model of an earlier format
        return
    tasks = []
    if unseen:
        sick = unseen.where(lambda r: r.source == "cohen" and NORMAL not in r.labels)
        tasks += [
            _Task("COVID-19 against other pneumonias", sick, "COVID-19", words["COVID-19"], "White patches."),
            _Task(
                "Tuberculosis against normal",
                unseen.where(lambda r: r.source == "shenzhen"),
                "Tuberculosis",
                words["Tuberculosis"],
            ),
        ]
    if children:
        tasks.append(_Task("Children's pneumonia against normal", children, "Pneumonia", "Pneumonia."))
    groups = {task.title: [task] for task in tasks}
    groups["Four seen signs, mean"] = [
        _Task("", test, label, f"{label}.") for label in ("Cardiomegaly", "Effusion", "Mass", "Pneumothorax")
    ]
    for title, group in groups.items():
        if all(min(task.truth.sum(), (~task.truth).sum()) > 1.5 * max(_SHOTS) for task in group):
            for negatives, how in ((False, "confirmed films alone"), (True, "as many negatives")):
                yield from _shot_rows(
                    f"{title}: {how}", np.mean([_draws(task, negatives) for task in group], 0)
                )


def _adapted(films: Cohort, text: str) -> np.ndarray:
    """Each half of the patients is scored by a model adapted to the other half."""
    half, scores = np.unique(films.patients, return_inverse=True)[1] % 2, np.full(len(films.seen), np.nan)
    for side in (0, 1):
        others = [film for film, its in zip(films.seen, half, strict=True) if film and its != side]
        scores[half == side] = replace(films, model=films.model.adapt("site", others)).scores(text)[
            half == side
        ]
    return scores


def _site_rows(task: _Task) -> Iterator[Row]:
    kept = task.films.truth(lambda record: record.labels & {task.label, NORMAL})
    truth, patients = task.truth[kept], np.array(task.films.patients)[kept]
    before, after = task.films.scores(task.good)[kept], _adapted(task.films, task.good)[kept]
    yield from auroc_row(f"{task.title}, adapted", patients.tolist(), truth, after)
    yield from bootstrap(
        "gain from adapting",
        Measure.AUROC_GAINED,
        patients.tolist(),
        lambda i: auroc(truth[i], after[i]) - auroc(truth[i], before[i]),
        Level.DETAIL,
    )
    right_before, right_after = (((scores >= SHOWN) == truth).astype(float) for scores in (before, after))
    for among, name in ((truth, "sensitivity"), (~truth, "specificity")):
        gains = (right_after - right_before)[among]
        yield from mean_row(
            f"gain in {name} at {SHOWN}", Measure.SHARE_GAINED, patients[among].tolist(), gains, Level.DETAIL
        )


def sites(unseen: Cohort | None, children: Cohort | None, words: Mapping[str, str]) -> Iterator[Row]:
    tasks = []
    if children:
        tasks.append(_Task("Kermany: pneumonia against normal", children, "Pneumonia", "Pneumonia."))
    if unseen:
        for source, label in (("shenzhen", "Tuberculosis"), ("cohen", "COVID-19")):
            films = unseen.where(lambda record: record.source == source)
            tasks.append(_Task(f"{source.title()}: {label} against normal", films, label, words[label]))
    for task in tasks:
        if len(task.films.seen) > 3 * LEAST_FILMS:
            yield from _site_rows(task)


def _labels(record: Record) -> set[str]:
    return {*(record.expert_labels or record.labels), *({record.rsna_class} & {RSNA_OPACITY})}


def _unexplained(name: str, films: Cohort, descriptions: Sequence[str], rightly: bool = False) -> list[Row]:
    flagged = [bool(reading and reading.unexplained) for reading in films.readings(*descriptions)]
    if rightly:
        return mean_row(name, Measure.FOUND, films.patients, flagged)
    return mean_row(name, Measure.FALSELY_FLAGGED, films.patients, flagged, Level.DETAIL)


def _without(removed: BuiltIn, films: Cohort, left: Sequence[BuiltIn]) -> Iterator[Row]:
    own = films.where(lambda record: _labels(record) & set(removed.labels))
    if not own.records:
        return
    texts, sources = [entry.description for entry in left], {record.source for record in own.records}
    known = {label for entry in left for label in entry.labels} - {NORMAL}
    others = films.where(lambda record: removed.seen and _labels(record) <= known)
    normal = films.where(lambda record: _labels(record) == {NORMAL} and record.source in sources)
    yield from _unexplained(f"{removed.name} removed: its films", own, texts, rightly=True)
    yield from _unexplained("the same films, with it in the library", own, [*texts, removed.description])
    yield from _unexplained("films of the diseases that are left", others, texts)
    yield from _unexplained("normal films", normal, texts)
    if others.records:
        novelty = np.concatenate([some.novelty(*texts) for some in (own, others)])
        having = np.arange(len(novelty)) < len(own.records)
        patients = own.patients + others.patients
        yield from auroc_row("its films against those left", patients, having, novelty, Level.DETAIL)


def open_set(test: Cohort, unseen: Cohort | None) -> Iterator[Row]:
    """Each of the app's first diseases is removed in turn. Do its films stand out from the others'?"""
    chosen = [entry for entry in built_in() if entry.chosen]
    for removed in (entry for entry in chosen if entry.labels and NORMAL not in entry.labels):
        if films := test if removed.seen else unseen:
            yield from _without(removed, films, [entry for entry in chosen if entry != removed])

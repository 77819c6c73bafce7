"""What a user's own films add: a few examples, adapting to a site, and flagging the undescribed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from zsdx.data.datasets import NORMAL, Record
from zsdx.data.targets import RSNA_OPACITY
from zsdx.evaluation.accuracy import SHOTS, Row
from zsdx.evaluation.cohort import Cohort
from zsdx.evaluation.measures import auroc, auroc_row, bootstrap, mean_row
from zsdx.library import built_in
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


def _one_each(random: np.random.Generator, patients: np.ndarray, among: np.ndarray, count: int) -> np.ndarray:
    order = random.permutation(np.flatnonzero(among))
    return order[np.sort(np.unique(patients[order], return_index=True)[1])][:count]


def _draws(task: _Task, negatives: bool) -> np.ndarray:
    """AUROC by draw, wording (good, vague, none) and count of examples (0, then `_SHOTS`).

    Every count is measured on the same films: those of patients who gave no example to the largest.
    """
    films, model = task.films, task.films.model
    truth, patients = films.truth(lambda r: task.label in r.labels), np.array(films.patients)
    read = np.array([film is not None for film in films.seen])
    made = [
        film and model.scorer.example(film, bool(has)) for film, has in zip(films.seen, truth, strict=True)
    ]
    good, vague = (model.describe("0", text) for text in (task.good, task.vague))
    figures = []
    for seed in range(_DRAWS):
        random = np.random.default_rng(seed)
        having = _one_each(random, patients, truth & read, max(_SHOTS))
        lacking = _one_each(
            random, patients, ~truth & read & ~np.isin(patients, patients[having]), max(_SHOTS) * negatives
        )
        rest = ~np.isin(patients, patients[np.append(having, lacking)])
        shots = [[], *([*filter(None, (made[i] for i in (*having[:n], *lacking[:n])))] for n in _SHOTS)]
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
    sides = [
        [(e.maps.features[0] - centre) @ basis for e in examples if e.having == it] for it in (True, False)
    ]
    apart = sum(sides[0]) / len(sides[0]) - sum(sides[1]) / max(len(sides[1]), 1)
    weights = basis @ apart
    return np.array([float(film.features @ weights) if film else np.nan for film in films.seen])


def _shot_rows(title: str, figures: np.ndarray) -> Iterator[Row]:
    for kind, name in enumerate((title, "- from a vague description", "- from examples without words")):
        mean, at_five = figures[:, kind].mean(0), figures[:, kind, 1 + _SHOTS.index(5)]
        low, high = np.percentile(at_five, [2.5, 97.5])
        curve = [[shots, round(value, 3)] for shots, value in zip((0, *_SHOTS), mean.tolist(), strict=True)]
        yield Row(name, SHOTS, float(at_five.mean()), float(low), float(high), f"{_DRAWS} draws", curve=curve)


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
        having = [task.films.truth(lambda r, task=task: task.label in r.labels) for task in group]  # type: ignore[misc]
        if min(min(truth.sum(), (~truth).sum()) for truth in having) > 1.5 * max(_SHOTS):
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


def sites(unseen: Cohort | None, children: Cohort | None, words: Mapping[str, str]) -> Iterator[Row]:
    tasks = (
        [_Task("Kermany: pneumonia against normal", children, "Pneumonia", "Pneumonia.")] if children else []
    )
    for source, label in (("shenzhen", "Tuberculosis"), ("cohen", "COVID-19")) if unseen else ():
        films = unseen.where(lambda record, source=source: record.source == source)  # type: ignore[misc, union-attr]
        tasks.append(_Task(f"{source.title()}: {label} against normal", films, label, words[label]))
    for task in (task for task in tasks if len(task.films.seen) > 3 * LEAST_FILMS):
        kept = task.films.truth(lambda r, task=task: r.labels & {task.label, NORMAL})  # type: ignore[misc]
        truth = task.films.truth(lambda r, task=task: task.label in r.labels)[kept]  # type: ignore[misc]
        before, after = task.films.scores(task.good)[kept], _adapted(task.films, task.good)[kept]
        patients = np.array(task.films.patients)[kept].tolist()
        yield from auroc_row(f"{task.title}, adapted", patients, truth, after)
        yield from bootstrap(
            "- gain from adapting",
            "change in AUROC",
            patients,
            lambda i, t=truth, a=after, b=before: auroc(t[i], a[i]) - auroc(t[i], b[i]),  # type: ignore[misc]
        )
        for kind, name in ((truth, "sensitivity"), (~truth, "specificity")):
            right = [((scores > 0.5) == truth)[kind].astype(float) for scores in (after, before)]
            who = np.array(patients)[kind].tolist()
            yield from mean_row(f"- gain in {name} at 0.5", "change in share", who, right[0] - right[1])


def _labels(record: Record) -> set[str]:
    return {*(record.expert_labels or record.labels), *({record.rsna_class} & {RSNA_OPACITY})}


def open_set(test: Cohort, unseen: Cohort | None) -> Iterator[Row]:
    """Each of the app's first diseases is removed in turn. Do its films stand out from the others'?"""
    asked = [entry for entry in built_in() if entry.chosen]
    for gone in (entry for entry in asked if entry.labels and NORMAL not in entry.labels):
        left = [entry for entry in asked if entry != gone]
        known = {label for entry in left for label in entry.labels} - {NORMAL}
        films = test if gone.seen else unseen
        if not films or not (own := films.where(lambda r, gone=gone: _labels(r) & set(gone.labels))).records:  # type: ignore[misc]
            continue
        texts = [entry.description for entry in left]
        flagged = {
            f"{gone.name} removed: its films": (own, texts),
            "- the same films, with it in the library": (own, [*texts, gone.description]),
        }
        others = test.where(lambda record, known=known: _labels(record) <= known)  # type: ignore[misc]
        if gone.seen:
            flagged["- films of the diseases that are left"] = (others, texts)
        sources = {record.source for record in own.records}
        flagged["- normal films"] = (
            films.where(lambda r, s=sources: _labels(r) == {NORMAL} and r.source in s),  # type: ignore[misc]
            texts,
        )  # type: ignore[misc]
        for name, (some, wordings) in flagged.items():
            raised = [bool(reading and reading.unexplained) for reading in some.readings(*wordings)]
            yield from mean_row(name, "share flagged", some.patients, raised)
        if gone.seen and others.records:
            strange = np.concatenate([some.novelty(*texts) for some in (own, others)])
            having = np.arange(len(strange)) < len(own.records)
            yield from auroc_row(
                "- its films against those left", own.patients + others.patients, having, strange
            )

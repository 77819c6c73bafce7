"""The conditions that were trained on, asked for in words."""

import tomllib
from collections.abc import Iterator
from importlib.resources import files

import numpy as np

from zsdx.data.datasets import NAMED, DataFolder, Record
from zsdx.data.phrases import wordings as phrases
from zsdx.data.targets import NORMAL, RSNA_OPACITY, population
from zsdx.evaluation.cohort import Cohort
from zsdx.evaluation.measures import (
    auroc,
    auroc_row,
    bins,
    bootstrap,
    calibration_error,
    mean_auroc,
)
from zsdx.evaluation.results import Level, Row
from zsdx.evaluation.terms import Measure

SEVEN = ("Effusion", "Cardiomegaly", "Pneumothorax", "Consolidation", "Atelectasis", "Mass", "Nodule")


def name_of(label: str) -> str:
    # NIH's one label covers both meanings of the word.
    return "Emphysema or subcutaneous emphysema" if label == "Emphysema" else label.replace("_", " ")


def _expert(films: Cohort) -> tuple[Cohort, list[np.ndarray]]:
    expert = films.where(lambda record: record.expert_labels)
    return expert, [
        np.array([label in record.expert_labels for record in expert.records], bool) for label in SEVEN
    ]


def _calibration(
    patients: list[str], truths: list[np.ndarray], scores: list[np.ndarray], normal: np.ndarray
) -> Iterator[Row]:
    def binned(drawn: np.ndarray, mixed: bool = True) -> list[np.ndarray]:
        even = np.ones(len(drawn))
        return [
            bins(truth[drawn], score[drawn], population(truth[drawn], normal[drawn], even) if mixed else even)
            for truth, score in zip(truths, scores, strict=True)
        ]

    weight, scored, observed = np.sum(binned(np.arange(len(patients))), 0)
    yield from bootstrap(
        "Seven signs together, where a third of films have the sign",
        Measure.CALIBRATION_ERROR,
        patients,
        lambda i: calibration_error(np.sum(binned(i), 0)),
        curve=(np.stack([scored, observed], 1)[weight > 0] / weight[weight > 0, None]).round(3).tolist(),
    )
    for name, mixed in (
        ("mean of each sign's own", True),
        ("the same, at these films' own prevalence", False),
    ):
        yield from bootstrap(
            name,
            Measure.CALIBRATION_ERROR,
            patients,
            lambda i: float(np.mean([*map(calibration_error, binned(i, mixed))])),
            Level.DETAIL,
        )


def signs(films: Cohort) -> Iterator[Row]:
    expert, truths = _expert(films)
    scores = [expert.scores(label) for label in SEVEN]
    normal = expert.truth(lambda record: NORMAL in record.expert_labels)
    yield from bootstrap(
        "Seven signs, by radiologists' labels",
        Measure.MEAN_AUROC,
        expert.patients,
        mean_auroc(truths, scores),
    )
    for label, truth, score in zip(SEVEN, truths, scores, strict=True):
        yield from auroc_row(label, expert.patients, truth, score, Level.DETAIL, plot=True)
    yield from _calibration(expert.patients, truths, scores, normal)
    yield from auroc_row(
        "Normal against abnormal",
        expert.patients,
        normal,
        expert.scores("Normal"),
    )
    rsna = films.where(lambda record: record.rsna_class)
    yield from auroc_row(
        "Pneumonia: RSNA opacity against all others",
        rsna.patients,
        rsna.truth(lambda r: r.rsna_class == RSNA_OPACITY),
        rsna.scores("Pneumonia"),
    )
    truths = [np.array([label in record.labels for record in films.records], bool) for label in NAMED]
    scores = [films.scores(name_of(label)) for label in NAMED]
    yield from bootstrap(
        "NIH's fourteen labels, mined from reports",
        Measure.MEAN_AUROC,
        films.patients,
        mean_auroc(truths, scores),
    )
    for label, truth, score in zip(NAMED, truths, scores, strict=True):
        yield from auroc_row(label.replace("_", " "), films.patients, truth, score, Level.DETAIL)


def groups(films: Cohort, data: DataFolder) -> Iterator[Row]:
    people = data.people()

    def memberships(record: Record) -> set[str]:
        person = people.get(record.original_name)
        if not person:
            return set()
        return {
            {"F": "women", "M": "men"}.get(person["Patient Gender"], ""),
            "under 50" if int(person["Patient Age"]) < 50 else "50 and over",
        }

    expert, truths = _expert(films)
    scores = [expert.scores(label) for label in SEVEN]
    for group in ("women", "men", "under 50", "50 and over"):
        inside = np.array([group in memberships(record) for record in expert.records], bool)
        statistic = mean_auroc([truth[inside] for truth in truths], [score[inside] for score in scores])
        yield from bootstrap(
            f"Seven signs, {group}", Measure.MEAN_AUROC, np.array(expert.patients)[inside].tolist(), statistic
        )
    # Every film that radiologists labelled is PA, so the views are compared on the mined labels.
    for view in ("PA", "AP"):
        part = films.where(lambda record: record.view == view)
        truths = [np.array([label in record.labels for record in part.records], bool) for label in SEVEN]
        statistic = mean_auroc(truths, [part.scores(label) for label in SEVEN])
        yield from bootstrap(
            f"Seven signs by mined labels, {view}", Measure.MEAN_AUROC, part.patients, statistic
        )


def drains(films: Cohort) -> Iterator[Row]:
    """A model that finds the drain, and not the air, does well on the first row only."""
    for kind, names in tomllib.loads((files(__package__) / "drains.toml").read_text("utf-8")).items():
        part = films.where(
            lambda r: r.original_name in names or (r.expert_labels and "Pneumothorax" not in r.expert_labels)
        )
        having = part.truth(lambda record: "Pneumothorax" in record.expert_labels)
        yield from auroc_row(f"Pneumothorax, {kind}", part.patients, having, part.scores("Pneumothorax"))


def children(films: Cohort) -> Iterator[Row]:
    having = films.truth(lambda record: "Pneumonia" in record.labels)
    yield from auroc_row(
        "Pneumonia in children at another hospital", films.patients, having, films.scores("Pneumonia")
    )


def wordings(films: Cohort) -> Iterator[Row]:
    expert, truths = _expert(films)
    negated = [expert.scores(f"No {label.lower()}.") for label in SEVEN]
    yield from bootstrap(
        '"No effusion" and the like, against films without the sign',
        Measure.WORST_AUROC,
        expert.patients,
        lambda i: float(np.min([auroc(~t[i], s[i]) for t, s in zip(truths, negated, strict=True)])),
    )
    pairs = [
        (truth, expert.scores(label), expert.scores(phrase))
        for label, truth in zip(SEVEN, truths, strict=True)
        for [phrase] in phrases(NAMED[label], "held_out")
    ]
    has, named, reworded = zip(*pairs, strict=True)
    # A wording that was refused has no score, and is worth chance.
    by_name, by_wording = (
        mean_auroc(has, named),
        mean_auroc(has, [np.zeros_like(s) if np.isnan(s).all() else s for s in reworded]),
    )
    yield from bootstrap(
        "A sign in words that were never trained on",
        Measure.AUROC_LOST,
        expert.patients,
        lambda i: by_name(i) - by_wording(i),
        count=f"{len(pairs)} wordings",
    )

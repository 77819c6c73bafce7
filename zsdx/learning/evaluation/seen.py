"""The conditions that were trained on, asked for in words."""

from collections.abc import Iterator

import numpy as np

from zsdx.learning.datasets import DataFolder, Record
from zsdx.learning.evaluation.cohort import Cohort
from zsdx.learning.evaluation.measures import (
    Row,
    auroc,
    auroc_row,
    bootstrap,
    calibration_error,
    mean_auroc,
    mean_row,
)
from zsdx.learning.grammar import load_phrases
from zsdx.learning.targets import NAMED, NORMAL, RSNA_OPACITY

SEVEN = ("Effusion", "Cardiomegaly", "Pneumothorax", "Consolidation", "Atelectasis", "Mass", "Nodule")


def _words(label: str) -> str:
    # NIH's one label covers both meanings of the word.
    return "Emphysema or subcutaneous emphysema" if label == "Emphysema" else label.replace("_", " ")


def _expert(films: Cohort) -> tuple[Cohort, list[np.ndarray]]:
    expert = films.where(lambda record: record.expert_labels)
    return expert, [
        np.array([label in record.expert_labels for record in expert.records], bool) for label in SEVEN
    ]


def signs(films: Cohort) -> Iterator[Row]:
    expert, truths = _expert(films)
    scores = [expert.scores(label) for label in SEVEN]
    normal = expert.truth(lambda record: NORMAL in record.expert_labels)
    yield from bootstrap(
        "Seven signs, by radiologists' labels", "mean AUROC", expert.patients, mean_auroc(truths, scores)
    )
    for label, truth, score in zip(SEVEN, truths, scores, strict=True):
        yield from auroc_row(f"- {label}", expert.patients, truth, score)
    yield from bootstrap(
        "Seven signs, in the calibration mix",
        "mean calibration error",
        expert.patients,
        lambda i: float(
            np.mean([calibration_error(t[i], normal[i], s[i]) for t, s in zip(truths, scores, strict=True)])
        ),
    )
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
    scores = [films.scores(_words(label)) for label in NAMED]
    yield from bootstrap(
        "NIH's fourteen labels, mined from reports", "mean AUROC", films.patients, mean_auroc(truths, scores)
    )
    for label, truth, score in zip(NAMED, truths, scores, strict=True):
        yield from auroc_row(f"- {label}", films.patients, truth, score)


def groups(films: Cohort, data: DataFolder) -> Iterator[Row]:
    people = {row["Image Index"]: row for row in data.table("Data_Entry_2017_v2020.csv")}

    def memberships(record: Record) -> set[str]:
        person = people.get(record.original_name)
        if not person:
            return {record.view}
        return {
            record.view,
            {"F": "women", "M": "men"}.get(person["Patient Gender"], ""),
            "under 50" if int(person["Patient Age"]) < 50 else "50 and over",
        }

    expert, truths = _expert(films)
    scores = [expert.scores(label) for label in SEVEN]
    for group in ("PA", "AP", "women", "men", "under 50", "50 and over"):
        inside = np.array([group in memberships(record) for record in expert.records], bool)
        statistic = mean_auroc([truth[inside] for truth in truths], [score[inside] for score in scores])
        yield from bootstrap(
            f"Seven signs, {group}", "mean AUROC", np.array(expert.patients)[inside].tolist(), statistic
        )


def wordings(films: Cohort) -> Iterator[Row]:
    expert, truths = _expert(films)
    negated = [expert.scores(f"No {label.lower()}.") for label in SEVEN]
    yield from bootstrap(
        '"No effusion" and the like, against films without the sign',
        "worst AUROC",
        expert.patients,
        lambda i: float(np.min([auroc(~t[i], s[i]) for t, s in zip(truths, negated, strict=True)])),
    )
    phrases = load_phrases("signs")
    pairs = [
        (truth, expert.scores(label), expert.scores(phrase))
        for label, truth in zip(SEVEN, truths, strict=True)
        for phrase in phrases[NAMED[label]]["held_out"]
    ]
    has, named, reworded = zip(*pairs, strict=True)
    # A wording that was refused has no score, and is worth chance.
    by_name, by_wording = (
        mean_auroc(has, named),
        mean_auroc(has, [np.zeros_like(s) if np.isnan(s).all() else s for s in reworded]),
    )
    yield from bootstrap(
        "A sign in words that were never trained on",
        "AUROC lost",
        expert.patients,
        lambda i: by_name(i) - by_wording(i),
        f"{len(pairs)} wordings",
    )


def places(films: Cohort) -> Iterator[Row]:
    labels, patients, hits = [], [], []
    for label in NAMED:
        boxed = films.where(lambda record, label=label: any(box.label == label for box in record.boxes))  # type: ignore[misc]
        for record, reading in zip(boxed.records, boxed.readings(_words(label)), strict=True):
            x, y = reading.peaks["0"] if reading else (-1, -1)
            labels.append(label)
            patients.append(record.patient)
            hits.append(
                any(
                    b.label == label and b.x <= x <= b.x + b.w and b.y <= y <= b.y + b.h for b in record.boxes
                )
            )
    classes, hit = np.array(labels), np.array(hits)
    yield from bootstrap(
        "Heatmap peak inside NIH's box",
        "mean share",
        patients,
        lambda i: float(np.mean([hit[i][classes[i] == c].mean() for c in set(classes[i])])),
    )
    for label in dict.fromkeys(labels):
        yield from mean_row(
            f"- {label}", "share", np.array(patients)[classes == label].tolist(), hit[classes == label]
        )

    opaque = films.where(lambda record: record.rsna_class == RSNA_OPACITY)
    count = {record: sum(box.label == RSNA_OPACITY for box in record.boxes) for record in opaque.records}
    yield from auroc_row(
        '"Both lungs" against "one lung", by the number of RSNA boxes',
        opaque.patients,
        opaque.truth(lambda r: count[r] > 1),
        opaque.preference("Consolidation in both lungs", "Consolidation in one lung"),
    )
    single = opaque.where(lambda record: count[record] == 1)
    if not single.records:
        return
    x, y = np.array(
        [
            (b.x + b.w / 2, b.y + b.h / 2)
            for record in single.records
            for b in record.boxes
            if b.label == RSNA_OPACITY
        ]
    ).T

    def lead(first: str, second: str) -> np.ndarray:
        one, other = single.scores(f"Consolidation {first}"), single.scores(f"Consolidation {second}")
        return np.log(one / other)

    yield from mean_row(
        '"Left" against "right", on films with one box',
        "share correct",
        single.patients,
        lead("in the left lung", "in the right lung") * (x - 0.5) > 0,
    )
    yield from auroc_row(
        '"Upper" against "lower": boxes above the median against below',
        single.patients,
        y < np.median(y),
        lead("in the upper zones", "in the lower zones"),
    )
    outward = np.abs(x - 0.5)
    yield from auroc_row(
        '"Peripheral" against "central": boxes beyond the median against within',
        single.patients,
        outward > np.median(outward),
        lead("at the periphery", "around the hila"),
    )

"""From a film's labels to how likely it is to show each sign."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from zsdx.data.datasets import NAMED, NORMAL, Record
from zsdx.signs import ABNORMAL, INDEX, SIGNS
from zsdx.vision.framing import Floats

RSNA_OPACITY = "Lung Opacity"
RSNA_NORMAL = "Normal"
WITHHELD = ("Edema", "Pneumonia", "Emphysema", "Fibrosis")
_EXPERT_WEIGHT = 3

# Reports use these words loosely, so a label also makes its neighbours likely. Model-written.
_IMPLIED = {
    "Atelectasis": {"lung opacity": 0.7},
    "Consolidation": {"lung opacity": 1, "pneumonia": 0.6, "infiltrate": 0.4, "ground-glass opacity": 0.35},
    "Edema": {
        "lung opacity": 0.9,
        "ground-glass opacity": 0.85,
        "reticular pattern": 0.35,
        "infiltrate": 0.4,
        "pneumonia": 0.4,
    },
    "Effusion": {"atelectasis": 0.25, "lung opacity": 0.4},
    "Fibrosis": {"lung opacity": 0.6, "reticular pattern": 0.5},
    "Infiltration": {
        "lung opacity": 0.75,
        "ground-glass opacity": 0.45,
        "pneumonia": 0.3,
        "consolidation": 0.12,
        "reticular pattern": 0.15,
    },
    "Mass": {"lung opacity": 0.8, "nodule": 0.2},
    "Nodule": {"lung opacity": 0.6, "mass": 0.1},
    "Pneumonia": {"lung opacity": 0.9, "infiltrate": 0.5, "ground-glass opacity": 0.5, "consolidation": 0.3},
    RSNA_OPACITY: {
        "lung opacity": 1,
        "pneumonia": 1,
        "infiltrate": 0.6,
        "ground-glass opacity": 0.65,
        "consolidation": 0.5,
    },
}
AIRSPACE = [INDEX[name] for name in ("pneumonia", "consolidation", "ground-glass opacity")]
SHAPE = [INDEX["hyperinflation"], INDEX["low lung volumes"]]


def sign_targets(record: Record, inflation: float, had_pneumothorax: bool) -> tuple[Floats, Floats]:
    """Each sign's target and the weight of that target.

    `inflation` is in standard deviations from normal films. `had_pneumothorax` is about any film
    of the patient: there, NIH's Emphysema nearly always means gas in the chest wall.
    """
    target, weight = np.zeros(len(SIGNS), np.float32), np.ones(len(SIGNS), np.float32)
    findings = record.labels - {NORMAL}
    for label in findings | {record.rsna_class}:
        implied = dict(_IMPLIED.get(label, {}))
        if label in NAMED:
            implied[
                "gas in the chest wall" if label == "Emphysema" and had_pneumothorax else NAMED[label]
            ] = 1
        for sign, share in implied.items():
            target[INDEX[sign]] = max(target[INDEX[sign]], share)
    abnormal = 0.0 if not findings else 0.75 if findings == {"Infiltration"} else 1.0
    # RSNA's radiologists looked at the film itself, so they outrank labels mined from reports.
    if record.rsna_class == RSNA_NORMAL:
        target *= 0.4
        abnormal *= 0.2
    elif record.rsna_class:
        abnormal = max(abnormal, 1.0 if record.rsna_class == RSNA_OPACITY else 0.75)
    if record.rsna_class and record.rsna_class != RSNA_OPACITY:
        target[AIRSPACE] *= (0.15, 0.55, 0.55)
    if abnormal > 0.5:  # reports of sick patients leave signs out
        weight[target == 0] = 0.7
        weight[[INDEX["cavity"], INDEX["miliary pattern"]]] = 0.05 if findings & {"Nodule", "Mass"} else 0.4
    target[INDEX[ABNORMAL]] = abnormal
    weight[[INDEX["pneumonia"], INDEX[ABNORMAL]]] = 1.5 if record.rsna_class else 0.6
    lift = 0.7 * target[INDEX["emphysema"]]
    target[SHAPE] = special.expit(3 * np.array([inflation + lift - 1.4, -inflation - 2.2]))
    weight[SHAPE] = 0.5
    return target, weight


def withholding(record: Record) -> Record | None:
    """A film as the generalised protocol may train on it: not at all if it has a withheld label."""
    if (record.labels | record.expert_labels | {box.label for box in record.boxes}) & set(WITHHELD):
        return None
    return replace(
        record, rsna_class="", boxes=tuple(box for box in record.boxes if box.label != RSNA_OPACITY)
    )


def patients_with_pneumothorax(records: Sequence[Record]) -> set[str]:
    return {record.patient for record in records if "Pneumothorax" in record.labels}


def _firm(record: Record, had_pneumothorax: bool) -> tuple[np.ndarray, Floats]:
    labels = record.expert_labels or record.labels
    target, _ = sign_targets(replace(record, labels=labels), 0, had_pneumothorax)
    doubtful = (target > 0.3) & (target < 0.6)
    weight = np.where(doubtful, 0, _EXPERT_WEIGHT if record.expert_labels else 1).astype(np.float32)
    weight[SHAPE] = 0
    if not record.rsna_class:  # the one radiologists' label of pneumonia
        weight[INDEX["pneumonia"]] *= 0.2
    return target >= 0.6, weight


def firm_targets(records: Sequence[Record]) -> tuple[np.ndarray, Floats]:
    """Which film has which sign, and how much that counts: radiologists' labels first, and no maybes."""
    drained = patients_with_pneumothorax(records)
    having, weight = zip(*(_firm(record, record.patient in drained) for record in records), strict=True)
    return np.stack(having), np.stack(weight)

"""From a film's labels to how likely it is to show each sign."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from zsdx.data.datasets import NORMAL, Record
from zsdx.data.sign_table import SignRow, SignTable
from zsdx.signs import ABNORMAL
from zsdx.vision.framing import Floats

RSNA_OPACITY = "Lung Opacity"
RSNA_NORMAL = "Normal"
RSNA_SIGN = "pneumonia"
"""What RSNA's radiologists looked for, and boxed."""
WITHHELD = ("Edema", "Pneumonia", "Emphysema", "Fibrosis")
_EXPERT_WEIGHT = 3


def boxed_sign(table: SignTable, label: str) -> str:
    return RSNA_SIGN if label == RSNA_OPACITY else table.named_by(label)


def _abnormal(record: Record) -> float:
    findings = record.labels - {NORMAL}
    abnormal = 0.0 if not findings else 0.75 if findings == {"Infiltration"} else 1.0
    # RSNA's radiologists looked at the film itself, so they outrank labels mined from reports.
    if record.rsna_class == RSNA_NORMAL:
        return 0.2 * abnormal
    if record.rsna_class:
        return max(abnormal, 1.0 if record.rsna_class == RSNA_OPACITY else 0.75)
    return abnormal


def _labelled(table: SignTable, record: Record, had_pneumothorax: bool) -> defaultdict[str, float]:
    """How likely the labels make each sign."""
    labels = record.labels | {record.rsna_class}
    named = {
        "gas in the chest wall" if label == "Emphysema" and had_pneumothorax else table.named_by(label)
        for label in labels
    }
    likely = defaultdict[str, float](float)
    for row in table.mapped:
        share = 1 if row.name in named else max(row.implied_by.get(label, 0) for label in labels)
        if record.rsna_class == RSNA_NORMAL:
            share *= 0.4
        if record.rsna_class and record.rsna_class != RSNA_OPACITY:
            share *= row.without_rsna_opacity
        likely[row.name] = share
    likely[ABNORMAL] = _abnormal(record)
    return likely


def _weight(row: SignRow, record: Record, likely: dict[str, float]) -> float:
    if row.inflation:
        return 0.5
    if row.name in (ABNORMAL, RSNA_SIGN):
        return 1.5 if record.rsna_class else 0.6
    if likely[ABNORMAL] <= 0.5 or likely[row.name] == 1:
        return 1
    # Reports of sick patients leave signs out.
    if row.reported_as:
        return 0.4 if record.labels.isdisjoint(row.reported_as) else 0.05
    return 1 if likely[row.name] else 0.7


def sign_targets(
    table: SignTable, record: Record, inflation: float, had_pneumothorax: bool
) -> tuple[Floats, Floats]:
    """Each sign's target and the weight of that target.

    `inflation` is in standard deviations from normal films. `had_pneumothorax` is about any film
    of the patient: there, NIH's Emphysema nearly always means gas in the chest wall.
    """
    likely = _labelled(table, record, had_pneumothorax)

    def target(row: SignRow) -> float:
        if row.inflation > 0:
            return special.expit(3 * (inflation + 0.7 * likely["emphysema"] - row.inflation))
        if row.inflation < 0:
            return special.expit(3 * (row.inflation - inflation))
        return likely[row.name]

    weights = [_weight(row, record, likely) for row in table.mapped]
    return np.array([*map(target, table.mapped)], np.float32), np.array(weights, np.float32)


def withholding(record: Record) -> Record | None:
    """A film as the generalised protocol may train on it: not at all if it has a withheld label."""
    if (record.labels | record.expert_labels | {box.label for box in record.boxes}) & set(WITHHELD):
        return None
    return replace(
        record, rsna_class="", boxes=tuple(box for box in record.boxes if box.label != RSNA_OPACITY)
    )


def patients_with_pneumothorax(records: Sequence[Record]) -> set[str]:
    return {record.patient for record in records if "Pneumothorax" in record.labels}


def _firm(table: SignTable, record: Record, had_pneumothorax: bool) -> tuple[np.ndarray, Floats]:
    labels = record.expert_labels or record.labels
    target, _ = sign_targets(table, replace(record, labels=labels), 0, had_pneumothorax)
    doubtful = (target > 0.3) & (target < 0.6)
    weight = np.where(doubtful, 0, _EXPERT_WEIGHT if record.expert_labels else 1).astype(np.float32)
    weight[[bool(row.inflation) for row in table.mapped]] = 0
    if not record.rsna_class:  # the one radiologists' label of that sign
        weight[[row.name == RSNA_SIGN for row in table.mapped]] *= 0.2
    return target >= 0.6, weight


def firm_targets(table: SignTable, records: Sequence[Record]) -> tuple[np.ndarray, Floats]:
    """Which film has which sign, and how much that counts: radiologists' labels first, and no maybes."""
    drained = patients_with_pneumothorax(records)
    having, weight = zip(*(_firm(table, r, r.patient in drained) for r in records), strict=True)
    return np.stack(having), np.stack(weight)


def population(having: np.ndarray, normal: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Weights that make equal parts of the films with a sign, the normal ones, and the rest.

    Every sign is calibrated to this one mix, so that common signs do not swamp rare ones.
    """
    group = np.where(having, 0, np.where(normal, 1, 2))
    shares = weight / np.maximum(np.bincount(group, weight)[group], 1e-9)
    return shares / shares.sum()

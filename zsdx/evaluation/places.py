"""Whether heatmaps lie where radiologists drew boxes, and whether place and size words are followed."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from zsdx.data.datasets import NAMED, Box, Record
from zsdx.data.targets import NORMAL, RSNA_OPACITY
from zsdx.evaluation.cohort import Cohort, lung_outline
from zsdx.evaluation.measures import auroc_row, bootstrap, mean_row, spearman_row
from zsdx.evaluation.results import Level, Row
from zsdx.evaluation.seen import name_of
from zsdx.evaluation.terms import Measure
from zsdx.vision.encoder import SeenFilm


def _boxes(record: Record, label: str) -> list[Box]:
    return [box for box in record.boxes if box.label == label]


def peaks(films: Cohort) -> Iterator[Row]:
    labels, patients, hits = [], [], []
    for label in NAMED:
        boxed = films.where(lambda record: _boxes(record, label))
        for record, reading in zip(boxed.records, boxed.readings(name_of(label)), strict=True):
            x, y = reading.peaks["0"] if reading else (-1, -1)
            labels.append(label)
            patients.append(record.patient)
            hits.append(any(b.x <= x <= b.x + b.w and b.y <= y <= b.y + b.h for b in _boxes(record, label)))
    classes, hit = np.array(labels), np.array(hits)
    yield from bootstrap(
        "Heatmap peak inside NIH's box, mean of the labels",
        Measure.CORRECT,
        patients,
        lambda i: float(np.mean([hit[i][classes[i] == c].mean() for c in set(classes[i])])),
    )
    for label in dict.fromkeys(labels):
        yield from mean_row(
            label,
            Measure.CORRECT,
            np.array(patients)[classes == label].tolist(),
            hit[classes == label],
            Level.DETAIL,
        )


def _in_lungs(seen: SeenFilm | None, x: float, y: float) -> tuple[float, float]:
    """A point of the film, as how far out and how far down the lungs it lies."""
    if seen is None:
        return 2 * abs(x - 0.5), y
    (rows, columns), frame, grid = seen.film.pixels.shape, seen.frame, len(seen.anatomy.height)
    at = np.array([[y * rows - frame.top], [x * columns - frame.left]]) * grid / frame.side - 0.5
    across, height = (
        ndimage.map_coordinates(field, at, order=1, mode="nearest")[0]
        for field in (seen.anatomy.across, seen.anatomy.height)
    )
    return abs(across), height


def words(films: Cohort) -> Iterator[Row]:
    opaque = films.where(lambda record: _boxes(record, RSNA_OPACITY))
    yield from auroc_row(
        '"Both lungs" against "one lung", by the number of RSNA boxes',
        opaque.patients,
        opaque.truth(lambda record: len(_boxes(record, RSNA_OPACITY)) > 1),
        opaque.preference("Consolidation in both lungs", "Consolidation in one lung"),
    )
    area = np.array([sum(b.w * b.h for b in _boxes(record, RSNA_OPACITY)) for record in opaque.records])
    yield from spearman_row(
        '"Large" against "small", by the area of RSNA boxes',
        opaque.patients,
        area,
        opaque.preference("Large consolidation", "Small consolidation"),
    )
    single = opaque.where(lambda record: len(_boxes(record, RSNA_OPACITY)) == 1)
    if not single.records:
        return
    x, y = np.array(
        [(b.x + b.w / 2, b.y + b.h / 2) for r in single.records for b in _boxes(r, RSNA_OPACITY)]
    ).T
    outward, down = np.array([*map(_in_lungs, single.seen, x, y)]).T

    def log_ratio(first: str, second: str) -> np.ndarray:
        return np.log(single.scores(f"Consolidation {first}") / single.scores(f"Consolidation {second}"))

    yield from mean_row(
        '"Left" against "right", on films with one box',
        Measure.CORRECT,
        single.patients,
        log_ratio("in the left lung", "in the right lung") * (x - 0.5) > 0,
    )
    for title, in_lungs, on_film, ratios in (
        ('"Upper" against "lower"', -down, -y, log_ratio("in the upper zones", "in the lower zones")),
        (
            '"Peripheral" against "central"',
            outward,
            np.abs(x - 0.5),
            log_ratio("at the periphery", "around the hila"),
        ),
    ):
        for name, place, level in (
            (f"{title}, by the box's place in the lungs", in_lungs, Level.MAIN),
            ("by its place on the film", on_film, Level.DETAIL),
        ):
            yield from auroc_row(name, single.patients, place > np.median(place), ratios, level)


def outlines(films: Cohort) -> Iterator[Row]:
    drawn = films.where(lambda record: record.source == "cohen" and record.lung_mask)
    dice, tall = [], []
    for record, seen in zip(drawn.records, drawn.seen, strict=True):
        mask = record.mask()
        found = lung_outline(seen, mask.shape) > 0.5 if seen else np.zeros_like(mask)
        # These masks take in the heart, so the box where it lies is left out of both.
        rows, columns = (np.flatnonzero(mask.any(axis=axis))[[0, -1]] for axis in (1, 0))
        top, (left, right) = (
            int(np.interp(0.45, (0, 1), rows)),
            np.interp((0.35, 0.8), (0, 1), columns).astype(int),
        )
        counted = np.ones_like(mask)
        counted[top:, left:right] = False
        dice.append(2 * (mask & found & counted).sum() / ((mask & counted).sum() + (found & counted).sum()))
        tall.append(mask.sum() / np.ptp(columns) ** 2)
    sick = ~drawn.truth(lambda record: NORMAL in record.labels)
    yield from mean_row(
        "Lung outline on diseased films, outside the heart",
        Measure.DICE,
        np.array(drawn.patients)[sick].tolist(),
        np.array(dice)[sick],
    )
    yield from spearman_row(
        '"Hyperinflation" against the drawn lungs\' area over their width squared',
        drawn.patients,
        np.array(tall),
        drawn.scores("Hyperinflation"),
    )

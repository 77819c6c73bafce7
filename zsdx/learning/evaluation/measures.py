"""Figures with 95% intervals, by bootstrap over patients."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from zsdx.learning.calibration import population

_DRAWS = 1000
Statistic = Callable[[np.ndarray], float]


@dataclass(frozen=True)
class Row:
    name: str
    measure: str
    value: float
    low: float
    high: float
    count: str


def bootstrap(
    name: str, measure: str, patients: Sequence[str], statistic: Statistic, count: str = ""
) -> list[Row]:
    """`statistic` takes the indices of the cases drawn. No row is made if it is undefined."""
    if not patients or np.isnan(value := statistic(np.arange(len(patients)))):
        return []
    unique, owner = np.unique(patients, return_inverse=True)
    times = np.random.default_rng(0).multinomial(len(unique), np.full(len(unique), 1 / len(unique)), _DRAWS)
    draws = [statistic(np.repeat(np.arange(len(patients)), row[owner])) for row in times]
    low, high = np.nanpercentile(draws, [2.5, 97.5])
    return [Row(name, measure, float(value), float(low), float(high), count or str(len(patients)))]


def auroc(truth: np.ndarray, scores: np.ndarray) -> float:
    """A NaN score is a refused film, which counts as the worst possible answer."""
    having, lacking = int(truth.sum()), int((~truth).sum())
    if not having or not lacking:
        return np.nan
    ranks = stats.rankdata(np.where(np.isnan(scores), np.where(truth, -np.inf, np.inf), scores))
    return float((ranks[truth].sum() - having * (having + 1) / 2) / (having * lacking))


def auroc_row(
    name: str, patients: Sequence[str], truth: Sequence[bool] | np.ndarray, scores: np.ndarray
) -> list[Row]:
    has = np.asarray(truth, bool)
    return bootstrap(
        name, "AUROC", patients, lambda i: auroc(has[i], scores[i]), f"{has.sum()} against {(~has).sum()}"
    )


def mean_auroc(truths: Sequence[np.ndarray], scores: Sequence[np.ndarray]) -> Statistic:
    def statistic(drawn: np.ndarray) -> float:
        each = np.array(
            [auroc(truth[drawn], score[drawn]) for truth, score in zip(truths, scores, strict=True)]
        )
        return np.nan if np.isnan(each).all() else float(np.nanmean(each))

    return statistic


def mean_row(
    name: str, measure: str, patients: Sequence[str], values: Sequence[float] | np.ndarray
) -> list[Row]:
    array = np.asarray(values, float)
    return bootstrap(name, measure, patients, lambda i: float(array[i].mean()))


def spearman_row(name: str, patients: Sequence[str], first: np.ndarray, second: np.ndarray) -> list[Row]:
    """A NaN in `second` is a refused film, which counts as showing nothing."""
    filled = np.nan_to_num(second)
    return bootstrap(
        name, "Spearman", patients, lambda i: float(stats.spearmanr(first[i], filled[i]).statistic)
    )


def calibration_error(truth: np.ndarray, normal: np.ndarray, scores: np.ndarray) -> float:
    """Expected calibration error in ten bins, in the mix of films that scores are calibrated to."""
    if truth.all() or not truth.any():
        return np.nan
    weight = population(truth, normal, np.ones(len(truth)))
    scores = np.where(np.isnan(scores), ~truth, scores)
    return float(np.abs(np.bincount((scores * 9.999).astype(int), weight * (truth - scores))).sum())

"""Figures with 95% intervals, by bootstrap over patients."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import stats
from sklearn.metrics import roc_curve

from zsdx.evaluation.results import Level, Row
from zsdx.evaluation.terms import Measure

_DRAWS = 1000
Statistic = Callable[[np.ndarray], float]


def thinned(points: np.ndarray, most: int = 60) -> list[list[float]]:
    """Enough of a curve's points to draw it by."""
    kept = np.unique(np.linspace(0, len(points) - 1, most).round().astype(int))
    return points[kept].round(3).tolist()


def bootstrap(
    name: str,
    measure: Measure,
    patients: Sequence[str],
    statistic: Statistic,
    level: Level = Level.MAIN,
    count: str = "",
    curve: Sequence[Sequence[float]] = (),
) -> list[Row]:
    """`statistic` takes the indices of the cases drawn. No row is made if it is undefined."""
    if not patients or np.isnan(value := statistic(np.arange(len(patients)))):
        return []
    unique, owner = np.unique(patients, return_inverse=True)
    times = np.random.default_rng(0).multinomial(len(unique), np.full(len(unique), 1 / len(unique)), _DRAWS)
    draws = [statistic(np.repeat(np.arange(len(patients)), row[owner])) for row in times]
    low, high = np.nanpercentile(draws, [2.5, 97.5])
    return [
        Row(name, measure, float(value), float(low), float(high), count or str(len(patients)), level, curve)
    ]


def _worst_if_refused(truth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(scores), np.where(truth, -1e9, 1e9), scores)


def auroc(truth: np.ndarray, scores: np.ndarray) -> float:
    """A NaN score is a refused film, which counts as the worst possible answer."""
    if truth.all() or not truth.any():
        return np.nan
    scores = _worst_if_refused(truth, scores)
    having, lacking = scores[truth], np.sort(scores[~truth])
    # It is called for every bootstrap draw, and scikit-learn's checks take longer than the sum.
    beaten = np.searchsorted(lacking, having, "left") + np.searchsorted(lacking, having, "right")
    return float(beaten.mean() / (2 * len(lacking)))


def auroc_row(
    name: str,
    patients: Sequence[str],
    truth: Sequence[bool] | np.ndarray,
    scores: np.ndarray,
    level: Level = Level.MAIN,
    plot: bool = False,
) -> list[Row]:
    has = np.asarray(truth, bool)
    plot = plot and 0 < has.sum() < len(has)
    curve = thinned(np.stack(roc_curve(has, _worst_if_refused(has, scores))[:2], 1)) if plot else []
    return bootstrap(
        name,
        Measure.AUROC,
        patients,
        lambda i: auroc(has[i], scores[i]),
        level,
        f"{has.sum()} against {(~has).sum()}",
        curve,
    )


def mean_auroc(truths: Sequence[np.ndarray], scores: Sequence[np.ndarray]) -> Statistic:
    def statistic(drawn: np.ndarray) -> float:
        each = np.array(
            [auroc(truth[drawn], score[drawn]) for truth, score in zip(truths, scores, strict=True)]
        )
        return np.nan if np.isnan(each).all() else float(np.nanmean(each))

    return statistic


def mean_row(
    name: str,
    measure: Measure,
    patients: Sequence[str],
    values: Sequence[float] | np.ndarray,
    level: Level = Level.MAIN,
) -> list[Row]:
    array = np.asarray(values, float)
    return bootstrap(name, measure, patients, lambda i: float(array[i].mean()), level)


def spearman_row(
    name: str, patients: Sequence[str], first: np.ndarray, second: np.ndarray, level: Level = Level.MAIN
) -> list[Row]:
    """A NaN in `second` is a refused film, which counts as showing nothing."""
    if len(patients) < 3:
        return []
    filled = np.nan_to_num(second)
    return bootstrap(
        name,
        Measure.SPEARMAN,
        patients,
        lambda i: float(stats.spearmanr(first[i], filled[i]).statistic),
        level,
    )


def bins(truth: np.ndarray, scores: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """For each tenth of the scale: the summed weight of its films, of their scores, and of their truth."""
    scores = np.where(np.isnan(scores), ~truth, scores)
    tenth = (scores * 9.999).astype(int)
    return np.stack([np.bincount(tenth, weight * part, 10) for part in (1, scores, truth)])


def calibration_error(binned: np.ndarray) -> float:
    return float(np.abs(binned[1] - binned[2]).sum() / binned[0].sum())

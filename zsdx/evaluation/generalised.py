"""The generalised protocol: ten labels that a model was trained on, beside four that it was not."""

from collections.abc import Iterator, Mapping

import numpy as np

from zsdx.data.datasets import NAMED
from zsdx.data.targets import WITHHELD
from zsdx.errors import DataError
from zsdx.evaluation.cohort import Cohort
from zsdx.evaluation.measures import auroc_row, bootstrap, mean_auroc, thinned
from zsdx.evaluation.results import Level, Row
from zsdx.evaluation.seen import name_of
from zsdx.evaluation.terms import Measure
from zsdx.model.model import Model

_NEW = np.array([label in WITHHELD for label in NAMED])


def check_withheld(model: Model, words: Mapping[str, str]) -> None:
    if model.vocabulary.sees(NAMED[WITHHELD[0]]):
        raise DataError("The model given to --withheld was not trained with --withhold.")
    if missing := [name for name in WITHHELD if name not in words]:
        raise DataError(f"Give --descriptions, a TOML file with wordings for: {'; '.join(missing)}.")


def wording_of(label: str, words: Mapping[str, str]) -> str:
    return words[label] if label in WITHHELD else name_of(label)


def harmonic_mean(first: float, second: float) -> float:
    return 2 * first * second / (first + second or 1)


def trade_off(truth: np.ndarray, support: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, int]:
    """Per-class accuracy on the seen and on the `new` classes, as a bias towards the new grows.

    Also returns the row at which there is no bias. A refused film, all NaN, is always wrong.
    """
    filled = np.nan_to_num(support, nan=-1e9)
    old_best, new_best = np.where(new, -np.inf, filled), np.where(new, filled, -np.inf)
    lead = old_best.max(1) - new_best.max(1)
    counts = np.bincount(truth, minlength=len(new))
    weight = ~np.isnan(support[:, 0]) / counts[truth]
    order = np.argsort(lead)
    lost, won = (
        np.append(0, np.cumsum((weight * (best.argmax(1) == truth))[order]))
        / max((counts[kind] > 0).sum(), 1)
        for best, kind in ((old_best, ~new), (new_best, new))
    )
    return np.stack([lost[-1] - lost, won], 1), int((lead < 0).sum())


def ausuc(curve: np.ndarray) -> float:
    return float(-np.trapezoid(curve[:, 1], curve[:, 0]))


def rows(films: Cohort, words: Mapping[str, str]) -> Iterator[Row]:
    texts = [wording_of(label, words) for label in NAMED]
    truths = np.array([[label in record.labels for record in films.records] for label in NAMED])
    scores = np.array([films.scores(text) for text in texts])
    old, new = (mean_auroc(list(truths[kind]), list(scores[kind])) for kind in (~_NEW, _NEW))
    yield from bootstrap("Four withheld labels, from descriptions", Measure.MEAN_AUROC, films.patients, new)
    for label, truth, score in zip(NAMED, truths, scores, strict=True):
        if label in WITHHELD:
            yield from auroc_row(label, films.patients, truth, score, Level.DETAIL, plot=True)
    yield from bootstrap("Ten seen labels, by name", Measure.MEAN_AUROC, films.patients, old)
    yield from bootstrap(
        "Seen and withheld", Measure.HARMONIC_MEAN, films.patients, lambda i: harmonic_mean(old(i), new(i))
    )

    single = films.where(lambda record: len(record.labels) == 1 and record.labels <= NAMED.keys())
    truth = np.array([list(NAMED).index(min(record.labels)) for record in single.records], int)
    support = np.log(
        [
            [r.differential[str(n)] if r else np.nan for n in range(len(texts))]
            for r in single.readings(*texts)
        ]
    )

    def accuracies(drawn: np.ndarray) -> np.ndarray:
        curve, unbiased = trade_off(truth[drawn], support[drawn], _NEW)
        return curve[unbiased]

    yield from bootstrap(
        "Films with one label, by the differential among the fourteen",
        Measure.AUSUC,
        single.patients,
        lambda i: ausuc(trade_off(truth[i], support[i], _NEW)[0]),
        curve=thinned(trade_off(truth, support, _NEW)[0]) if len(truth) else (),
    )
    for name, measure, statistic in (
        ("seen", Measure.CLASS_ACCURACY, lambda i: accuracies(i)[0]),
        ("withheld", Measure.CLASS_ACCURACY, lambda i: accuracies(i)[1]),
        ("both", Measure.HARMONIC_MEAN, lambda i: harmonic_mean(*accuracies(i))),
    ):
        yield from bootstrap(name, measure, single.patients, statistic, Level.DETAIL)

"""Fitting the tests for a child's film, a mirrored one and an unusual one."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.random import Generator
from scipy import special
from sklearn.covariance import LedoitWolf
from sklearn.linear_model import LogisticRegression

from zsdx.data.datasets import DataFolder
from zsdx.progress import track
from zsdx.training.training_set import TrainingFilm, TrainingSet
from zsdx.vision.detectors import ADULT, NoticeDetectors, layout, overall, texture
from zsdx.vision.framing import Floats, Pixels
from zsdx.vision.networks import SurveyNet
from zsdx.vision.survey import SurveyFeatures, survey_pictures

_YOUNG = 12
# In films: to fit a classifier, to find what is usual, and the most that are measured.
_ENOUGH, _MANY, _MOST = 30, 1000, 2000
# How sure a test must be, and the percentile of the training films that is still usual.
_SURE_CHILD, _SURE_MIRRORED, _USUAL = 0.8, 0.95, 99.5
_COPIES = 4


def _reframed(random: Generator, film: TrainingFilm) -> Pixels:
    """Cut towards the lungs, as many hospitals' films are, or with margins, as a screenshot is.

    In the training films a child's lungs are small in the picture, which must not give the age away.
    """
    height, width = film.pixels.shape
    if random.random() < 0.3:
        return np.pad(film.pixels, (random.uniform(0, 0.25, (2, 2)) * height).astype(int))
    whole, frame = np.array([0, 0, width, height]), film.frame
    close = np.tile([frame.left, frame.top], 2) + frame.side * np.array([0.04, 0.07, 0.96, 0.93])
    share = np.clip(random.uniform(0.2, 1.2) + random.uniform(-0.3, 0.3, 4), 0, 1)
    left, top, right, bottom = np.clip(whole + (close - whole) * share, 0, [width, height] * 2).astype(int)
    return film.pixels[top : bottom + 1, left : right + 1]


def _classifier(
    measure: Callable[[SurveyFeatures], Floats],
    wanted: list[SurveyFeatures],
    others: list[SurveyFeatures],
    sure: float,
) -> np.ndarray:
    both = np.array([measure(features) for features in wanted + others], float)
    mean, spread = both.mean(0), both.std(0) + 1e-2
    classifier = LogisticRegression(C=0.01, max_iter=500).fit(
        (both - mean) / spread, np.arange(len(both)) < len(wanted)
    )
    weights = classifier.coef_[0] / spread
    return np.append(weights, classifier.intercept_[0] - weights @ mean - special.logit(sure))


def _usual(films: list[SurveyFeatures]) -> np.ndarray:
    """The radius is set on other films than those that gave the shape."""
    first, second = np.array_split(np.array([texture(features) for features in films], float), 2)
    shape = LedoitWolf().fit(first)
    radius = np.percentile(shape.mahalanobis(second), _USUAL) ** 0.5
    return np.vstack([shape.location_, np.linalg.cholesky(shape.precision_).T / radius])


def fit_detectors(data: DataFolder, training_set: TrainingSet, survey: SurveyNet) -> NoticeDetectors:
    known = {name: int(row["Patient Age"]) for name, row in data.people().items()}
    ages = np.array([known.get(film.record.original_name, ADULT) for film in training_set.films])

    def features_of(wanted: np.ndarray, mirror: bool = False) -> list[SurveyFeatures]:
        """Of some films, and of reframed copies. Each film's are adjacent."""
        random, features = np.random.default_rng(0), []
        chosen = random.permutation(np.flatnonzero(wanted))[:_MOST]
        for film in track([training_set.films[index] for index in chosen], "Measuring films"):
            pictures = [film.pixels, *(_reframed(random, film) for _ in range(_COPIES))]
            features += [
                seen.features
                for seen in survey_pictures(survey, [np.fliplr(p) if mirror else p for p in pictures])
            ]
        return features

    young, adult = ages < _YOUNG, ages >= ADULT
    child = mirrored = usual = np.empty(0)
    if min(young.sum(), adult.sum()) >= _ENOUGH:
        child = _classifier(overall, features_of(young), features_of(adult), _SURE_CHILD)
    if (sharp := adult & training_set.full).sum() >= _MANY:
        plain = features_of(sharp)
        mirrored, usual = (
            _classifier(layout, features_of(sharp, mirror=True), plain, _SURE_MIRRORED),
            _usual(plain),
        )
    return NoticeDetectors(
        torch.tensor(child).float(), torch.tensor(mirrored).float(), torch.tensor(usual).float()
    )

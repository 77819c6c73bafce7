"""Fitting the tests for a child's film and for an unusual one."""

import numpy as np
import torch
from scipy import special
from sklearn.covariance import LedoitWolf
from sklearn.linear_model import LogisticRegression

from zsdx.learning.course import Course
from zsdx.learning.datasets import DataFolder
from zsdx.parallel import chunks
from zsdx.progress import track
from zsdx.vision import framing
from zsdx.vision.familiarity import ADULT, Familiarity, looks
from zsdx.vision.networks import SURVEY_SIZE, SurveyNet

_YOUNG, _ENOUGH, _MOST = 12, 30, 1000
_SURE, _USUAL = 0.8, 99.5


def _child(young: np.ndarray, adult: np.ndarray) -> np.ndarray:
    both = np.concatenate([young, adult])
    mean, spread = both.mean(0), both.std(0) + 1e-3
    line = LogisticRegression(C=0.01, max_iter=500).fit(
        (both - mean) / spread, np.arange(len(both)) < len(young)
    )
    weights = line.coef_[0] / spread
    return np.append(weights, line.intercept_[0] - weights @ mean - special.logit(_SURE))


def _usual(middle: np.ndarray) -> np.ndarray:
    """The radius is set on other films than those that gave the shape."""
    shape = LedoitWolf().fit(middle[::2])
    radius = np.percentile(shape.mahalanobis(middle[1::2]), _USUAL) ** 0.5
    return np.vstack([shape.location_, np.linalg.cholesky(shape.precision_).T / radius])


def fit_familiarity(data: DataFolder, course: Course, survey: SurveyNet) -> Familiarity:
    people = data.people()
    ages = np.array(
        [int(people.get(f.record.original_name, {}).get("Patient Age", ADULT)) for f in course.films]
    )

    def measured(wanted: np.ndarray, part: int) -> np.ndarray:
        chosen = np.random.default_rng(0).permutation(np.flatnonzero(wanted))[:_MOST]
        films = track([course.films[index] for index in chosen], "Measuring films")
        squares = (framing.cut(film.pixels, film.frame, SURVEY_SIZE) for film in films)
        return torch.cat([looks(survey, some)[part] for some in chunks(squares, 16)]).numpy()

    young, adult = ages < _YOUNG, ages >= ADULT
    child = (
        _child(measured(young, 0), measured(adult, 0))
        if min(young.sum(), adult.sum()) >= _ENOUGH
        else np.empty(0)
    )
    usual = _usual(measured(adult & course.full, 1)) if (adult & course.full).sum() >= _MOST else np.empty(0)
    return Familiarity(*(torch.tensor(np.ascontiguousarray(part)).float() for part in (child, usual)))

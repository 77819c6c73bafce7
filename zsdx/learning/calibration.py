"""Putting every sign on one scale, from the validation films."""

import numpy as np
import torch
from scipy import special
from sklearn.linear_model import LogisticRegression

from zsdx.errors import DataError, FilmError
from zsdx.films import read_film
from zsdx.learning import targets
from zsdx.learning.datasets import DataFolder, Record
from zsdx.progress import track
from zsdx.scoring.batch import Scorer
from zsdx.scoring.evidence import Calibration, sign_odds
from zsdx.scoring.grids import Grids
from zsdx.signs import ABNORMAL, INDEX
from zsdx.vision.encoder import ImageEncoder, SeenFilm

_NORMAL_FILMS, _ABNORMAL_FILMS = 100, 150
_ENOUGH = 8
# In log-odds. Stretching a flatter sign than this would turn its noise into findings.
_LEAST_SPREAD = 2.5


def population(having: np.ndarray, normal: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Weights that make equal parts of the films with a sign, the normal ones, and the rest.

    Every sign is calibrated to this one mix, so that common signs do not swamp rare ones.
    """
    group = np.where(having, 0, np.where(normal, 1, 2))
    shares = weight / np.maximum(np.bincount(group, weight)[group], 1e-9)
    return shares / shares.sum()


def _from_labels(evidence: np.ndarray, having: np.ndarray, weight: np.ndarray) -> tuple[float, float]:
    line = LogisticRegression().fit(evidence[:, None], having, weight * len(evidence))
    return max(float(line.coef_[0, 0]), 0.05), float(line.intercept_[0])


def _from_ranks(evidence: np.ndarray) -> tuple[float, float]:
    """With no labels to go by: the median film scores 0.04, and at most 1 film in 25 scores over 0.5."""
    middle, high = np.percentile(evidence, [50, 96])
    scale = float(-special.logit(0.04) / max(high - middle, _LEAST_SPREAD))
    return scale, float(-scale * (middle + max(high - middle, _LEAST_SPREAD)))


def _is_normal(record: Record) -> bool:
    return record.rsna_class in ("", targets.RSNA_NORMAL) and (record.expert_labels or record.labels) == {
        targets.NORMAL
    }


def calibrate(data: DataFolder, image: ImageEncoder, anchors: torch.Tensor) -> Scorer:
    """The line for each sign, and the reference films that a score is set beside."""
    seen: dict[Record, SeenFilm] = {}
    for record in track(data.to_fit("val"), "Calibrating"):
        try:
            seen[record] = image.see(read_film(record.path), any_view=True)
        except FilmError as error:
            raise DataError(str(error)) from None
    as_they_are = Calibration(torch.ones(1), torch.zeros(1))
    evidence = sign_odds(Grids.of(list(seen.values()), anchors), as_they_are).numpy()
    having, weight = targets.firm_targets(list(seen))
    lines = [
        _from_labels(found, has, population(has, ~having[:, INDEX[ABNORMAL]], counts))
        if min(counts[has].sum(), counts[~has].sum()) >= _ENOUGH
        else _from_ranks(found)
        for found, has, counts in zip(evidence.T, having.T, weight.T, strict=True)
    ]
    # Films that radiologists called normal come first.
    normal = sorted(
        filter(_is_normal, seen), key=lambda record: not (record.expert_labels or record.rsna_class)
    )
    if not normal:
        raise DataError(f'The split val needs some films labelled "{targets.NORMAL}".')
    abnormal = [record for record, has in zip(seen, having, strict=True) if has[INDEX[ABNORMAL]]]
    kept = normal[:_NORMAL_FILMS] + abnormal[:: max(1, len(abnormal) // _ABNORMAL_FILMS)][:_ABNORMAL_FILMS]
    references = Grids.of([seen[record] for record in kept], anchors)
    return Scorer(
        anchors, Calibration(*torch.tensor(lines).T), references, torch.tensor([*map(_is_normal, kept)])
    )

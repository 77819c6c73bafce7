"""Putting every sign on one scale, from the validation films."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from scipy import special
from sklearn.linear_model import LogisticRegression

from zsdx.data import targets
from zsdx.data.datasets import DataFolder, Record
from zsdx.data.seen import seen_films
from zsdx.data.sign_table import SignTable
from zsdx.errors import DataError
from zsdx.scoring.evidence import Calibration, sign_logits
from zsdx.scoring.maps import FilmMaps
from zsdx.scoring.scorer import Scorer
from zsdx.signs import ABNORMAL
from zsdx.vision.encoder import ImageEncoder, SeenFilm

_NORMAL_FILMS, _ABNORMAL_FILMS = 100, 150
_ENOUGH = 8
# More evidence never counts against a sign, however badly it was learned.
_LEAST_SCALE = 0.05
# In log-odds. Stretching a flatter sign than this would turn its noise into findings.
_LEAST_SPREAD = 2.5


def platt_scaling(evidence: np.ndarray, having: np.ndarray, weight: np.ndarray) -> tuple[float, float]:
    """The scale and offset that turn evidence into log-odds."""
    line = LogisticRegression().fit(evidence[:, None], having, weight * len(evidence))
    slope = float(line.coef_[0, 0])
    scale = max(slope, _LEAST_SCALE)
    # A raised slope turns about the mean film, whose odds stay as they were fitted.
    return scale, float(line.intercept_[0] + (slope - scale) * np.average(evidence, weights=weight))


def _from_ranks(evidence: np.ndarray) -> tuple[float, float]:
    """With no labels to go by: the median film scores 0.04, and at most 1 film in 25 scores over 0.5."""
    middle, high = np.percentile(evidence, [50, 96])
    scale = float(-special.logit(0.04) / max(high - middle, _LEAST_SPREAD))
    return scale, float(-scale * (middle + max(high - middle, _LEAST_SPREAD)))


def _is_normal(record: Record) -> bool:
    return record.rsna_class in ("", targets.RSNA_NORMAL) and (record.expert_labels or record.labels) == {
        targets.NORMAL
    }


def references(normal: Sequence[SeenFilm], abnormal: Sequence[SeenFilm]) -> dict[str, Any]:
    """A `Scorer`'s reference films."""
    normal = normal[:_NORMAL_FILMS]
    kept = [*normal, *abnormal[:: max(1, len(abnormal) // _ABNORMAL_FILMS)][:_ABNORMAL_FILMS]]
    return {"references": FilmMaps.of(kept), "normal": torch.arange(len(kept)) < len(normal)}


def calibrate(table: SignTable, data: DataFolder, image: ImageEncoder) -> Scorer:
    """The scale and offset of each sign, and the reference films that a score is set beside."""
    seen = seen_films(image, data.to_fit("val"), any_view=True)
    as_they_are = Calibration(torch.ones(1), torch.zeros(1))
    evidence = sign_logits(FilmMaps.of(list(seen.values())), as_they_are, table.vocabulary).numpy()
    having, weight = targets.firm_targets(table, list(seen))
    any_abnormality = having[:, table.vocabulary.index(ABNORMAL)]
    lines = [
        platt_scaling(found, has, targets.population(has, ~any_abnormality, counts))
        if min(counts[has].sum(), counts[~has].sum()) >= _ENOUGH
        else _from_ranks(found)
        for found, has, counts in zip(evidence.T, having.T, weight.T, strict=True)
    ]
    # Films that radiologists called normal come first.
    normal = sorted(filter(_is_normal, seen), key=lambda r: not (r.expert_labels or r.rsna_class))
    if not normal:
        raise DataError(f'The split val needs some films labelled "{targets.NORMAL}".')
    abnormal = [seen[r] for r, has in zip(seen, any_abnormality, strict=True) if has and not _is_normal(r)]
    kept = references([seen[record] for record in normal], abnormal)
    return Scorer(table.vocabulary, image.sign_model.anchors, Calibration(*torch.tensor(lines).T), **kept)

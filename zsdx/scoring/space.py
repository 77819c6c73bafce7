"""Diseases beside each other, and beside films, in the space that they share."""

from collections.abc import Sequence

import numpy as np
import torch

from zsdx.language.clause import Disease
from zsdx.scoring.batch import Batch
from zsdx.scoring.scorer import Scorer

_ALIKE = 0.97


def _likeness(scorer: Scorer, diseases: Sequence[Disease]) -> np.ndarray:
    """How closely each pair's scores rise and fall together over the reference films."""
    scores = torch.stack([scorer.on_references(disease).score for disease in diseases])
    return torch.corrcoef(scores).reshape(len(scores), -1).nan_to_num().double().numpy()


def lookalikes(scorer: Scorer, disease: Disease, others: Sequence[Disease]) -> list[str]:
    together = _likeness(scorer, [disease, *others])[0, 1:]
    return [other.name for other, value in zip(others, together, strict=True) if value > _ALIKE]


def flatten(batch: Batch, diseases: Sequence[Disease]) -> tuple[np.ndarray, np.ndarray]:
    """Points on a plane: diseases as far apart as they are unlike, and films among those that fit them."""
    from sklearn.manifold import smacof

    apart = np.sqrt(np.clip(1 - _likeness(batch.scorer, diseases), 0, 2)) * (1 - np.eye(len(diseases)))
    points = (
        smacof((apart + apart.T) / 2, n_init=8, random_state=0)[0] if apart.any() else apart[:, :1] * (0, 0)
    )
    readings = batch.read(diseases)
    # Squared, or every film would be drawn to the middle by the many diseases that hardly fit.
    pull = np.array([[r.differential[disease.name] for disease in diseases] for r in readings]) ** 2 + 1e-30
    return points, pull @ points / pull.sum(axis=1, keepdims=True)

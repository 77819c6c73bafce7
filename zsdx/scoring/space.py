"""How alike diseases are to the model."""

from collections.abc import Sequence

import numpy as np
import torch

from zsdx.language.clause import Disease
from zsdx.scoring.scorer import Scorer

_ALIKE = 0.97


def correlations(scorer: Scorer, diseases: Sequence[Disease]) -> np.ndarray:
    """How closely each pair's scores rise and fall together over the reference films."""
    scores = torch.stack([scorer.on_references(disease).score for disease in diseases])
    return torch.corrcoef(scores).reshape(len(scores), -1).nan_to_num().double().numpy()


def lookalikes(scorer: Scorer, disease: Disease, others: Sequence[Disease]) -> list[str]:
    together = correlations(scorer, [disease, *others])[0, 1:]
    return [other.name for other, value in zip(others, together, strict=True) if value > _ALIKE]

"""From a map over the patches to one number for the film. Training and scoring share this."""

import numpy as np
import torch
from torch import Tensor

from zsdx.signs import Vocabulary
from zsdx.vision.anatomy import Anatomy
from zsdx.vision.framing import Floats


def in_wall(vocabulary: Vocabulary) -> Tensor:
    """1 for each sign that is looked for beyond the lungs and the mediastinum, and 0 for the rest."""
    return torch.tensor([float(sign.lies == "chest wall") for sign in vocabulary])


def search_areas(anatomy: Anatomy, vocabulary: Vocabulary) -> Floats:
    """For each sign, where it is looked for. Lettering and shoulders are no evidence."""
    return np.maximum(anatomy.chest, in_wall(vocabulary).numpy()[:, None, None])


def pool(logits: Tensor, area: Tensor) -> Tensor:
    """The log of the mean odds over the last two axes, each patch counted by its `area`.

    One hot patch is enough, as a nodule needs, and more of them count for more.
    """
    weighted = logits + torch.log(area + 1e-6)
    return weighted.flatten(-2).logsumexp(-1) - float(np.log(logits.shape[-1] * logits.shape[-2]))

"""From a map over the patches to one number for the film. Training and scoring share this."""

import numpy as np
import torch
from torch import Tensor

from zsdx.signs import SIGNS
from zsdx.vision.anatomy import Anatomy
from zsdx.vision.framing import Floats

IN_WALL = torch.tensor([float(sign.lies == "chest wall") for sign in SIGNS])


def search_areas(anatomy: Anatomy) -> Floats:
    """For each sign, where it is looked for. Lettering and shoulders are no evidence."""
    return np.maximum(anatomy.chest, IN_WALL.numpy()[:, None, None])


def pool(logits: Tensor, area: Tensor) -> Tensor:
    """The log of the mean odds over the last two axes, each patch counted by its `area`.

    One hot patch is enough, as a nodule needs, and more of them count for more.
    """
    weighted = logits + torch.log(area + 1e-6)
    return weighted.flatten(-2).logsumexp(-1) - float(np.log(logits.shape[-1] * logits.shape[-2]))

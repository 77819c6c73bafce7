"""Marking a patch network on the validation films, while training is under way."""

import numpy as np
import torch
from sklearn.metrics import roc_auc_score
from torch import Tensor

from zsdx.data import targets
from zsdx.signs import SIGNS
from zsdx.training.patches import sign_maps
from zsdx.training.training_set import TrainingFilm
from zsdx.vision import framing
from zsdx.vision.anatomy import locate
from zsdx.vision.attention import pool, search_areas
from zsdx.vision.networks import STRIDE, PatchNet


class Validation:
    def __init__(self, films: list[TrainingFilm], size: int, anchors: Tensor) -> None:
        self._anchors = anchors
        self._squares = [framing.cut(film.pixels, film.frame, size) for film in films]
        outlines = (framing.outlines_in(f.lungs.astype("f4"), f.surveyed, f.frame) for f in films)
        self.areas = torch.from_numpy(np.stack([search_areas(locate(o, size // STRIDE)) for o in outlines]))
        self._having, self._weight = targets.firm_targets([film.record for film in films])

    @torch.inference_mode()
    def maps(self, net: PatchNet) -> Tensor:
        device = next(net.parameters()).device
        pictures = torch.from_numpy(np.stack([net.greys(square) for square in self._squares]))
        anchors = self._anchors.to(device)
        return torch.cat([sign_maps(net, some.to(device), anchors).cpu() for some in pictures.split(16)])

    def mean_auroc(self, maps: Tensor) -> float:
        """The mean AUROC of the signs that some films have and some lack, or 0.5 if there is none."""
        found = pool(maps, self.areas).numpy()
        marks = [
            roc_auc_score(has, scores, sample_weight=counts)
            for sign, has, scores, counts in zip(SIGNS, self._having.T, found.T, self._weight.T, strict=True)
            if sign.checked and counts[has].sum() and counts[~has].sum()
        ]
        return float(np.mean(marks or [0.5]))

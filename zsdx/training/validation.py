"""Measuring a patch network on the validation films, while training is under way."""

import numpy as np
import torch
from sklearn.metrics import roc_auc_score
from torch import Tensor

from zsdx.data import targets
from zsdx.data.sign_table import SignTable
from zsdx.training.patches import sign_maps
from zsdx.training.training_set import TrainingFilm
from zsdx.vision import framing
from zsdx.vision.anatomy import locate
from zsdx.vision.attention import pool, search_areas
from zsdx.vision.networks import STRIDE, PatchNet


class Validation:
    def __init__(self, table: SignTable, films: list[TrainingFilm], size: int, anchors: Tensor) -> None:
        self._anchors, self._vocabulary = anchors, table.vocabulary
        self._squares = [framing.cut(film.pixels, film.frame, size) for film in films]
        outlines = (framing.outlines_in(f.lungs.astype("f4"), f.surveyed, f.frame) for f in films)
        areas = [search_areas(locate(lungs, size // STRIDE), table.vocabulary) for lungs in outlines]
        self._areas = torch.from_numpy(np.stack(areas))
        self._having, self._weight = targets.firm_targets(table, [film.record for film in films])

    @torch.inference_mode()
    def _maps(self, net: PatchNet) -> Tensor:
        device = next(net.parameters()).device
        pictures = torch.from_numpy(np.stack([net.normalise(square) for square in self._squares]))
        anchors = self._anchors.to(device)
        return torch.cat([sign_maps(net, some.to(device), anchors).cpu() for some in pictures.split(16)])

    def mean_auroc(self, net: PatchNet) -> float:
        """The mean AUROC of the signs that some films have and some lack, or 0.5 if there is none."""
        found = pool(self._maps(net), self._areas).numpy()
        aurocs = [
            roc_auc_score(has, scores, sample_weight=counts)
            for sign, has, scores, counts in zip(
                self._vocabulary, self._having.T, found.T, self._weight.T, strict=True
            )
            if sign.checked and counts[has].sum() and counts[~has].sum()
        ]
        return float(np.mean(aurocs or [0.5]))

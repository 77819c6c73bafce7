"""Models that differ from the shipped one, and what tests ask of them."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import torch

import zsdx
from zsdx.scoring.evidence import Calibration
from zsdx.signs import Sign, Vocabulary


def scores(model, films, disease):
    return np.array([reading.scores[disease.name] for reading in model.read(films, [disease])])


def with_signs(model, names, folder):
    """The model, saved and loaded again, with these signs in this order.

    One that it lacks is a checked sign whose map is that of a mass.
    """
    scorer, known = model.scorer, model.vocabulary
    order = [known.index(name if name in known else "mass") for name in names]
    anchors, net = scorer.anchors[order], deepcopy(model.image.sign_model.nets[0]).cpu()
    unused = torch.linalg.svd(scorer.anchors).Vh[len(known) :]
    for index, name in enumerate(names):
        if name not in known:
            change = torch.outer(unused[index], anchors[index] - unused[index])
            net.project.weight += change @ net.project.weight
            net.project.bias += change @ net.project.bias
            anchors[index] = unused[index]
    changed = replace(
        scorer,
        vocabulary=Vocabulary(tuple(known[n] if n in known else Sign(n, checked=True) for n in names)),
        anchors=anchors,
        calibration=Calibration(scorer.calibration.scale[order], scorer.calibration.offset[order]),
        references=replace(scorer.references, signs=scorer.references.signs[:, order]),
    )
    image = replace(model.image, sign_model=replace(model.image.sign_model, nets=[net]))
    replace(model, image=image, scorer=changed).save(folder)
    return zsdx.load(folder)

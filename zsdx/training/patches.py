"""Training the patch network to put each patch near the signs that it shows."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.random import Generator
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional as F

from zsdx.config import PatchNetConfig
from zsdx.data import augment, targets
from zsdx.data.sign_table import SignTable
from zsdx.training.loop import fit
from zsdx.training.run import Run
from zsdx.training.training_set import Sample, TrainingSet
from zsdx.vision.attention import pool
from zsdx.vision.backbones import pretrained
from zsdx.vision.framing import Floats, standardise
from zsdx.vision.networks import PatchNet

# Until each share of the steps, the share of the full size: large signs are cheap to learn small.
_GROWTH = ((0.3, 0.5), (0.65, 0.7), (1.0, 1.0))
_UNLIKELY = -3.5  # in log-odds


@dataclass
class _Targets:
    """One picture, with targets and their weights for the film and for each patch."""

    picture: Floats
    area: Floats
    target: Floats
    weight: Floats
    patch_target: Floats
    patch_weight: Floats


def _coarse(fine: np.ndarray, grid: int) -> Floats:
    return np.asarray(Image.fromarray(fine.astype(np.float32)).resize((grid, grid), Image.Resampling.BOX))


def _place(wanted: _Targets, sign: int, where: Floats, inside: float, outside: float) -> None:
    """Teach where a sign lies. A small lesion weighs about as much as a large one."""
    where = np.clip(where / max(float(where.max()), 0.3), 0, 1)
    wanted.patch_target[sign] = where * max(float(wanted.target[sign]), 0.5)
    wanted.patch_weight[sign] = (
        inside * where / max(float(where.sum()), 2) + 4 * outside * (1 - where) / where.size
    )


def _targets(random: Generator, table: SignTable, training_set: TrainingSet, sample: Sample) -> _Targets:
    vocabulary, film, grid = table.vocabulary, training_set.films[sample.index], len(sample.anatomy.lung)
    target, weight = training_set.target[sample.index].copy(), training_set.weight[sample.index].copy()
    blank = np.zeros((len(vocabulary), grid, grid), np.float32)
    absent: np.ndarray = blank + ((target < 0.02) * weight / grid**2)[:, None, None]
    picture = standardise(augment.degrade(random, augment.random_contrast(random, sample.square)))
    wanted = _Targets(picture, sample.area, target, weight, blank, absent)
    from_outlines = [index for index, row in enumerate(table.mapped) if row.inflation]
    for sign in from_outlines:
        wanted.patch_target[sign], wanted.patch_weight[sign] = sample.anatomy.lung * target[sign], 1 / grid**2
    if canvas := sample.canvas:
        unsure = [vocabulary.index(name) for name in canvas.unsure if name in vocabulary] + from_outlines
        weight[unsure] = wanted.patch_weight[unsure] = 0
        for name, where in canvas.shown.items():
            if name in vocabulary:
                sign = vocabulary.index(name)
                target[sign], weight[sign] = 1, 1
                _place(wanted, sign, _coarse(where, grid), 0.7 / len(canvas.shown) ** 0.5, 0.5)
        # Real films decide what counts; painted ones mostly teach where.
        wanted.weight = (weight * 0.4).astype(np.float32)
        return wanted
    for label, boxes in sorted(film.boxes.items()):
        where = _coarse(augment.warp(boxes, sample.how, 4 * grid, film.surveyed) / 255, grid)
        if (name := targets.boxed_sign(table, label)) in vocabulary:
            target[vocabulary.index(name)] = 1
            # RSNA boxed every opacity. NIH's boxes leave some out.
            _place(wanted, vocabulary.index(name), where, 1.5, 1 if label == targets.RSNA_OPACITY else 0.4)
        for sign, row in enumerate(table.mapped):
            if row.in_rsna_boxes and label == targets.RSNA_OPACITY:
                _place(wanted, sign, where, 0.3, 0.2)
    return wanted


class _WithCalibration(nn.Module):
    """The patch network, with a scale and offset per sign that calibration later replaces."""

    def __init__(self, net: PatchNet, anchors: Tensor) -> None:
        super().__init__()
        self.net = net
        self.anchors = nn.Buffer(anchors)
        self.scale = nn.Parameter(torch.ones(len(anchors)))
        self.offset = nn.Parameter(torch.ones(len(anchors)))


def is_hidden_matrix(name: str, weights: Tensor) -> bool:
    """Whether it is a hidden layer that mixes channels, which is what Muon is for."""
    is_embedding = name.endswith(("project.weight", "pos_embed")) or ".embeddings." in name
    return weights.ndim > 1 and weights.shape[1] >= 32 and not is_embedding


def new_patch_net(net_config: PatchNetConfig, anchors: Tensor, seed: int) -> PatchNet:
    """A pretrained backbone, with every sign unlikely everywhere."""
    torch.manual_seed(seed)
    backbone = pretrained(net_config.backbone, drop_path=0.15)
    recorded = replace(net_config, revision=backbone.revision, architecture=backbone.architecture)
    net = PatchNet(recorded, backbone, anchors.shape[1])
    net.project.bias.data.copy_(_UNLIKELY * anchors.sum(0))
    return net


@torch.no_grad()
def to_fine_tune(trained: PatchNet, new_anchors: Tensor) -> PatchNet:
    """A trainable copy, with the signs that are new to it unlikely everywhere."""
    net = deepcopy(trained)
    new, weight, bias = new_anchors.to(net.project.bias.device), net.project.weight, net.project.bias
    weight.sub_(new.T @ (new @ weight))
    bias.add_(new.T @ (_UNLIKELY - new @ bias))
    return net.requires_grad_()


def sign_maps(net: Callable[[Tensor], Tensor], pictures: Tensor, anchors: Tensor) -> Tensor:
    """Log-odds, of shape (films, signs, rows, columns)."""
    patches = net(pictures[:, None])
    with torch.autocast(patches.device.type, enabled=False):
        return (patches @ anchors.T).permute(0, 3, 1, 2)


def train_patches(
    run: Run,
    stage: str,
    table: SignTable,
    training_set: TrainingSet,
    anchors: Tensor,
    net: PatchNet,
    size: int,
    steps: int,
    batch: int,
) -> None:
    """Train `net` so that a patch's dot product with a sign's anchor is the log-odds of that sign."""
    student = _WithCalibration(net, anchors).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    forward = torch.compile(net, dynamic=False) if run.compile else net

    def draw(random: Generator, done: float) -> list[Tensor]:
        phase = next(index for index, (until, _) in enumerate(_GROWTH) if done < until)
        side = max(64, round(size * _GROWTH[phase][1] / 32) * 32)
        # The small films hold no fine detail, so they fade out as the size grows.
        samples = training_set.draw(random, batch, side, (0.8, 0.3, 0.08)[phase])
        parts = zip(
            *(vars(_targets(random, table, training_set, each)).values() for each in samples), strict=True
        )
        return [torch.from_numpy(np.stack(part)).float() for part in parts]

    def loss(drawn: list[Tensor]) -> Tensor:
        pictures, area, target, weight, patch_target, patch_weight = (
            part.to(run.device, non_blocking=True) for part in drawn
        )
        logits = sign_maps(forward, pictures, student.anchors)
        whole = F.binary_cross_entropy_with_logits(
            pool(logits, area) * student.scale + student.offset, target, weight, reduction="sum"
        )
        local = F.binary_cross_entropy_with_logits(logits, patch_target, patch_weight, reduction="sum")
        return (whole + local) / batch / 4

    # A transformer forgets its pretraining at a convolutional network's rate.
    slow = 5e-5 if net.patch_size else 1.5e-4
    fit(
        run,
        stage,
        student,
        draw,
        loss,
        steps,
        lambda name: slow if "backbone" in name else 1e-3,
        is_hidden_matrix,
    )

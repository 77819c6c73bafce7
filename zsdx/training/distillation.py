"""Teaching one small network to draw the maps of several large ones, however a film was saved.

The teachers see a clean picture. The student sees two augmented copies of it, and must give both the
teachers' maps. No label is used, so the pictures may also be spliced and overlaid.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from scipy import special
from timm.layers import DropPath
from torch import Tensor
from torch.nn import functional as F

from zsdx.data import augment
from zsdx.training.loop import fit
from zsdx.training.patches import is_hidden_matrix, sign_maps
from zsdx.training.run import Run
from zsdx.training.training_set import TrainingSet
from zsdx.vision.attention import pool
from zsdx.vision.framing import Floats, standardise
from zsdx.vision.networks import PatchNet

_SMALL_FILMS = 0.12
# How much more it matters that the two copies agree with each other.
_CONSISTENCY = 3
_SPLICED, _OVERLAID = 0.3, 0.15


class _Batch(NamedTuple):
    pictures: Tensor
    """(films, copies, rows, columns). The first copy is the clean one."""
    area: Tensor


def _views(random: Generator, square: np.ndarray) -> Floats:
    # A film is framed a pixel or two apart each time that it is saved anew.
    moved = np.roll(square, random.integers(-2, 3, 2), (0, 1))
    augmented = augment.recompress(random, augment.random_contrast(random, moved))
    augmented = augment.degrade(random, augmented) if random.random() < 0.6 else augmented
    return np.stack(
        [standardise(copy) for copy in (square, augment.random_contrast(random, square), augmented)]
    )


def _mixed(random: Generator, size: int) -> Floats:
    """For each column, how much of it comes from another film."""
    roll, across = random.random(), np.linspace(-1, 1, size, dtype=np.float32)
    if roll < _SPLICED:  # one patient's right lung beside another's left
        return special.expit((across - random.uniform(-0.06, 0.06)) * float(random.choice([-20, 20])))
    return np.full(size, random.uniform(0, 0.5) * (roll < _SPLICED + _OVERLAID), np.float32)


def map_distance(maps: Tensor, wanted: Tensor, area: Tensor, weight: Tensor) -> Tensor:
    """How far two sets of maps differ: everywhere, at their hottest patches, and pooled."""
    hottest = (torch.maximum(maps, wanted).detach() + torch.log(area + 1e-6)).flatten(2).softmax(2)
    counts = hottest + area.flatten(2) / area[0, 0].numel()
    patches = (F.huber_loss(maps, wanted, reduction="none").flatten(2) * counts).sum(2)
    pooled = F.huber_loss(pool(maps, area), pool(wanted, area), reduction="none")
    return (weight * (patches + 2 * pooled)).mean()


def distil(
    run: Run,
    stage: str,
    training_set: TrainingSet,
    anchors: Tensor,
    net: PatchNet,
    teachers: Sequence[PatchNet],
    sizes: tuple[int, int],
    steps: int,
    batch: int,
) -> None:
    """`sizes` are those at which `net` and its teachers see a film."""
    anchors, (own_size, size) = anchors.to(run.device), sizes
    for layer in net.modules():
        if isinstance(layer, DropPath):  # there is no label to overfit
            layer.drop_prob = 0

    def draw(random: Generator, _: float) -> _Batch:
        samples = training_set.draw(random, batch, size, _SMALL_FILMS)
        order = random.permutation(batch)
        pictures = np.stack([_views(random, each.square) for each in samples])
        area = np.stack([each.area for each in samples])
        other = np.stack([_mixed(random, size) for _ in samples])[:, None, None]
        pictures += other * (pictures[order] - pictures)
        return _Batch(torch.from_numpy(pictures), torch.from_numpy(area))

    def loss(drawn: _Batch) -> Tensor:
        pictures, area = (part.to(run.device, non_blocking=True) for part in drawn)
        with torch.no_grad():
            wanted = torch.stack([sign_maps(each, pictures[:, 0], anchors) for each in teachers]).mean(0)
            # A sign that is plainly absent need not be absent to the same degree.
            weight = 0.25 + torch.sigmoid(pool(wanted, area) + 2)
        copies = F.interpolate(pictures[:, 1:], own_size, mode="bicubic", antialias=True)
        maps = sign_maps(net, copies.transpose(0, 1).flatten(0, 1), anchors)
        mild, augmented = F.interpolate(maps, wanted.shape[-1], mode="bilinear").chunk(2)
        taught = map_distance(mild, wanted, area, weight) + map_distance(augmented, wanted, area, weight)
        return taught + _CONSISTENCY * map_distance(mild, augmented, area, weight)

    fit(
        run,
        stage,
        net,
        draw,
        loss,
        steps,
        lambda name: 3e-4 if "backbone" in name else 6e-4,
        is_hidden_matrix,
    )

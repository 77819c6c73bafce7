"""The two image networks: heads on a backbone."""

from collections.abc import Sequence

import numpy as np
import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zsdx.config import PatchNetConfig
from zsdx.vision.backbones import Backbone
from zsdx.vision.framing import NORMALISATIONS, Floats

SURVEY_SIZE = 128
VIEWS = ("frontal", "lateral", "other")
STRIDE = 16
_WIDTH = 128
# A transformer's patches are made to span this many pixels, since they hold nothing finer.
_TOKEN_PIXELS = 12


def as_batch(net: nn.Module, pictures: Sequence[Floats]) -> Tensor:
    return torch.from_numpy(np.stack(pictures))[:, None].to(next(net.parameters()).device)


def _entry(channels: int, width: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(timm.layers.LayerNorm2d(channels), nn.Conv2d(channels, width, stride, stride))


def _up(coarse: Tensor, fine: Tensor) -> Tensor:
    return F.interpolate(coarse, fine.shape[-2:], mode="bilinear") + fine


class SurveyNet(nn.Module):
    """A first, small look at the whole picture: what is it, which way up, where are the lungs?"""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.backbone, self.revision, channels = backbone.net, backbone.revision, backbone.channels
        self.entries = nn.ModuleList(_entry(count, 64) for count in channels)
        self.lungs = nn.Sequential(
            nn.Conv2d(64, 64, 3, padding=1),
            nn.GELU(),
            nn.Conv2d(64, 2 * 16, 3, padding=1),
            nn.PixelShuffle(4),
        )
        self.answers = nn.Sequential(nn.LayerNorm(channels[-1]), nn.Linear(channels[-1], len(VIEWS) + 4 + 2))

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        return self.forward_head(self.backbone(pictures))

    def forward_head(self, features: Sequence[Tensor]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Logits of: the right and left lung, the view, quarter turns, and being a negative."""
        fine, middle, coarse = (entry(f) for entry, f in zip(self.entries, features, strict=True))
        answers = self.answers(features[-1].mean(dim=(2, 3))).float()
        view, turns, negative = answers.split([len(VIEWS), 4, 2], dim=1)
        return self.lungs(_up(_up(coarse, middle), fine)).float(), view, turns, negative


class PatchNet(nn.Module):
    """Projects each 16-pixel patch of a framed film into the text encoder's space."""

    def __init__(self, config: PatchNetConfig, backbone: Backbone, dimensions: int) -> None:
        super().__init__()
        self.config, self.normalise = config, NORMALISATIONS[config.normalisation]
        self.backbone, self.patch_size = backbone.net, backbone.patch_size
        fine, middle, coarse = backbone.channels
        self.entries = nn.ModuleList(
            [
                _entry(fine, _WIDTH, 1 if self.patch_size else 2),
                _entry(middle, _WIDTH),
                _entry(coarse, _WIDTH),
            ]
        )
        self.mix = nn.Sequential(nn.GELU(), nn.Conv2d(_WIDTH, _WIDTH, 3, padding=1), nn.GELU())
        self.project = nn.Linear(_WIDTH, dimensions)

    def forward_features(self, pictures: Tensor) -> tuple[Tensor, list[Tensor]]:
        """What `project` takes, of shape (films, rows, columns, width), and the backbone's own features."""
        size = pictures.shape[-1]
        if self.config.blur:
            padded = F.pad(pictures, (1, 1, 1, 1), "replicate")
            rows = padded[..., :-2, :] + 2 * padded[..., 1:-1, :] + padded[..., 2:, :]
            pictures = (rows[..., :-2] + 2 * rows[..., 1:-1] + rows[..., 2:]) / 16
        if self.patch_size:
            side = round(size / _TOKEN_PIXELS) * self.patch_size
            pictures = F.interpolate(pictures, side, mode="bicubic")
        features = self.backbone(pictures)
        fine, middle, coarse = (entry(f) for entry, f in zip(self.entries, features, strict=True))
        if self.patch_size:
            merged = F.interpolate(fine + middle + coarse, size // STRIDE, mode="bilinear")
        else:
            merged = _up(coarse, middle + fine)
        return self.mix(merged).permute(0, 2, 3, 1), features

    def forward(self, pictures: Tensor) -> Tensor:
        """Embeddings of shape (films, rows, columns, dimensions)."""
        hidden, _ = self.forward_features(pictures)
        with torch.autocast(pictures.device.type, enabled=False):
            return self.project(hidden.float())

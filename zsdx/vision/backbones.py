"""Backbones from timm or transformers, behind one interface: grey pictures in, three feature maps out."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import timm
import torch
from huggingface_hub import hf_hub_download
from torch import Tensor, nn

from zsdx.errors import DataError

# A vision transformer is tapped at these depths, and any other network at its last three stages.
_BLOCKS, _STAGES = (-7, -4, -1), (-3, -2, -1)


@dataclass(frozen=True)
class Backbone:
    net: nn.Module
    """Takes (films, 1, rows, columns), and gives three feature maps, the shallowest first."""
    channels: list[int]
    patch_size: int | None
    """A vision transformer's, which all three maps share. Other networks' have strides 8, 16 and 32."""
    architecture: dict[str, Any] | None = None
    """transformers' configuration, from which the network can be built again offline."""
    revision: str = ""
    """The hub's commit that its weights came from."""


class _FromTransformers(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, pictures: Tensor) -> list[Tensor]:
        return list(self.model(pictures.expand(-1, self.model.config.num_channels, -1, -1)).feature_maps)


def _is_vision_transformer(config: Any) -> bool:
    return hasattr(config, "patch_size") and not hasattr(config, "depths")


def _wrapped(model: Any) -> Backbone:
    patch_size = model.config.patch_size if _is_vision_transformer(model.config) else None
    return Backbone(_FromTransformers(model), model.channels, patch_size, model.config.to_diff_dict())


def _from_timm(name: str, drop_path: float, **weights: Any) -> Backbone:
    transformer = timm.models.is_model_in_modules(name, ["vision_transformer"])
    taps = {"out_indices": _BLOCKS, "dynamic_img_size": True} if transformer else {"out_indices": _STAGES}
    net: Any = timm.create_model(
        name, in_chans=1, features_only=True, drop_path_rate=drop_path, **taps | weights
    )
    return Backbone(net, net.feature_info.channels(), net.feature_info.reduction(0) if transformer else None)


def untrained(name: str, architecture: dict[str, Any] | None = None) -> Backbone:
    """To be filled with stored weights. Nothing is downloaded."""
    if architecture is None:
        return _from_timm(name, 0)
    from transformers import AutoBackbone, AutoConfig

    return _wrapped(AutoBackbone.from_config(AutoConfig.for_model(**architecture)))


def _commit(downloaded: str) -> str:
    """The hub's cache names a file's folder by its commit."""
    return Path(downloaded).parent.name


def _pretrained_timm(name: str, revision: str | None, drop_path: float) -> Backbone:
    source = timm.get_pretrained_cfg(name)
    if source is None or not source.hf_hub_id:
        raise ValueError("timm has no pretrained model of that name, and there is no such folder")
    file = hf_hub_download(source.hf_hub_id, source.hf_hub_filename or "model.safetensors", revision=revision)
    overlay = {"file": file, "custom_load": False}
    backbone = _from_timm(name, drop_path, pretrained=True, pretrained_cfg_overlay=overlay)
    return replace(backbone, revision=_commit(file))


def _pretrained_transformers(name: str, commit: str | None) -> Backbone:
    from transformers import MODEL_FOR_BACKBONE_MAPPING, AutoConfig

    config = AutoConfig.from_pretrained(name, revision=commit, trust_remote_code=False)
    if type(config) not in MODEL_FOR_BACKBONE_MAPPING:
        raise ValueError(f"transformers gives no feature maps of a {config.model_type} model")
    config.num_labels = 2  # the default, so that a classifier's thousand names are not stored
    taps = _BLOCKS if _is_vision_transformer(config) else _STAGES
    config.out_features = [config.stage_names[index] for index in taps]
    architecture: Any = MODEL_FOR_BACKBONE_MAPPING[type(config)]
    model = architecture.from_pretrained(
        name, config=config, revision=commit, use_safetensors=True, dtype=torch.float32
    )
    return replace(_wrapped(model), revision=commit or "")


def pretrained(source: str, drop_path: float) -> Backbone:
    """A timm model's name, a transformers model's on the hub (`owner/name`), or its folder.

    `@REVISION` after a name pins it. `drop_path` is timm's; a transformers model keeps its own.
    """
    name, _, revision = source.partition("@")
    try:
        if Path(source).is_dir():
            return _pretrained_transformers(source, None)
        if ":" in name:  # timm's own `hf-hub:owner/name`
            return _from_timm(source, drop_path, pretrained=True)
        if "/" in name:
            config = hf_hub_download(name, "config.json", revision=revision or None)
            return _pretrained_transformers(name, _commit(config))
        return _pretrained_timm(name, revision or None, drop_path)
    except Exception as error:  # the hub's client has no one base class for network faults
        raise DataError(f"The backbone {source} cannot be loaded: {error}") from error

"""A model's components, to and from a model folder."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import torch
from safetensors import SafetensorError
from torch import nn

from zsdx.config import ModelConfig
from zsdx.errors import ModelError
from zsdx.language.encoder import TextEncoder
from zsdx.language.reader import load_reader
from zsdx.model.folder import (
    ANCHORS,
    CALIBRATION,
    DETECTORS,
    FORMAT_VERSION,
    SITE,
    SURVEY,
    Contents,
    digest,
    pack,
    patch_net_names,
    read_config,
    unpack,
)
from zsdx.model.migrations import migrate
from zsdx.saving import UNFINISHED, write_together, writing
from zsdx.scoring.evidence import Calibration
from zsdx.scoring.maps import FilmMaps
from zsdx.scoring.scorer import Scorer
from zsdx.scoring.site import Site
from zsdx.signs import Vocabulary
from zsdx.vision.backbones import untrained
from zsdx.vision.detectors import NoticeDetectors
from zsdx.vision.encoder import ImageEncoder
from zsdx.vision.networks import PatchNet, SurveyNet
from zsdx.vision.sign_model import SignModel

Net = TypeVar("Net", bound=nn.Module)


class Components(NamedTuple):
    config: ModelConfig
    text: TextEncoder
    image: ImageEncoder
    scorer: Scorer


def check_unused(folder: Path) -> None:
    """What a killed or failed save left behind does not count."""
    if folder.is_file() or any(path.is_file() and not path.match(UNFINISHED) for path in folder.rglob("*")):
        raise ModelError(f"{folder} is not empty. Give a new folder.")


def _settings(config: ModelConfig, vocabulary: Vocabulary) -> dict[str, Any]:
    return {"model": asdict(config), **asdict(vocabulary)}


def save(folder: Path, components: Components) -> None:
    config, text, image, scorer = components
    nets = zip(patch_net_names(len(config.patch_nets)), image.sign_model.nets, strict=True)
    parts = {
        ANCHORS: {"anchors": scorer.anchors},
        CALIBRATION: vars(scorer.calibration) | vars(scorer.references) | {"normal": scorer.normal},
        SURVEY: image.survey.state_dict(),
        DETECTORS: vars(image.detectors),
        **{name: net.state_dict() for name, net in nets},
    }
    if site := scorer.site:
        parts[SITE] = {"features": site.features, "logits": site.logits}
    stored = {
        "format_version": FORMAT_VERSION,
        **_settings(config, scorer.vocabulary),
        "site": site.name if site else "",
    }
    contents = Contents(
        stored, {name: pack(tensors) for name, tensors in parts.items()}, text.reader.to_files()
    )
    files = {folder / name: content for name, content in contents.files().items()}
    with writing(folder):
        for path in files:
            path.parent.mkdir(parents=True, exist_ok=True)
    write_together(files)


def _filled(net: Net, part: bytes, device: torch.device) -> Net:
    net.load_state_dict(unpack(part))
    return net.to(device, memory_format=torch.channels_last).eval().requires_grad_(False)  # type: ignore[call-overload]


def _assemble(
    contents: Contents, text_encoder: str | os.PathLike[str] | None, device: torch.device
) -> Components:
    stored, parts = contents.config, contents.parts
    config = ModelConfig.from_dict(stored["model"])
    vocabulary = Vocabulary.from_dicts(stored["signs"], stored["classes"])
    anchors, fitted = unpack(parts[ANCHORS])["anchors"], unpack(parts[CALIBRATION])
    if {len(anchors), len(fitted["scale"]), fitted["signs"].shape[1]} != {len(vocabulary.map_names)}:
        raise ValueError("its weights are for other signs than config.json lists")

    patch_parts = [parts[name] for name in patch_net_names(len(config.patch_nets))]
    nets = [
        _filled(PatchNet(net, untrained(net.backbone, net.architecture), anchors.shape[1]), part, device)
        for net, part in zip(config.patch_nets, patch_parts, strict=True)
    ]
    image = ImageEncoder(
        _filled(SurveyNet(untrained(config.survey_backbone)), parts[SURVEY], device),
        NoticeDetectors(**unpack(parts[DETECTORS])),
        SignModel(nets, config.size, anchors),
    )
    reader = load_reader(contents.reader, text_encoder, device)
    text = TextEncoder(reader, vocabulary, anchors[: len(vocabulary)])
    # The site has a digest of its own, since a model is adapted in memory.
    weights = [parts[name] for name in sorted(parts) if name != SITE]
    settings = json.dumps(_settings(config, vocabulary), sort_keys=True)
    scorer = Scorer(
        vocabulary,
        anchors,
        Calibration(fitted.pop("scale"), fitted.pop("offset")),
        normal=fitted.pop("normal"),
        references=FilmMaps(**fitted),
        site=Site(stored["site"], **unpack(parts[SITE])) if stored["site"] else None,
        digest=digest([settings.encode(), *weights, *contents.reader.values()]),
        encoder=digest(patch_parts),
    )
    return Components(config, text, image, scorer)


def load(folder: Path, text_encoder: str | os.PathLike[str] | None, device: torch.device) -> Components:
    try:
        version = read_config(folder)["format_version"]
        if version > FORMAT_VERSION:
            raise ModelError(f"The model in {folder} has format {version}, from a newer zsdx. Upgrade zsdx.")
        if version < FORMAT_VERSION:
            return _assemble(migrate(folder), text_encoder, device)
        return _assemble(Contents.read(folder), text_encoder, device)
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        raise ModelError(
            f"{folder} is not a whole zsdx model folder ({error}). Give the folder that `zsdx train` made."
        ) from error

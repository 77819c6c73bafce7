"""A model folder: `config.json`, a word list, and weights as safetensors. Nothing is unpickled."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from zsdx.config import ModelConfig
from zsdx.errors import ModelError
from zsdx.language.base import find_base
from zsdx.language.encoder import TextEncoder
from zsdx.language.network import TextNet
from zsdx.scoring.evidence import Calibration
from zsdx.scoring.grids import Grids
from zsdx.scoring.model import Model
from zsdx.signs import SIGNS
from zsdx.vision.encoder import ImageEncoder
from zsdx.vision.networks import PatchNet, SurveyNet

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parents[1] / "weights"
_PARTS = ("words", "survey", "patches", "calibration")


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def save_model(
    folder: Path,
    config: ModelConfig,
    text: TextEncoder,
    image: ImageEncoder,
    calibration: Calibration,
    normal_films: Grids,
) -> None:
    parts: tuple[Mapping[str, Tensor], ...] = (
        text.net.tuned(),
        image.survey.state_dict(),
        image.patches.state_dict(),
        vars(calibration) | vars(normal_films),
    )
    folder.mkdir(parents=True, exist_ok=True)
    for name, tensors in zip(_PARTS, parts, strict=True):
        halved = {
            key: (value.half() if value.is_floating_point() else value).contiguous()
            for key, value in tensors.items()
        }
        save_file(halved, folder / f"{name}.safetensors")
    (folder / "lexicon.txt").write_text("\n".join(text.lexicon) + "\n", "utf-8")
    stored = {
        "format_version": FORMAT_VERSION,
        "model": asdict(config),
        "signs": [sign.name for sign in SIGNS],
    }
    (folder / "config.json").write_text(json.dumps(stored, indent=2) + "\n", "utf-8")


def _config(folder: Path) -> ModelConfig:
    stored = json.loads((folder / "config.json").read_text("utf-8"))
    if stored["format_version"] != FORMAT_VERSION:
        raise ModelError(
            f"The model in {folder} has format {stored['format_version']}, from a newer zsdx. Upgrade zsdx."
        )
    if stored["signs"] != [sign.name for sign in SIGNS]:
        raise ModelError(f"The model in {folder} was trained on other signs than this zsdx knows.")
    return ModelConfig(**stored["model"])


def _text_net(base: Path, name: str, tuned: dict[str, Tensor]) -> TextNet:
    wrong = ModelError(f"{base} does not hold the text encoder that this model was tuned on, {name}.")
    try:
        net = TextNet(base)
    except Exception as error:  # the tokenizer raises plain Exception
        raise wrong from error
    if net.fingerprint.shape != tuned["fingerprint"].shape or not torch.allclose(
        net.fingerprint, tuned["fingerprint"].float(), atol=1e-3
    ):
        raise wrong
    net.load_state_dict(net.state_dict() | {key: tuned[key] for key in net.tuned()})
    return net


def load_model(folder: Path, text_encoder: str | os.PathLike[str] | None, device: torch.device) -> Model:
    try:
        config = _config(folder)
        files = [folder / f"{name}.safetensors" for name in _PARTS]
        tuned, survey_weights, patch_weights, fitted = map(load_file, files)
        lexicon = (folder / "lexicon.txt").read_text("utf-8").split()
        survey, patches = (
            SurveyNet(config.survey_backbone),
            PatchNet(config.backbone, tuned["anchors"].shape[1]),
        )
        survey.load_state_dict(survey_weights)
        patches.load_state_dict(patch_weights)
        fitted = {key: value.float() for key, value in fitted.items()}
        calibration, normal_films = Calibration(fitted.pop("scale"), fitted.pop("offset")), Grids(**fitted)
        words = _text_net(find_base(config.text_encoder, text_encoder), config.text_encoder, tuned)
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        raise ModelError(
            f"{folder} is not a whole zsdx model folder ({error}). Give the folder that `zsdx train` made."
        ) from error
    for net in (words, survey, patches):
        net.to(device, memory_format=torch.channels_last).eval().requires_grad_(False)  # type: ignore[call-overload]
    version = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:10]
    return Model(
        TextEncoder(words, lexicon),
        ImageEncoder(survey, patches, config.size),
        calibration,
        normal_films,
        version,
    )

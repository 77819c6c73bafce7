"""A model folder: `config.json`, a word list, and weights as safetensors. Nothing is unpickled."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from zsdx.config import ModelConfig, PatchNetConfig
from zsdx.errors import ModelError
from zsdx.language.base import find_base
from zsdx.language.encoder import TextEncoder
from zsdx.language.network import TextNet
from zsdx.model import migrations
from zsdx.model.model import Model
from zsdx.scoring.evidence import Calibration
from zsdx.scoring.maps import FilmMaps
from zsdx.scoring.scorer import Scorer
from zsdx.scoring.site import Site
from zsdx.signs import SIGNS
from zsdx.vision.encoder import ImageEncoder
from zsdx.vision.familiarity import Familiarity
from zsdx.vision.networks import PatchNet, SurveyNet

FORMAT_VERSION = 4
_SITE = "site.safetensors"
_TESTS = ("child", "mirrored", "usual")
SHIPPED = Path(__file__).parents[1] / "weights"


def patch_net_names(config: ModelConfig) -> list[str]:
    return ["patches", *(f"patches-{number}" for number in range(2, len(config.patch_nets) + 1))]


def _files(folder: Path, config: ModelConfig) -> list[Path]:
    return [
        folder / f"{name}.safetensors"
        for name in ("words", "survey", *patch_net_names(config), "calibration")
    ]


def save_model(folder: Path, model: Model) -> None:
    image, scorer, site = model.image, model.scorer, model.scorer.site
    fitted = vars(scorer.calibration) | vars(scorer.references)
    fitted["traits"] = fitted.pop("features")
    fitted |= {test: getattr(image.familiarity, test) for test in _TESTS}
    fitted |= {"normal": scorer.normal, "classes": scorer.anchors[len(SIGNS) :]}
    parts: tuple[Mapping[str, Tensor], ...] = (
        model.text.net.tuned(),
        *(net.state_dict() for net in (image.survey, *image.patch_nets)),
        fitted,
    )
    files = dict(zip(_files(folder, model.config), parts, strict=True))
    files |= {folder / _SITE: {"traits": site.features, "odds": site.logits}} if site else {}
    folder.mkdir(parents=True, exist_ok=True)
    for file, tensors in files.items():
        halved = {
            key: (value.half() if value.is_floating_point() else value).contiguous()
            for key, value in tensors.items()
        }
        save_file(halved, file)
    (folder / "lexicon.txt").write_text("\n".join(model.text.lexicon) + "\n", "utf-8")
    stored = {
        "format_version": FORMAT_VERSION,
        "model": {key.replace("patch_nets", "members"): value for key, value in asdict(model.config).items()},
        "signs": [sign.name for sign in SIGNS],
        "untaught": sorted(model.text.untaught),
        "classes": list(model.classes),
        "site": site.name if site else "",
        "second_look": image.familiarity.second_look,
    }
    # Written last: a folder without it is no model.
    (folder / "config.json").write_text(json.dumps(stored, indent=2) + "\n", "utf-8")


def check_unused(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ModelError(f"{folder} is not empty. Give a new folder.")


def _digest(files: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:10]


def _floats(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {key: value.float() for key, value in tensors.items()}


def _stored(folder: Path) -> dict[str, Any]:
    stored = json.loads((folder / "config.json").read_text("utf-8"))
    if stored["format_version"] > FORMAT_VERSION:
        raise ModelError(
            f"The model in {folder} has format {stored['format_version']}, from a newer zsdx. Upgrade zsdx."
        )
    if stored["signs"] != [sign.name for sign in SIGNS]:
        raise ModelError(f"The model in {folder} was trained on other signs than this zsdx knows.")
    return migrations.config(stored)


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
        stored = _stored(folder)
        listed = tuple(PatchNetConfig(**member) for member in stored["model"].pop("members"))
        config = ModelConfig(**stored["model"] | {"patch_nets": listed})
        files = _files(folder, config)
        tuned, *image_weights, fitted = map(load_file, files)
        tuned, fitted = migrations.tensors(stored["format_version"], tuned, fitted)
        lexicon = (folder / "lexicon.txt").read_text("utf-8").split()
        survey = SurveyNet(config.survey_backbone)
        members = [PatchNet(member, tuned["anchors"].shape[1]) for member in config.patch_nets]
        for net, weights in zip([survey, *members], image_weights, strict=True):
            net.load_state_dict(weights)
        fitted = _floats(fitted)
        calibration, normal = Calibration(fitted.pop("scale"), fitted.pop("offset")), fitted.pop("normal") > 0
        familiarity = Familiarity(
            **{test: fitted.pop(test) for test in _TESTS}, second_look=stored["second_look"]
        )
        anchors = torch.cat([tuned["anchors"].float(), fitted.pop("classes")])
        fitted["features"] = fitted.pop("traits")
        films = _floats(load_file(folder / _SITE)) if stored["site"] else {}
        site = Site(stored["site"], films["traits"], films["odds"]) if films else None
        digests = _digest(files), _digest(files[2:-1])
        scorer = Scorer(anchors, calibration, FilmMaps(**fitted), normal, site, *digests)
        words = _text_net(find_base(config.text_encoder, text_encoder), config.text_encoder, tuned)
        text = TextEncoder(words, lexicon, frozenset(stored["untaught"]))
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        raise ModelError(
            f"{folder} is not a whole zsdx model folder ({error}). Give the folder that `zsdx train` made."
        ) from error
    for net in (words, survey, *members):
        net.to(device, memory_format=torch.channels_last).eval().requires_grad_(False)  # type: ignore[call-overload]
    image = ImageEncoder(survey, members, config.size, anchors, familiarity)
    return Model(config, text, image, scorer, tuple(stored["classes"]))

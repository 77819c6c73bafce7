"""Model folders of formats 1 to 4, brought up to date in memory. The folder is not changed.

They keep what was trained or fitted to a user's films: the patch networks, classes, calibration and site.
The gate (the survey network and the notices' detectors) and the text reader are the shipped ones.
"""

import tomllib
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from zsdx.model import folder as files
from zsdx.model.folder import ANCHORS, CALIBRATION, DETECTORS, SHIPPED, SITE, SURVEY, Contents, pack, unpack


def original_signs() -> list[dict[str, Any]]:
    """The signs of model folders up to format 4, and of examples of format 1, in their maps' order."""
    return tomllib.loads(Path(__file__).with_name("original_signs.toml").read_text("utf-8"))["signs"]


def _patch_nets(model: dict[str, Any]) -> list[dict[str, Any]]:
    # Format 1 had one network, and no settings for it.
    members = model.get("members") or [{"backbone": model["backbone"], "greys": "ranks", "mirror": True}]
    renamed = {"greys": "normalisation", "mirror": "flip_average", "soften": "blur"}
    return [{renamed.get(key, key): value for key, value in member.items()} for member in members]


def _config(old: dict[str, Any]) -> dict[str, Any]:
    signs = {sign["name"]: sign for sign in original_signs()}
    own = {"patch_nets": _patch_nets(old["model"]), "size": old["model"]["size"]}
    return {
        "format_version": files.FORMAT_VERSION,
        "model": files.read_config(SHIPPED)["model"] | own,
        "signs": [signs[name] | {"trained": name not in old.get("untaught", ())} for name in old["signs"]],
        "classes": old.get("classes", []),
        "site": old.get("site", ""),
    }


def _calibration(old: dict[str, Tensor]) -> dict[str, Tensor]:
    """The reference films of format 1 were all normal, and those of formats 1 and 2 kept no features."""
    count = len(old["signs"])
    kept = ("scale", "offset", "signs", "chest", "lung", "height", "across")
    return {key: old[key] for key in kept} | {
        "normal": old.get("normal", torch.ones(count)) > 0,
        "features": old.get("traits", torch.empty(count, 0)),
    }


def migrate(folder: Path) -> Contents:
    config = _config(files.read_config(folder))
    fitted = unpack(files.read_part(folder, CALIBRATION))
    anchors = unpack(files.read_part(folder, "words"))["anchors"]
    patch_nets = files.patch_net_names(len(config["model"]["patch_nets"]))
    parts = {
        ANCHORS: pack({"anchors": torch.cat([anchors, fitted.get("classes", anchors[:0])])}),
        CALIBRATION: pack(_calibration(fitted)),
        **{name: files.read_part(SHIPPED, name) for name in (SURVEY, DETECTORS)},
        **{name: files.read_part(folder, name) for name in patch_nets},
    }
    if config["site"]:
        site = unpack(files.read_part(folder, SITE))
        parts[SITE] = pack({"features": site["traits"], "logits": site["odds"]})
    return Contents(config, parts, files.read_reader(SHIPPED))

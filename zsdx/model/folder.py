"""The files of a model folder: `config.json`, and weights as safetensors. Nothing is unpickled."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
from torch import Tensor

from zsdx.language import reader

FORMAT_VERSION = 5
SHIPPED = Path(__file__).parents[1] / "weights"
CONFIG, READER = "config.json", "reader"
# The parts, each of which is a file of tensors.
ANCHORS, CALIBRATION, SITE = "anchors", "calibration", "site"
SURVEY, DETECTORS = "survey", "detectors"


def patch_net_names(count: int) -> list[str]:
    return ["patches", *(f"patches-{number}" for number in range(2, count + 1))]


def read_config(folder: Path) -> dict[str, Any]:
    return json.loads((folder / CONFIG).read_text("utf-8"))


def read_part(folder: Path, name: str) -> bytes:
    return (folder / f"{name}.safetensors").read_bytes()


def read_reader(folder: Path) -> dict[str, bytes]:
    return {name: (folder / READER / name).read_bytes() for name in reader.FILES}


def pack(tensors: Mapping[str, Tensor]) -> bytes:
    """A part's file, in half precision."""
    halved = {key: value.half() if value.is_floating_point() else value for key, value in tensors.items()}
    return safetensors.torch.save({key: value.contiguous() for key, value in halved.items()})


def unpack(part: bytes) -> dict[str, Tensor]:
    tensors = safetensors.torch.load(part)
    return {key: value.float() if value.is_floating_point() else value for key, value in tensors.items()}


def digest(contents: Iterable[bytes]) -> str:
    summed = hashlib.sha256()
    for content in contents:
        summed.update(content)
    return summed.hexdigest()[:10]


@dataclass(frozen=True)
class Contents:
    """What a folder of the current format holds."""

    config: dict[str, Any]
    parts: dict[str, bytes]
    reader: dict[str, bytes]
    """The text reader's files. It knows signs by name, so one reader serves any image model."""

    @classmethod
    def read(cls, folder: Path) -> "Contents":
        config = read_config(folder)
        names = [
            ANCHORS,
            CALIBRATION,
            SURVEY,
            DETECTORS,
            *patch_net_names(len(config["model"]["patch_nets"])),
        ]
        if config["site"]:
            names.append(SITE)
        return cls(config, {name: read_part(folder, name) for name in names}, read_reader(folder))

    def files(self) -> dict[str, bytes]:
        """By name, in the order to write them in: a folder without the last is no model."""
        parts = {f"{name}.safetensors": part for name, part in self.parts.items()}
        parts |= {f"{READER}/{name}": content for name, content in self.reader.items()}
        return parts | {CONFIG: f"{json.dumps(self.config, indent=2)}\n".encode()}

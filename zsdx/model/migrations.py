"""Model folders of earlier formats, brought up to date in memory. The folder is not changed."""

from typing import Any

import torch
from torch import Tensor


def _config_from_1(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had one patch network, which saw grey levels as ranks."""
    model = dict(stored["model"])
    model["members"] = [{"backbone": model.pop("backbone"), "greys": "ranks", "mirror": True}]
    return stored | {"model": model, "untaught": []}


def _words_from_1(tuned: dict[str, Tensor]) -> dict[str, Tensor]:
    """Its text network never answers "on the same side", and gives every clause the size "any"."""
    width = tuned["anchors"].shape[1]

    def longer(name: str, bias: float) -> dict[str, Tensor]:
        return {
            f"{name}.weight": torch.cat([tuned[f"{name}.weight"], torch.zeros(1, width)]),
            f"{name}.bias": torch.cat([tuned[f"{name}.bias"], torch.tensor([bias])]),
        }

    size = {"attributes.6.weight": torch.zeros(3, width), "attributes.6.bias": torch.tensor([1.0, 0, 0])}
    return tuned | longer("attributes.1", -1e4) | longer("focus", 0) | size


def _calibration_from_1(fitted: dict[str, Tensor]) -> dict[str, Tensor]:
    """Its reference films were all normal, and it had no tests for a child's film or an unusual one."""
    return fitted | {
        "normal": torch.ones(len(fitted["signs"])),
        "child": torch.empty(0),
        "usual": torch.empty(0),
    }


def config(stored: dict[str, Any]) -> dict[str, Any]:
    version = stored["format_version"]
    if version == 1:
        stored = _config_from_1(stored)
    if version <= 2:
        stored = stored | {"classes": [], "site": ""}
    if version <= 3:  # format 1 has no test that would need the second look
        stored = stored | {"second_look": version > 1}
    return stored


def tensors(
    version: int, tuned: dict[str, Tensor], fitted: dict[str, Tensor]
) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    if version == 1:
        tuned, fitted = _words_from_1(tuned), _calibration_from_1(fitted)
    if version <= 2:  # no trained classes, and no features of the reference films
        none = torch.empty(0, tuned["anchors"].shape[1])
        fitted = fitted | {"classes": none, "traits": torch.empty(len(fitted["signs"]), 0)}
    if version <= 3:  # no test for a mirrored film
        fitted = fitted | {"mirrored": torch.empty(0)}
    return tuned, fitted

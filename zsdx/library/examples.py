"""A disease's saved examples: a file of embeddings for each film, with no picture and no name in it."""

import json
from functools import lru_cache
from pathlib import Path
from uuid import uuid4

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from zsdx.errors import LibraryError
from zsdx.library.folder import write_whole
from zsdx.model.migrations import original_signs
from zsdx.scoring.evidence import Calibration
from zsdx.scoring.examples import Example
from zsdx.scoring.maps import FilmMaps

FORMAT_VERSION = 2


def write(folder: Path, example: Example) -> None:
    tensors = {key: value.clone() for key, value in (vars(example.maps) | vars(example.calibration)).items()}
    kind = "confirmed" if example.having else "negative"
    about = {
        "format_version": str(FORMAT_VERSION),
        "kind": kind,
        "encoder": example.encoder,
        "signs": json.dumps(example.map_names),
    }
    write_whole(folder / f"{kind}-{uuid4().hex}.safetensors", save(tensors, about))


def _migrate_from_1(about: dict[str, str], tensors: dict[str, Tensor]) -> None:
    """Format 1 named no map. Any that follow the signs' are of classes that cannot be told apart."""
    names = [sign["name"] for sign in original_signs()]
    about["signs"] = json.dumps(names)
    tensors["features"] = tensors.pop("traits")
    tensors["signs"] = tensors["signs"][:, : len(names)]
    for key in ("scale", "offset"):
        tensors[key] = tensors[key][: len(names)]


@lru_cache(maxsize=2000)
def read(path: Path) -> Example:
    try:
        with safe_open(path, "pt") as file:
            about, tensors = file.metadata(), {key: file.get_tensor(key).clone() for key in file.keys()}  # noqa: SIM118
        version = int(about["format_version"])
        if version > FORMAT_VERSION:
            raise ValueError(f"it has format {version}, from a newer zsdx")
        if version == 1:
            _migrate_from_1(about, tensors)
        names = tuple(json.loads(about["signs"]))
        calibration = Calibration(tensors.pop("scale"), tensors.pop("offset"))
        if len(names) != tensors["signs"].shape[1]:
            raise ValueError("it does not name each of its maps")
        return Example(
            about["kind"] == "confirmed", names, FilmMaps(**tensors), calibration, about["encoder"]
        )
    except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
        raise LibraryError(f"The example {path} cannot be read: {error}. Restore it or remove it.") from None

"""A disease's saved examples: a file of embeddings for each film, with no picture and no name in it."""

from functools import lru_cache
from pathlib import Path
from uuid import uuid4

from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from zsdx.errors import LibraryError
from zsdx.library.folder import write_whole
from zsdx.scoring.evidence import Calibration
from zsdx.scoring.examples import Example
from zsdx.scoring.maps import FilmMaps

FORMAT_VERSION = 1


def write(folder: Path, example: Example) -> None:
    tensors = {key: value.clone() for key, value in (vars(example.maps) | vars(example.calibration)).items()}
    tensors["traits"] = tensors.pop("features")
    about = {"format_version": str(FORMAT_VERSION), "encoder": example.encoder}
    kind = "confirmed" if example.having else "negative"
    write_whole(folder / f"{kind}-{uuid4().hex}.safetensors", save(tensors, about | {"kind": kind}))


@lru_cache(maxsize=2000)
def read(path: Path) -> Example:
    try:
        with safe_open(path, "pt") as file:
            about, tensors = file.metadata(), {key: file.get_tensor(key).clone() for key in file.keys()}  # noqa: SIM118
        if about["format_version"] != str(FORMAT_VERSION):
            raise ValueError(f"it has format {about['format_version']}, from a newer zsdx")
        tensors["features"] = tensors.pop("traits")
        calibration = Calibration(tensors.pop("scale"), tensors.pop("offset"))
        return Example(about["kind"] == "confirmed", FilmMaps(**tensors), calibration, about["encoder"])
    except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
        raise LibraryError(f"The example {path} cannot be read: {error}. Restore it or remove it.") from None

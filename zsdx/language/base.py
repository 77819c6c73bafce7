"""The stock text encoder, which is downloaded once and never shipped."""

import os
from pathlib import Path

from huggingface_hub import snapshot_download
from huggingface_hub.errors import LocalEntryNotFoundError

from zsdx.errors import ModelError

FOLDER_VARIABLE = "ZSDX_TEXT_ENCODER"
_NEEDED = ("config.json", "model.safetensors", "tokenizer.json")


def _complete(folder: Path) -> bool:
    return all((folder / name).is_file() for name in _NEEDED)


def find_base(name: str, folder: str | os.PathLike[str] | None = None) -> Path:
    """The folder that holds the encoder `name`. Once it is on disk, no connection is made."""
    if given := folder or os.environ.get(FOLDER_VARIABLE):
        if not _complete(Path(given)):
            raise ModelError(f"{given} does not hold the text encoder {name}. It needs {', '.join(_NEEDED)}.")
        return Path(given)
    try:
        cached = Path(snapshot_download(name, allow_patterns=list(_NEEDED), local_files_only=True))
        if _complete(cached):
            return cached
    except LocalEntryNotFoundError:
        pass
    try:
        return Path(snapshot_download(name, allow_patterns=list(_NEEDED), etag_timeout=10))
    except Exception as error:  # the hub's client has no one base class for network faults
        raise ModelError(
            f"The text encoder {name} (90 MB) is not on this computer and could not be downloaded. "
            f"Connect to the internet once, or copy {', '.join(_NEEDED)} from "
            f"https://huggingface.co/{name} into a folder and set {FOLDER_VARIABLE} to that folder."
        ) from error

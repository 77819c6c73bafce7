"""The stock text encoder, which is downloaded once and never shipped."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import snapshot_download
from huggingface_hub.errors import LocalEntryNotFoundError

from zsdx.errors import ModelError

FOLDER_VARIABLE = "ZSDX_TEXT_ENCODER"
_FILES = ("config.json", "model.safetensors", "tokenizer.json")
_SAMPLES, _SAMPLE_BYTES = 64, 2**16


def digest_of(folder: Path) -> str:
    """Of the small files whole, and of even samples of the weights, which would take a second to hash."""
    digest = hashlib.sha256()
    for path in (folder / name for name in _FILES):
        size = path.stat().st_size
        with path.open("rb") as file:
            for offset in range(0, size, max(size // _SAMPLES, _SAMPLE_BYTES)):
                file.seek(offset)
                digest.update(file.read(_SAMPLE_BYTES))
        digest.update(str(size).encode())
    return digest.hexdigest()[:16]


def _complete(folder: Path) -> bool:
    return all((folder / name).is_file() for name in _FILES)


@dataclass(frozen=True)
class BaseEncoder:
    """One revision of a model on the Hugging Face hub. What was tuned on it is meaningless on any other."""

    name: str = "sentence-transformers/all-mpnet-base-v2"
    revision: str = "e8c3b32edf5434bc2275fc9bab85f82640a19130"
    digest: str = "4032b08b40d8fb2b"

    @property
    def _how_to_copy(self) -> str:
        return (
            f"copy {', '.join(_FILES)} from https://huggingface.co/{self.name}/tree/{self.revision} "
            f"into a folder and set {FOLDER_VARIABLE} to that folder"
        )

    def _download(self, offline: bool) -> Path:
        return Path(
            snapshot_download(
                self.name,
                revision=self.revision,
                allow_patterns=list(_FILES),
                local_files_only=offline,
                etag_timeout=10,
            )
        )

    def _from_hub(self) -> Path:
        with suppress(LocalEntryNotFoundError):
            if _complete(cached := self._download(offline=True)):
                return cached
        try:
            return self._download(offline=False)
        except Exception as error:  # the hub's client has no one base class for network faults
            raise ModelError(
                f"The text encoder {self.name} (440 MB) is not on this computer and could not be downloaded. "
                f"Connect to the internet once, or {self._how_to_copy}."
            ) from error

    def find(self, folder: str | os.PathLike[str] | None = None) -> Path:
        """The folder that holds it. Once it is on disk, no connection is made."""
        found = Path(folder or os.environ.get(FOLDER_VARIABLE) or self._from_hub())
        if not _complete(found) or digest_of(found) != self.digest:
            raise ModelError(
                f"{found} does not hold the text encoder that this model was tuned on, {self.name}. "
                f"To mend that, {self._how_to_copy}."
            )
        return found

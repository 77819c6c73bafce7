"""The folder of one disease's examples."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from zsdx import saving
from zsdx.library.folder import listed, locked

if TYPE_CHECKING:  # these import torch, which the app's first page does not wait for
    from zsdx.model.model import Model
    from zsdx.scoring.examples import Example
    from zsdx.vision.encoder import SeenFilm


@dataclass(frozen=True)
class SavedExample:
    path: Path
    added: datetime

    @property
    def having(self) -> bool:
        return self.path.name.startswith("confirmed")

    def read(self) -> "Example":
        from zsdx.library import examples

        return examples.read(self.path)

    def erase(self) -> None:
        """It came from a patient, so no copy is kept."""
        with saving.writing(self.path):
            self.path.unlink(missing_ok=True)


@dataclass(frozen=True)
class ExampleFolder:
    path: Path

    def files(self) -> tuple[Path, ...]:
        """Raises `LibraryError` if the folder cannot be read."""
        return tuple(listed(self.path, "*.safetensors"))

    def saved(self) -> list[SavedExample]:
        """In the order in which they were added."""
        found = []
        for path in self.files():
            try:
                found.append(SavedExample(path, datetime.fromtimestamp(path.lstat().st_mtime)))
            except FileNotFoundError:
                continue  # another tab has just erased it
        return sorted(found, key=lambda example: example.added)

    def add(self, model: "Model", films: Iterable["SeenFilm"], having: bool) -> list[Path]:
        """Save the embeddings of those films that are not yet among the examples. Returns their files."""
        from zsdx.library import examples

        with locked(self.path):
            before = self.files()
            for example in model.examples(films, having, [examples.read(path) for path in before]):
                examples.write(self.path, example)
            return [path for path in self.files() if path not in before]

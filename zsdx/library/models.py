"""The user's own models, which the app offers beside the shipped one."""

import json
import re
import shutil
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zsdx import saving
from zsdx.errors import LibraryError
from zsdx.library.folder import home, listed, locked

if TYPE_CHECKING:  # this imports torch, which the app's first page does not wait for
    from zsdx.model.model import Model


def folder() -> Path:
    return home() / "models"


def new_folder(name: str) -> Path:
    plain = re.sub(r"[\W_]+", "-", name).strip("-")[:40]
    return folder() / f"{datetime.now():%Y%m%d-%H%M%S-%f}-{plain}".rstrip("-")


def _config(model: Path) -> dict[str, Any]:
    """Empty if it cannot be read. Loading the model will name the fault."""
    try:
        return dict(json.loads((model / "config.json").read_text("utf-8")))
    except (OSError, ValueError, TypeError):
        return {}


def title(model: Path) -> str:
    """What a model folder holds, in a few words, and its name, which tells it from the others."""
    config, said = _config(model), []
    if isinstance(classes := config.get("classes"), list) and classes:
        said.append(f"trained on {', '.join(map(str, classes))}")
    if site := config.get("site"):
        said.append(f"adapted to {site}")
    return f"{'; '.join(said)} ({model.name})" if said else model.name


def saved() -> list[Path]:
    """Raises `LibraryError` if they cannot be listed."""
    return [model for model in listed(folder(), "[!.]*") if any(model.glob("config.json"))]


def save_adapted(model: "Model", site: str) -> Path:
    """Reports name the site, so no two models here may be adapted to sites of one name."""
    with locked(folder()):
        if any(str(_config(other).get("site")).casefold() == site.casefold() for other in saved()):
            raise LibraryError(
                f"There is already a model adapted to {site}. Give another name, or remove that one first."
            )
        model.save(path := new_folder(site))
        return path


def remove(model: Path) -> None:
    """Erase one of the saved models. Of a link to a model elsewhere, only the link goes."""
    if model not in saved():
        raise LibraryError(f"{model} is not among the models in {folder()}, so it was left as it is.")
    with saving.writing(model):
        if model.is_symlink():
            model.unlink()
        else:  # hidden first, so that half a model is never offered
            shutil.rmtree(model.rename(model.with_name(f".removed-{model.name}")))

"""The user's own models, which the app offers beside the shipped one."""

import json
import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from zsdx.library.folder import home


def folder() -> Path:
    return home() / "models"


def new_folder(name: str) -> Path:
    plain = re.sub(r"[\W_]+", "-", name).strip("-")[:40]
    return folder() / f"{datetime.now():%Y%m%d-%H%M%S-%f}-{plain}".rstrip("-")


def title(model: Path) -> str:
    """What a model folder holds, in a few words."""
    with suppress(OSError, ValueError, TypeError, AttributeError):  # loading it will name the fault
        stored = json.loads((model / "config.json").read_text("utf-8"))
        classes, site = stored.get("classes"), stored.get("site")
        said = [f"trained on {', '.join(classes)}" if classes else "", f"adapted to {site}" if site else ""]
        if any(said):
            return f"{'; '.join(filter(None, said))} ({model.name})"
    return model.name


def saved() -> list[Path]:
    return sorted(config.parent for config in folder().glob("*/config.json"))

"""One disease in the library, and the ones that ship with zsdx."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files


@dataclass(frozen=True)
class Entry:
    name: str
    description: str
    caution: str = ""
    """Shown with every score."""
    key: str = ""
    """Stays the same through renaming and rewording. Empty until it is saved."""
    saved: str = ""
    """When the user saved this wording. Empty for a built-in one."""


@dataclass(frozen=True)
class BuiltIn(Entry):
    seen: bool = False
    """Whether films with this label were trained on. If not, the words alone define it."""
    chosen: bool = False
    """Whether the app starts with it."""
    labels: tuple[str, ...] = ()
    """The labels of the films that `zsdx evaluate` measures it on."""


@cache
def built_in() -> tuple[BuiltIn, ...]:
    stored = tomllib.loads((files("zsdx.library") / "diseases.toml").read_text("utf-8"))
    return tuple(
        BuiltIn(**entry | {"key": f"built-in {entry['name']}", "labels": tuple(entry.get("labels", ()))})
        for entry in stored["disease"]
    )


def shipped_as(description: str) -> BuiltIn | None:
    """The built-in disease with these very words, whatever it is called now."""
    return next((entry for entry in built_in() if entry.description == description.strip()), None)

"""One disease in the library, and the ones that ship with zsdx."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # these import torch, which the app's first page does not wait for
    from zsdx.language.clause import Disease
    from zsdx.scoring.model import Model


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

    def disease(self, model: "Model", others: Mapping[str, str]) -> "Disease":
        """`others` are the descriptions that it may be likened to."""
        return replace(model.describe(self.name, self.description, others), caution=self.caution)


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

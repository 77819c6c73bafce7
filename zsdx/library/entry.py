"""One disease in the library, and the ones that ship with zsdx."""

import tomllib
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from zsdx.config import MAX_DESCRIPTION, MAX_NAME
from zsdx.errors import LibraryError
from zsdx.language.corrections import carried_over, corrections_of
from zsdx.language.mention import Mention

MAX_CAUTION = 500


class Link(NamedTuple):
    """A disease that a description is likened to: the name that the words use, and whose it is."""

    name: str
    key: str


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
    corrections: tuple[Mention, ...] = ()
    """Where the user overruled how the description was read."""
    links: tuple[Link, ...] | None = None
    """None until the names in its words have been looked up."""
    deleted: bool = False

    def reworded(self, description: str) -> "Entry":
        """With these words, and those of its corrections that still apply to them."""
        if description == self.description:
            return self
        corrections = carried_over(self.corrections, self.description, description)
        return replace(self, description=description, corrections=corrections)

    def worded_as(self, other: "Entry") -> "Entry":
        return replace(self, description=other.description, corrections=other.corrections, links=other.links)

    def tidied(self) -> "Entry":
        """As it is saved. Raises `LibraryError` if it cannot be."""
        name = " ".join(self.name.split())
        if not 0 < len(name) <= MAX_NAME:
            raise LibraryError(f"Give each disease a name of up to {MAX_NAME} characters.")
        if len(self.description) > MAX_DESCRIPTION or len(self.caution) > MAX_CAUTION:
            raise LibraryError(
                f"{name}: a description may have {MAX_DESCRIPTION:,} characters, and a caution {MAX_CAUTION}."
            )
        return replace(self.reworded(self.description.strip()), name=name, caution=self.caution.strip())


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
    """The built-in disease with these very words, uncorrected, whatever it is called now."""
    if corrections_of(description):
        return None
    return next((entry for entry in built_in() if entry.description == description.strip()), None)

"""The built-in diseases."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files


@dataclass(frozen=True)
class Entry:
    name: str
    description: str
    seen: bool = False
    """Whether films with this label were trained on. If not, the words alone define it."""
    chosen: bool = False
    """Whether the app starts with it."""
    caution: str = ""

    @property
    def standing(self) -> str:
        return "Seen in training" if self.seen else "Described only"


@cache
def built_in() -> tuple[Entry, ...]:
    stored = tomllib.loads((files(__name__) / "diseases.toml").read_text("utf-8"))
    return tuple(Entry(**entry) for entry in stored["disease"])


def entry_for(name: str, description: str) -> Entry:
    """The built-in entry with this very name and wording, or else a plain one."""
    same = (entry for entry in built_in() if (entry.name, entry.description) == (name, description))
    return next(same, Entry(name, description))

"""Where a description likens a film to a disease of the library: "like COVID-19, but apical"."""

import re
from collections.abc import Iterable
from typing import NamedTuple

# What comes before the name of another disease, in a comparison with it.
LIKE = re.compile(
    r"\b(?:like|similar to|resembl\w+|same as|as in|as for|mimics?)\s+(?:an? )??", re.IGNORECASE
)


class Likeness(NamedTuple):
    start: int
    end: int
    name: str


def likenesses(text: str, names: Iterable[str]) -> list[Likeness]:
    """Each place where one of these names follows a word of comparison. The longest name wins."""
    if not LIKE.search(text):
        return []
    found: list[Likeness] = []
    for name in sorted(names, key=len, reverse=True):
        spaced = r"\s+".join(map(re.escape, name.split()))
        for match in re.finditer(rf"{LIKE.pattern}({spaced})(?!\w)", text, re.IGNORECASE):
            if not any(other.start < match.end() and match.start() < other.end for other in found):
                found.append(Likeness(*match.span(1), name))
    return sorted(found)

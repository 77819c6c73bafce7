"""Other words for each sign, from phrases.toml."""

import re
import tomllib
from functools import cache
from pathlib import Path
from random import Random

_CHOICE = re.compile(r"\{([^{}]*)\}")
_REFERENCE = re.compile(r"<([a-z]+)>")
_TRIES = 60  # expansions of each template, which reach nearly all its wordings


@cache
def _table() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads(Path(__file__).with_name("phrases.toml").read_text("utf-8"))


def _expanded(template: str, random: Random) -> str:
    previous = None
    while template != previous:
        previous = template
        template = _CHOICE.sub(lambda choice: random.choice(choice[1].split("|")), template)
        template = _REFERENCE.sub(lambda name: random.choice(_table()["words"][name[1]]), template)
    return " ".join(template.split())


@cache
def wordings(sign: str, kind: str = "names") -> list[list[str]]:
    """The wordings of each of a sign's templates. `kind` is "names", "paraphrases" or "held_out"."""
    random = Random(0)
    templates = _table().get(sign, {}).get(kind, [])
    return [sorted({_expanded(template, random) for _ in range(_TRIES)}) for template in templates]

"""Descriptions whose mentions are marked where they stand: `No {effusion|eff|a|L}.`

descriptions/README.md has the markup.
"""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from zsdx.data.sign_table import SignTable
from zsdx.errors import DataError
from zsdx.language.mention import ATTRIBUTES, LIKENESS, OTHER_FINDING, OTHER_LANGUAGE, Mention

CORPUS = Path(__file__).with_name("descriptions")
_MARK = re.compile(r"\{([^{}|]+)\|(\w+)\|(\w)(?:\|([^{}]*))?\}")
_POLARITIES = {"p": "present", "m": "possible", "a": "absent", "r": "rare"}
_ATTRIBUTES = {
    "side": {"L": "left", "R": "right", "B": "both", "U": "one", "L R": "both"},
    "zone": {
        "up": "upper",
        "mid": "middle",
        "low": "lower",
        "mid up": "upper and middle",
        "low mid": "middle and lower",
    },
    "depth": {"per": "peripheral", "cen": "central"},
    "spread": {"foc": "focal", "mul": "multiple", "dif": "diffuse", "dif mul": "diffuse"},
    "size": {"sm": "small", "lg": "large"},
    "join": {"or": "or"},
    "stage": {"early": "early", "late": "late"},
}


@dataclass(frozen=True)
class MarkedText:
    text: str
    mentions: tuple[Mention, ...]

    @property
    def english(self) -> bool:
        return all(mention.sign != OTHER_LANGUAGE for mention in self.mentions)


@cache
def sign_codes() -> dict[str, str]:
    """Each sign's name, by its code in the markup."""
    return {row.code: row.name for row in SignTable.read().rows if row.code}


def _attributes(polarity: str, codes: set[str]) -> dict[str, str]:
    """Codes that cancel out, such as "up low", leave their attribute open."""
    if unknown := codes.difference(*_ATTRIBUTES.values()):
        raise KeyError(unknown.pop())
    return {"polarity": _POLARITIES[polarity]} | {
        name: values.get(" ".join(sorted(codes & values.keys())), ATTRIBUTES[name][0])
        for name, values in _ATTRIBUTES.items()
    }


def parse(line: str) -> MarkedText:
    """Raises `KeyError` with a code that is not known."""
    names = sign_codes() | {"oth": OTHER_FINDING, "lik": LIKENESS, "for": OTHER_LANGUAGE}
    line, text, done, mentions = line.replace("\\n", "\n"), "", 0, []
    for mark in _MARK.finditer(line):
        words, sign, polarity, codes = mark.groups("")
        text, done = text + line[done : mark.start()] + words, mark.end()
        said = _attributes(polarity, set(codes.split()))
        mentions.append(Mention.of(len(text) - len(words), len(text), names[sign], said))
    return MarkedText(text + line[done:], tuple(mentions))


def read_marked(*paths: Path) -> list[MarkedText]:
    texts = []
    for path in paths:
        for number, line in enumerate(path.read_text("utf-8").splitlines(), 1):
            try:
                texts += [parse(line)] if line.strip() else []
            except KeyError as error:
                raise DataError(f"Line {number} of {path} has the unknown code {error}.") from None
    return texts


def training_texts() -> list[MarkedText]:
    """The plainest wordings, which users write most, and the hardest kinds count three times."""
    repeated = [CORPUS / f"{name}.txt" for name in ("library-style", "aimed-lists", "aimed-places")]
    return read_marked(*sorted(CORPUS.glob("*.txt")), *repeated, *repeated)


def held_out_texts(split: str) -> list[MarkedText]:
    """Those of "val", which the confidence is calibrated on, or of "test"."""
    return read_marked(CORPUS / "held-out" / f"{split}.txt")

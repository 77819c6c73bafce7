"""A clinician's corrections to how her description was read. Each is a mention that overrules the reader."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from rapidfuzz.distance import Indel

from zsdx.language.mention import ATTRIBUTES, Mention
from zsdx.language.words import WORD, sentences

IGNORED = "ignored"
"""The sign of a correction which says that its words name none."""


class Wording(str):
    """A description with its corrections, which go wherever a description goes."""

    corrections: tuple[Mention, ...]
    likened: Mapping[str, str] | None
    """The very descriptions that it is likened to, by name. If None, any in the library may be meant."""

    def __new__(
        cls, text: str, corrections: Iterable[Mention] = (), likened: Mapping[str, str] | None = None
    ) -> "Wording":
        wording = super().__new__(cls, text)
        wording.corrections, wording.likened = tuple(corrections), likened
        return wording


def corrections_of(description: str) -> tuple[Mention, ...]:
    return description.corrections if isinstance(description, Wording) else ()


def lenders_of(description: str, library: Mapping[str, str]) -> Mapping[str, str]:
    """The descriptions, by name, that this one may be likened to."""
    likened = description.likened if isinstance(description, Wording) else None
    return library if likened is None else likened


def corrected(mentions: Iterable[Mention], corrections: Sequence[Mention]) -> list[Mention]:
    """The reader's mentions, with each that a correction touches replaced by it, in the text's order."""
    kept = [m for m in mentions if not any(m.overlaps(c.start, c.end) for c in corrections)]
    return sorted([*kept, *corrections], key=lambda mention: mention.start)


def carried_over(corrections: Iterable[Mention], before: str, after: str) -> tuple[Mention, ...]:
    """The corrections of `before`, moved to their words in `after`. One whose words are gone is dropped."""
    old, new = ([word for word in WORD.finditer(text) if word[0].strip()] for text in (before, after))
    blocks = Indel.opcodes(
        *([word[0].lower() for word in words] for words in (old, new))
    ).as_matching_blocks()
    moved_to = {block.a + step: block.b + step for block in blocks for step in range(block.size)}
    carried = []
    for correction in corrections:
        own = [index for index, word in enumerate(old) if correction.overlaps(*word.span())]
        words = before[correction.start : correction.end]
        places = [moved_to[index] for index in own if index in moved_to]
        if places and len(own) == len(places) == places[-1] - places[0] + 1:
            start = correction.start + new[places[0]].start() - old[own[0]].start()
            end = correction.end + new[places[-1]].end() - old[own[-1]].end()
            carried.append(replace(correction, start=start, end=end))
        elif before.count(words) == after.count(words) == 1 and _sentence_survives(correction, before, after):
            start = after.index(words)  # its sentence was cut and pasted
            carried.append(replace(correction, start=start, end=start + len(words)))
    return tuple(sorted(carried, key=lambda correction: correction.start))


def _sentence_survives(correction: Mention, before: str, after: str) -> bool:
    return any(correction.overlaps(*span) and before[slice(*span)] in after for span in sentences(before))


def to_stored(correction: Mention, description: str) -> dict[str, Any]:
    """With its words, for whoever reads the file, and without what it leaves open."""
    said = {name: value for name, value in correction.attributes().items() if value != ATTRIBUTES[name][0]}
    words = description[correction.start : correction.end]
    return {"words": words, "start": correction.start, "sign": correction.sign, **said}


def from_stored(stored: Mapping[str, Any], description: str) -> Mention:
    """Raises `ValueError`, which says what is wrong."""
    words, start, sign = (stored.get(key) for key in ("words", "start", "sign"))
    if not (isinstance(words, str) and words and isinstance(start, int) and isinstance(sign, str)):
        raise ValueError("a correction needs words, start and sign")
    # Someone may have edited the description in the file, so the nearest occurrence counts.
    starts = [at for at in range(len(description)) if description.startswith(words, at)]
    if not starts:
        raise ValueError(f'a correction is of the words "{words}", which its description does not have')
    said = {name: stored.get(name, values[0]) for name, values in ATTRIBUTES.items()}
    for name, value in said.items():
        if value not in ATTRIBUTES[name]:
            raise ValueError(
                f"a correction's {name} is {value}, and not one of {', '.join(ATTRIBUTES[name])}"
            )
    nearest = min(starts, key=lambda at: abs(at - start))
    return Mention.of(nearest, nearest + len(words), sign, said)

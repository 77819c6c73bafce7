"""A clinician's corrections to how her description was read. Each is a mention that overrules the reader."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from zsdx.language.mention import ATTRIBUTES, Mention
from zsdx.language.rewording import Rewording

IGNORED = "ignored"
"""The sign of a correction which says that its words name none."""
_Read = Callable[[str], Sequence[Mention]]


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
    moved = filter(None, map(Rewording(before, after).moved, corrections))
    return tuple(sorted(moved, key=lambda correction: correction.start))


def _uncorrected(correction: Mention, text: str, read: _Read) -> list[tuple[str, dict[str, str]]]:
    """What the reader makes of its words. Where it sees no sign, it is asked with the sign's name there."""
    start, end = correction.start, correction.end
    if correction.sign != IGNORED and not any(mention.overlaps(start, end) for mention in read(text)):
        text, end = text[:start] + correction.sign + text[end:], start + len(correction.sign)
    return [(mention.sign, mention.attributes()) for mention in read(text) if mention.overlaps(start, end)]


def lapsed(corrections: Iterable[Mention], before: str, after: str, read: _Read) -> list[Mention]:
    """The corrections of `before` whose words are gone, or whose own sentence says something else of them.

    `read` gives the reader's mentions in a text. It is asked only about sentences that were edited, since an
    edit elsewhere can sway it too.
    """
    rewording, read = Rewording(before, after), cache(read)

    def holds(correction: Mention) -> bool:
        if not (moved := rewording.moved(correction)):
            return False
        if not rewording.changes_sentence_of(correction):
            return True
        return _uncorrected(correction, before, read) == _uncorrected(moved, after, read)

    return [correction for correction in corrections if not holds(correction)]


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

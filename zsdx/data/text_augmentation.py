"""Random changes to a marked description that keep its marks true."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from random import Random

from zsdx.data.markup import MarkedText
from zsdx.data.phrases import wordings
from zsdx.data.sign_table import SignTable
from zsdx.language.mention import Mention, Place
from zsdx.signs import ABNORMAL

_SIDE_WORDS = [
    ("left", "right"),
    ("lt", "rt"),
    ("l", "r"),
    *((f"l{part}", f"r{part}") for part in ("ul", "ll", "uz", "mz", "lz")),
]
_MIRRORED = dict(_SIDE_WORDS) | {right: left for left, right in _SIDE_WORDS}
_SIDE = re.compile(rf"(?<![\w/])({'|'.join(_MIRRORED)})(?![\w/])", re.IGNORECASE)
# What lies on one side only has no mirror image, and nor has "left untreated".
_NO_MIRROR_IMAGE = re.compile(
    r"lingul|middle lobe|\b[lr]ml\b|ventric|atri|heart|paratrach"
    r"|(is|was|are|be|he) left|left untreated|right away",
    re.IGNORECASE,
)
_KEYS = "abcdefghilmnoprstuy"


def _rewritten(marked: MarkedText, start: int, end: int, words: str) -> MarkedText:
    """With these words in place of a stretch that lies wholly inside or outside each mention."""
    shift = len(words) - (end - start)
    mentions = (
        replace(
            m, start=m.start + (shift if m.start >= end else 0), end=m.end + (shift if m.end >= end else 0)
        )
        for m in marked.mentions
    )
    return replace(marked, text=marked.text[:start] + words + marked.text[end:], mentions=tuple(mentions))


def _substituted(marked: MarkedText, pattern: re.Pattern[str], change: Callable[[str], str]) -> MarkedText:
    edges = {edge for mention in marked.mentions for edge in (mention.start, mention.end)}
    for found in reversed(list(pattern.finditer(marked.text))):
        if not any(found.start() < edge < found.end() for edge in edges):
            marked = _rewritten(marked, *found.span(), change(found[0]))
    return marked


def mirrored(marked: MarkedText) -> MarkedText:
    sided = any(mention.place.side in ("left", "right") for mention in marked.mentions)
    if not sided or _NO_MIRROR_IMAGE.search(marked.text):
        return marked
    marked = _substituted(marked, _SIDE, lambda word: _MIRRORED[word.lower()])
    mentions = (
        replace(m, place=replace(m.place, side=_MIRRORED.get(m.place.side, m.place.side)))
        for m in marked.mentions
    )
    return replace(marked, mentions=tuple(mentions))


@cache
def _names(sign: str) -> frozenset[str]:
    return frozenset(name for template in wordings(sign) for name in template)


@cache
def _signs(placed: bool) -> list[str]:
    """Those that can stand in a mark which has a place, or in one which has none."""
    rows = SignTable.read().rows
    return [row.name for row in rows if not placed or (row.regional and row.name != ABNORMAL)]


def _is_plain_name(marked: MarkedText, mention: Mention) -> bool:
    """Whether another noun phrase can stand in its place, with the mark's attributes still true."""
    words = marked.text[mention.start : mention.end].lower()
    alone = not (marked.text[mention.start - 1 : mention.start] + marked.text[mention.end :][:1]).strip(
        " .,;:\n"
    )
    return (
        alone and mention.place.spread == "any" and words in _names(mention.sign) and len(words.split()) < 3
    )


def with_other_signs(marked: MarkedText, random: Random, share: float) -> MarkedText:
    """Polarity and place must be read from the sentence, and not guessed from the sign."""
    for index in range(len(marked.mentions)):
        mention = marked.mentions[index]
        if random.random() < share and _is_plain_name(marked, mention):
            placed = mention.place != Place() or mention.size != "any"
            sign = random.choice(_signs(placed))
            freely = random.random() < 0.2 and wordings(sign, "paraphrases")
            words = random.choice(random.choice(freely or wordings(sign) or [[sign]]))
            marked = _rewritten(marked, mention.start, mention.end, words)
            mentions = list(marked.mentions)
            mentions[index] = replace(mentions[index], sign=sign)
            marked = replace(marked, mentions=tuple(mentions))
    return marked


def _mistyped(word: str, random: Random) -> str:
    at = random.randrange(1, len(word) - 1)
    slips = ("", word[at] * 2, random.choice(_KEYS))
    return word[:at] + random.choice(slips) + word[at + 1 :] if random.random() < 0.15 else word


def _wrapped(marked: MarkedText, random: Random) -> MarkedText:
    """Line breaks in mid-sentence, as in text that was copied from a PDF."""
    if "\n" in marked.text:
        return marked
    width = random.randint(25, 75)
    text = re.sub(rf"(.{{{width}}}\S*) ", "\\1\n", marked.text)
    return replace(marked, text=text)


def joined(texts: Sequence[MarkedText], between: str) -> MarkedText:
    text, mentions = "", []
    for marked in texts:
        text += between if text else ""
        mentions += [replace(m, start=m.start + len(text), end=m.end + len(text)) for m in marked.mentions]
        text += marked.text
    return MarkedText(text, tuple(mentions))


def augmented(marked: MarkedText, random: Random) -> MarkedText:
    if random.random() < 0.5:
        marked = mirrored(marked)
    marked = with_other_signs(marked, random, 0.25)
    if random.random() < 0.08:
        marked = _substituted(marked, re.compile(r"[A-Za-z]{6,}"), lambda word: _mistyped(word, random))
    if random.random() < 0.05:
        marked = _wrapped(marked, random)
    if random.random() < 0.15:
        marked = replace(marked, text=marked.text.removesuffix("."))
    return marked

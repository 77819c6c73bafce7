"""Where the words of a description went when it was edited."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from rapidfuzz.distance import Indel

from zsdx.language.mention import Mention
from zsdx.language.words import WORD, sentences


class _Word(NamedTuple):
    number: int
    start: int
    end: int
    text: str


def _words(text: str) -> list[_Word]:
    found = (word for word in WORD.finditer(text) if word[0].strip())
    return [_Word(number, *word.span(), word[0].lower()) for number, word in enumerate(found)]


def _by_sentence(words: Sequence[_Word], text: str) -> list[list[_Word]]:
    """A mark before a sentence, as in "?effusion", is part of it."""
    ends = [end for _, end in sentences(text)]
    return [list(own) for _, own in groupby(words, lambda word: bisect_right(ends, word.start))]


def _matched_in_order(old: Sequence[Hashable], new: Sequence[Hashable]) -> dict[int, int]:
    blocks = Indel.opcodes(old, new).as_matching_blocks()
    return {block.a + step: block.b + step for block in blocks for step in range(block.size)}


def _matched_anywhere(old: Sequence[Hashable], new: Sequence[Hashable]) -> dict[int, int]:
    """Those that kept their order go first, so that twins do not change places."""
    matched = _matched_in_order(old, new)
    free: dict[Hashable, list[int]] = defaultdict(list)
    for index in sorted(set(range(len(new))) - set(matched.values())):
        free[new[index]].append(index)
    for index, each in enumerate(old):
        if index not in matched and free[each]:
            matched[index] = free[each].pop(0)
    return matched


def _in_unchanged_sentences(old: list[list[_Word]], new: list[list[_Word]]) -> dict[_Word, _Word]:
    old_texts, new_texts = ([" ".join(word.text for word in own) for own in each] for each in (old, new))
    matched = _matched_anywhere(old_texts, new_texts)
    return {was: now for a, b in matched.items() for was, now in zip(old[a], new[b], strict=True)}


class Rewording:
    """Unchanged sentences are matched whole, wherever they moved, and only the rest word by word."""

    def __init__(self, before: str, after: str) -> None:
        self._old, new = _words(before), _words(after)
        self._unchanged = _in_unchanged_sentences(_by_sentence(self._old, before), _by_sentence(new, after))
        old_rest = [word for word in self._old if word not in self._unchanged]
        new_rest = sorted(set(new) - set(self._unchanged.values()))
        matched = _matched_in_order([word.text for word in old_rest], [word.text for word in new_rest])
        self._moved_to = self._unchanged | {old_rest[a]: new_rest[b] for a, b in matched.items()}

    def _own(self, mention: Mention) -> list[_Word]:
        return [word for word in self._old if mention.overlaps(word.start, word.end)]

    def moved(self, mention: Mention) -> Mention | None:
        """The mention at its words' new place. None if they are gone, or have been parted."""
        own = self._own(mention)
        if not own or not all(word in self._moved_to for word in own):
            return None
        places = [self._moved_to[word] for word in own]
        if any(place.number != places[0].number + step for step, place in enumerate(places)):
            return None
        start, end = (
            mention.start + places[0].start - own[0].start,
            mention.end + places[-1].end - own[-1].end,
        )
        return replace(mention, start=start, end=end)

    def changes_sentence_of(self, mention: Mention) -> bool:
        return any(word not in self._unchanged for word in self._own(mention))

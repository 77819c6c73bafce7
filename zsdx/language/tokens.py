"""Typed text to the encoder's tokens, each with its place in the text as it was typed."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rapidfuzz import process
from rapidfuzz.distance import OSA
from tokenizers import Tokenizer

from zsdx.language.likeness import Likeness
from zsdx.language.words import WORD

# The encoder's vocabulary has no ticks or white space, and lists and checklists depend on both.
_READ_AS = {
    "[x]": "✓✔☑✅☒",
    "[ ]": "✗✘❌☐□",
    "'": "’‘`",
    "-": "–—‑−",
    '"': "“”",
    "•": "·▪◦●‣\uf0b7",
    "¶": "\n\r",
    "|": "\t",
}
_SYMBOLS = {symbol: plain for plain, symbols in _READ_AS.items() for symbol in symbols}
# A user's name for a disease means nothing to the encoder, so it reads this in its place.
_STAND_IN = "influenza"
_SHORTEST_CORRECTED = 5


@dataclass(frozen=True)
class Token:
    id: int
    start: int
    end: int
    word: int
    """Which of the text's words it is a piece of."""


class Splitter:
    def __init__(self, base: Path, lexicon: Sequence[str]) -> None:
        """`lexicon` has the words that typing slips are corrected to, the commonest first."""
        self._tokenizer = Tokenizer.from_file(str(base / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self.first, self.last = self._tokenizer.encode("").ids
        self._tokenizer.encode_special_tokens = True  # "<mask>" in a description is text
        self.lexicon = lexicon
        self._known = frozenset(lexicon)

    def _spelt(self, word: str) -> str:
        """A word that the encoder never met, corrected if it is one slip from a word that it did."""
        word = _SYMBOLS.get(word[0]) or unicodedata.normalize("NFKC", word).lower()
        if len(word) < _SHORTEST_CORRECTED or word in self._known or self._tokenizer.token_to_id(word):
            return word
        nearest = process.extractOne(word, self.lexicon, scorer=OSA.distance, score_cutoff=1)
        return nearest[0] if nearest else word

    def tokens(self, text: str, likened: Sequence[Likeness] = ()) -> list[Token]:
        words = [(name.start, name.end, _STAND_IN) for name in likened]
        words += [
            (*word.span(), self._spelt(word[0]))
            for word in WORD.finditer(text.rstrip())
            if not any(name.start <= word.start() < name.end for name in likened)
        ]
        words.sort()
        pieces = self._tokenizer.encode(
            [spelt for *_, spelt in words], is_pretokenized=True, add_special_tokens=False
        )
        tokens = []
        for id, word, offsets in zip(pieces.ids, pieces.word_ids, pieces.offsets, strict=True):
            assert word is not None  # only special tokens have none
            start, end, spelt = words[word]
            # A corrected word may be longer or shorter than the one that was typed.
            first, last = (start + round(offset * (end - start) / len(spelt)) for offset in offsets)
            tokens.append(Token(id, first, last, word))
        return tokens

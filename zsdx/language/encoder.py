"""Description to disease. This half is computed once per description, whatever film it meets."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import torch
from rapidfuzz import process
from rapidfuzz.distance import OSA
from torch import Tensor

from zsdx.config import MAX_DESCRIPTION
from zsdx.errors import DescriptionError
from zsdx.language.clause import (
    ATTRIBUTES,
    NOT_LEARNED,
    OTHER_LANGUAGE,
    PLACE_ONLY,
    UNCLEAR,
    UNUSED,
    Clause,
    Place,
)
from zsdx.language.corrections import lenders_of
from zsdx.language.linking import Draft, link
from zsdx.language.network import KINDS, SIGN_NAMES, Encoded, TextNet
from zsdx.language.sentences import LIKE, split_sentences, words
from zsdx.parallel import chunks
from zsdx.signs import Vocabulary

_MOST_BORROWED = 100
_SURE = 0.5
_TOGETHER = 16  # sentences
_LEAD = re.compile(r"^(?:[,/&\s]|\b(?:and|but)\b(?!/))+", re.IGNORECASE)


class _Word(NamedTuple):
    start: int
    spelt: str
    likened_to: str = ""


def _is_latin(sentence: str) -> bool:
    letters = [c for c in sentence if c.isalpha()]
    return 2 * sum(ord(c) > 0x24F for c in letters) <= len(letters)


class TextEncoder:
    def __init__(self, net: TextNet, lexicon: Sequence[str], vocabulary: Vocabulary, anchors: Tensor) -> None:
        """`vocabulary` and `anchors` are those of the image model that it reads for."""
        self.net = net
        self.lexicon = lexicon
        self._vocabulary, self._anchors = vocabulary, anchors
        self._to_vocabulary = torch.tensor(
            [[float(sign.trained and sign.name == name) for sign in vocabulary] for name in SIGN_NAMES]
        )
        self._known = frozenset(lexicon)

    def clauses(self, text: str, library: Mapping[str, str], depth: int = 3) -> tuple[Clause, ...]:
        """The clauses of a description. `library` holds the diseases that it may be likened to.

        Those may be likened to others in turn, `depth` times over.
        """
        if len(text) > MAX_DESCRIPTION:
            raise DescriptionError(
                f"The description has {len(text):,} characters. The limit is {MAX_DESCRIPTION:,}."
            )
        library = lenders_of(text, library)
        sentences = split_sentences(text)
        drafts = self._drafts(sentences, library)
        foreign = sum(
            len(draft.clause.text) for row in drafts for draft in row if draft.kind == OTHER_LANGUAGE
        )
        # Half understood is worse than refused: the missed word may be a "no".
        if 3 * foreign > sum(map(len, sentences)):
            return tuple(Clause(sentence, reason=UNUSED[OTHER_LANGUAGE]) for sentence in sentences)

        @cache
        def borrowed(name: str) -> tuple[Clause, ...]:
            others = {other: words for other, words in library.items() if other != name and depth > 1}
            return self.clauses(library[name], others, depth - 1)[:_MOST_BORROWED]

        return link(drafts, self._vocabulary, self._anchors, borrowed)

    def _spelt(self, word: str) -> str:
        """A word that the encoder never met, corrected if it is one slip from a word that it did."""
        word = word.lower()
        if len(word) < 5 or word in self._known or self.net.tokenizer.token_to_id(word) is not None:
            return word
        nearest = process.extractOne(
            word, self.lexicon, scorer=OSA.distance, score_cutoff=1 if len(word) < 11 else 2
        )
        return nearest[0] if nearest else word

    def _words(self, sentence: str, library: Mapping[str, str]) -> list[_Word]:
        tokens = [_Word(word.start(), self._spelt(word[0])) for word in words(sentence)]
        for name in sorted(library, key=len, reverse=True):
            if found := re.search(rf"{LIKE.pattern}({re.escape(name)})(?!\w)", sentence, re.IGNORECASE):
                # A user's name for a disease means nothing to the encoder, so it reads a stand-in.
                start, end = found.span(1)
                others = [token for token in tokens if not start <= token.start < end]
                return sorted([*others, _Word(start, "disease", name)])
        return tokens

    @torch.no_grad()
    def _drafts(self, sentences: Sequence[str], library: Mapping[str, str]) -> list[list[Draft]]:
        tokens = {sentence: self._words(sentence, library) for sentence in filter(_is_latin, sentences)}
        read = {s: [Draft(Clause(s, reason=UNUSED[OTHER_LANGUAGE]), OTHER_LANGUAGE)] for s in sentences}
        # By length, since the short ones are padded to the longest beside them.
        for some in chunks(sorted(tokens, key=len), _TOGETHER):
            encoded = self.net.encode([[token.spelt for token in tokens[sentence]] for sentence in some])
            read |= {s: self._split(s, tokens[s], encoded.only(row)) for row, s in enumerate(some)}
        return [read[sentence] for sentence in sentences]

    def _split(self, sentence: str, tokens: Sequence[_Word], encoded: Encoded) -> list[Draft]:
        starting = encoded.first & (self.net.starts(encoded.states)[..., 0] > 0)
        cuts = sorted({0, *encoded.words[starting].tolist(), len(tokens)})
        # A stretch of bare punctuation belongs to the clause before it.
        cuts = [
            cut for cut, end in pairwise(cuts) if not cut or any(t.spelt.isalnum() for t in tokens[cut:end])
        ] + cuts[-1:]
        spans = [(0, start, end) for start, end in pairwise(cuts)]
        kinds, attributes = self.net(encoded, spans)
        offsets = [token.start for token in tokens] + [len(sentence)]
        return [
            self._draft(
                _LEAD.sub("", sentence[offsets[start] : offsets[end]]).rstrip(" ,"),
                kinds[row].softmax(0).cpu(),
                {
                    name: values[int(logits[row].argmax())]
                    for (name, values), logits in zip(ATTRIBUTES.items(), attributes, strict=True)
                },
                max(token.likened_to for token in tokens[start:end]),
            )
            for row, (_, start, end) in enumerate(spans)
        ]

    def _draft(self, text: str, shares: Tensor, said: dict[str, str], likened_to: str) -> Draft:
        polarity, join, size = said.pop("polarity"), said.pop("join"), said.pop("size")
        clause = Clause(
            text,
            "absent" if polarity == "rare" else polarity,
            polarity != "rare",
            Place(**said),
            join == "or",
            size,
        )
        kind = KINDS[int(shares.argmax())]
        if kind == PLACE_ONLY and not clause.place.stated():
            kind = "unrelated"
        if kind in SIGN_NAMES and not self._vocabulary.sees(kind):
            kind = NOT_LEARNED
        if kind in UNUSED:
            return Draft(replace(clause, reason=UNUSED[kind]), kind, likened_to)
        # The embedding blends the few signs that the words lie near, and drops the rest as noise.
        near = shares[: len(SIGN_NAMES)] @ self._to_vocabulary
        near = near * (near > 0.2)
        if near.sum() < _SURE:
            return Draft(replace(clause, reason=UNCLEAR), "", likened_to)
        checked = all(sign.checked for sign, share in zip(self._vocabulary, near, strict=True) if share)
        embedding = near / near.sum() @ self._anchors
        clause = replace(clause, sign=kind, checked=checked, embedding=embedding)
        return Draft(clause, kind, likened_to, sign=self._vocabulary[kind])

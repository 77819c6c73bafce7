"""Description to clauses. This half is computed once per description, whatever film it meets."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import torch
from torch import Tensor

from zsdx.config import MAX_DESCRIPTION
from zsdx.errors import DescriptionError
from zsdx.language.borrowing import borrowed, without_overruled
from zsdx.language.clause import (
    IGNORED_BY_USER,
    MAY_BE_NORMAL,
    NO_SIGN,
    NOT_ENGLISH,
    NOT_IN_LIBRARY,
    NOT_SEEN,
    Clause,
)
from zsdx.language.corrections import IGNORED, corrected, corrections_of, lenders_of
from zsdx.language.likeness import likenesses
from zsdx.language.mention import LIKENESS, OTHER_FINDING, Mention, Place
from zsdx.language.reader import Reader
from zsdx.language.tokens import Token
from zsdx.language.words import sentences, whole_words
from zsdx.signs import ABNORMAL, Vocabulary

_MOST_FOREIGN = 1 / 3


def _foreign_sentences(text: str, foreign: Sequence[Token]) -> list[tuple[int, int]]:
    def is_foreign(start: int, end: int) -> bool:
        own = sum(token.end - token.start for token in foreign if start <= token.start < end)
        return own > _MOST_FOREIGN * len("".join(text[start:end].split()))

    # Half understood is worse than refused: the missed word may be a "no".
    all_of_it = is_foreign(0, len(text))
    return [span for span in sentences(text) if all_of_it or is_foreign(*span)]


def _without_normal_film(clauses: list[Clause]) -> list[Clause]:
    """Beside signs, "often normal" or "otherwise normal" would count against every film that shows them."""
    if all(clause.polarity == "absent" for clause in clauses if clause.used):
        return clauses
    return [
        replace(clause, embedding=None, reason=MAY_BE_NORMAL)
        if clause.sign == ABNORMAL and clause.polarity == "absent" and not clause.place.stated()
        else clause
        for clause in clauses
    ]


def _rejoined(clauses: Sequence[Clause]) -> tuple[Clause, ...]:
    """In "a large hilum or a mass", the mass must not become an alternative to the sign before the hilum."""
    result, any_used = [], False
    for clause in clauses:
        any_used = any_used and clause.alternative
        result.append(replace(clause, alternative=False) if clause.used and not any_used else clause)
        any_used = any_used or clause.used
    return tuple(result)


class TextEncoder:
    """Puts what the reader marks into the space of one image model, whose signs and anchors these are."""

    def __init__(self, reader: Reader, vocabulary: Vocabulary, anchors: Tensor) -> None:
        self.reader = reader
        self._vocabulary, self._anchors = vocabulary, anchors

    @property
    def signs(self) -> tuple[str, ...]:
        """Every sign that a clause can name: the image model's, then those that only the reader knows."""
        return tuple(dict.fromkeys([*self._vocabulary.names, *self.reader.config.signs]))

    def clauses(self, text: str, library: Mapping[str, str], depth: int = 3) -> tuple[Clause, ...]:
        """The clauses of a description. `library` holds the diseases that it may be likened to.

        Those may be likened to others in turn, `depth` times over.
        """
        if len(text) > MAX_DESCRIPTION:
            raise DescriptionError(
                f"The description has {len(text):,} characters. The limit is {MAX_DESCRIPTION:,}."
            )
        library = lenders_of(text, library)
        likened, corrections = likenesses(text, library), corrections_of(text)
        found, foreign = self.reader.mark(text, likened)
        not_english = _foreign_sentences(text, foreign)
        english = (mention for mention in found if not any(mention.overlaps(*span) for span in not_english))
        mentions = corrected(english, corrections)

        by_start: dict[int, list[Clause]] = defaultdict(list)
        for start, end in sentences(text):
            if not any(mention.overlaps(start, end) for mention in mentions):
                reason = NOT_ENGLISH if (start, end) in not_english else NO_SIGN
                by_start[start].append(Clause(" ".join(text[start:end].split()).rstrip("."), reason=reason))
        for mention in mentions:
            clause, theirs = self._clause(text, mention, mention in corrections), []
            name = next((name for start, end, name in likened if mention.overlaps(start, end)), None)
            if name and not mention.denied and (mention.sign == LIKENESS or not clause.corrected):
                others = {other: words for other, words in library.items() if other != name and depth > 1}
                lent = self.clauses(library[name], others, depth - 1)
                theirs = borrowed(lent, name, mention.place, self._vocabulary)
            by_start[mention.start] += theirs or [clause]
        in_order = [clause for start in sorted(by_start) for clause in by_start[start]]
        return _rejoined(_without_normal_film(without_overruled(in_order)))

    def _clause(self, text: str, mention: Mention, by_user: bool) -> Clause:
        clause = Clause(
            " ".join(whole_words(text, mention.start, mention.end).split()),
            polarity="absent" if mention.denied else mention.polarity,
            firm=mention.polarity != "rare",
            place=mention.place,
            alternative=mention.join == "or" and not mention.denied,
            size=mention.size,
            stage=mention.stage,
            confidence=mention.confidence,
            doubtful=mention.confidence < self.reader.config.doubtful_below,
            corrected=by_user,
            mention=mention,
        )
        if mention.sign in (IGNORED, LIKENESS):
            return replace(clause, reason=IGNORED_BY_USER if mention.sign == IGNORED else NOT_IN_LIBRARY)
        if mention.sign not in (*self.signs, OTHER_FINDING):
            raise DescriptionError(
                f'"{clause.text}" was corrected to {mention.sign}, which is no known sign.'
            )
        if not self._vocabulary.sees(mention.sign):
            return replace(clause, sign=mention.sign, reason=NOT_SEEN)
        sign = self._vocabulary[mention.sign]
        blend = {name: share for name, share in mention.blend if self._vocabulary.sees(name)} or {
            sign.name: 1
        }
        shares = torch.tensor([blend.get(name, 0.0) for name in self._vocabulary.names])
        return replace(
            clause,
            sign=sign.name,
            # The scorer finds no side of a heart, and a lump's size is the choice of nodule or mass.
            place=clause.place if sign.regional else Place(),
            size="any" if sign.form == "lump" else clause.size,
            checked=all(self._vocabulary[name].checked for name in blend),
            embedding=shares / shares.sum() @ self._anchors,
        )

"""Clauses that lean on others: "Mostly at the bases.", "the other lung is clear", "like X"."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from torch import Tensor

from zsdx.language.clause import PLACE_ONLY, Clause, Place
from zsdx.signs import Sign, Vocabulary


@dataclass
class Draft:
    """A clause as read within its own sentence."""

    clause: Clause
    kind: str
    likened_to: str = ""
    borrowed: bool = False
    sign: Sign | None = None

    @property
    def placeable(self) -> bool:
        return self.sign is not None and self.sign.regional and self.clause.polarity != "absent"


def _subjects(drafts: list[Draft]) -> list[Draft]:
    """What a place that stands alone is about."""
    placeable = [draft for draft in drafts if draft.placeable]
    return [draft for draft in placeable if draft.clause.polarity == "present"] or placeable


def _move(subjects: list[Draft], clause: Clause) -> None:
    for draft in subjects:
        own = draft.clause.place
        if draft.borrowed and clause.place.side == "both" and own.spread == "focal":
            own = replace(own, spread="any")  # "in one lobe" does not survive a move to both lungs
        draft.clause = replace(
            draft.clause, place=clause.place.over(own) if draft.borrowed else own.over(clause.place)
        )


def _place(subjects: list[Draft], clause: Clause) -> None:
    _move(subjects, clause)
    subjects[-1].clause = replace(subjects[-1].clause, text=f"{subjects[-1].clause.text}; {clause.text}")


def _borrow(draft: Draft, theirs: tuple[Clause, ...], vocabulary: Vocabulary) -> list[Draft]:
    """Another disease's clauses, moved to the place that this clause gives."""
    borrowed = [
        Draft(
            replace(c, text=f"{c.text} (from {draft.likened_to})"),
            c.sign,
            borrowed=True,
            sign=vocabulary[c.sign],
        )
        for c in theirs
        if c.used
    ]
    _move(_subjects(borrowed), draft.clause)
    return borrowed


def _spared(clause: Clause, subjects: list[Draft], vocabulary: Vocabulary, anchors: Tensor) -> Draft:
    """The sign that is being spoken of, or failing that any shadow, is absent from this place."""
    signs = {draft.clause.sign for draft in subjects}
    sign = vocabulary[signs.pop() if len(signs) == 1 else vocabulary.opacity]
    embedding = anchors[vocabulary.index(sign.name)]
    clause = replace(clause, sign=sign.name, checked=sign.checked, embedding=embedding, reason="")
    return Draft(clause, sign.name, sign=sign)


def _opposite(clause: Clause, subjects: list[Draft]) -> Clause:
    sides = {draft.clause.place.side for draft in subjects}
    side = "right" if sides == {"left"} else "left" if sides == {"right"} else "one"
    return replace(clause, place=replace(clause.place, side=side))


def _beside(clause: Clause, before: list[Draft], vocabulary: Vocabulary) -> Clause:
    """The place of the last sign named, as in "with an effusion on that side"."""
    own = replace(clause.place, side="any")
    lies = vocabulary[clause.sign].lies if clause.used else ""
    last = next((draft.clause for draft in reversed(before) if draft.placeable), None)
    if last is None or (last.place.side == "both" and lies == "pleura"):
        return replace(clause, place=own)
    shared = last.place if vocabulary[last.sign].lies == lies == "lungs" else Place(last.place.side)
    return replace(
        clause, place=own.over(shared if last.sign == clause.sign else replace(shared, spread="any"))
    )


def link(
    sentences: list[list[Draft]],
    vocabulary: Vocabulary,
    anchors: Tensor,
    clauses_of: Callable[[str], tuple[Clause, ...]],
) -> tuple[Clause, ...]:
    linked: list[Draft] = []
    subjects: list[Draft] = []
    for sentence in sentences:
        start = len(linked)
        for draft in sentence:
            if draft.clause.place.side == "other":
                draft.clause = _opposite(draft.clause, subjects)
            elif draft.clause.place.side == "same":
                draft.clause = _beside(draft.clause, linked, vocabulary)
            bare_place = draft.kind == PLACE_ONLY and draft.clause.place.stated()
            if draft.likened_to and draft.clause.polarity != "absent":
                linked += _borrow(draft, clauses_of(draft.likened_to), vocabulary) or [draft]
            elif bare_place and draft.clause.polarity == "absent":
                linked.append(_spared(draft.clause, subjects, vocabulary, anchors))
            elif bare_place and subjects:
                _place(subjects, draft.clause)
            else:
                linked.append(draft)
            subjects = _subjects(linked[start:]) or subjects
    # A place that came before any sign, as in a checklist, is about them all.
    for draft in [d for d in linked if d.kind == PLACE_ONLY and d.clause.place.stated() and subjects]:
        _place(_subjects(linked), draft.clause)
        linked.remove(draft)
    # "Like X, but with an effusion" overrides what X says about effusions.
    own = {
        d.clause.sign
        for d in linked
        if not d.borrowed and not (d.clause.polarity == "absent" and d.clause.place.stated())
    }
    return tuple(draft.clause for draft in linked if not (draft.borrowed and draft.clause.sign in own))

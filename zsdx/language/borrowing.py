"""Clauses that one disease borrows from another: "like lobar pneumonia, but in both lungs"."""

from collections.abc import Sequence
from dataclasses import replace

from zsdx.language.clause import Clause
from zsdx.language.mention import Place
from zsdx.signs import Vocabulary

_MOST_BORROWED = 100


def _moved(own: Place, to: Place) -> Place:
    if to.side == "both" and own.spread == "focal":
        own = replace(own, spread="any")  # "in one lobe" does not survive a move to both lungs
    return to.over(own)


def borrowed(theirs: Sequence[Clause], name: str, place: Place, vocabulary: Vocabulary) -> list[Clause]:
    """The clauses of the disease `name`, with its main signs moved to `place`."""
    clauses = [clause for clause in theirs if clause.sign][:_MOST_BORROWED]
    movable = [c for c in clauses if c.used and c.polarity != "absent" and vocabulary[c.sign].regional]
    main = [clause for clause in movable if clause.polarity == "present"] or movable
    return [
        replace(
            clause,
            text=f"{clause.text} (from {name})",
            place=_moved(clause.place, place) if clause in main else clause.place,
            mention=None,
        )
        for clause in clauses
    ]


def without_overruled(clauses: Sequence[Clause]) -> list[Clause]:
    """In "like X, but with an effusion", what X says about effusions is dropped."""
    own = {
        c.sign for c in clauses if c.mention and c.sign and not (c.polarity == "absent" and c.place.stated())
    }
    return [clause for clause in clauses if clause.mention or clause.sign not in own]

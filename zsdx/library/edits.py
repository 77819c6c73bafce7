"""Putting together two edits of one disease, such as from two tabs."""

from dataclasses import replace
from enum import StrEnum

from zsdx.library.entry import Entry


class Field(StrEnum):
    """What can be edited apart from the rest. A description goes with its corrections."""

    NAME = "name"
    DESCRIPTION = "description"
    CAUTION = "caution"

    def differs(self, first: Entry, second: Entry) -> bool:
        if self is Field.DESCRIPTION and first.corrections != second.corrections:
            return True
        return bool(getattr(first, self) != getattr(second, self))


def changes(before: Entry, after: Entry) -> list[Field]:
    return [field for field in Field if field.differs(before, after)]


def clashes(start: Entry, mine: Entry, theirs: Entry) -> list[Field]:
    """What both have changed, each in another way."""
    both = set(changes(start, mine)) & set(changes(start, theirs))
    return [field for field in changes(mine, theirs) if field in both]


def merged(start: Entry, mine: Entry, theirs: Entry) -> Entry:
    """Theirs, with each change that mine made to the start."""
    changed = changes(start, mine)
    return replace(
        theirs.worded_as(mine) if Field.DESCRIPTION in changed else theirs,
        name=mine.name if Field.NAME in changed else theirs.name,
        caution=mine.caution if Field.CAUTION in changed else theirs.caution,
    )

"""The words that she has chosen in her description, and what she can say of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from zsdx.app.draft import Draft
from zsdx.language.corrections import IGNORED
from zsdx.language.mention import ATTRIBUTES, Mention

SIGN = "sign"


def find(words: str, description: str, mentions: Sequence[Mention]) -> tuple[int, int] | None:
    """Where these words first stand in the description, by preference where nothing is marked yet."""
    pattern = r"\s+".join(map(re.escape, words.split()))
    found = [match for match in re.finditer(pattern, description, re.IGNORECASE) if match[0]]

    def fault(match: re.Match[str]) -> tuple[bool, bool]:
        within_a_word = description[match.start() - 1 : match.start()].isalnum()
        return within_a_word, any(mention.overlaps(*match.span()) for mention in mentions)

    return min(found, key=fault).span() if found else None


@dataclass
class Selection:
    draft: Draft
    description: str
    """As it stood when the page was drawn."""
    mention: Mention
    """What the words stand for now. Its sign is empty if they stand for nothing."""

    @classmethod
    def of(cls, draft: Draft, mentions: Sequence[Mention]) -> "Selection | None":
        """Chosen words that touch a mention start from what it says, and will take its place."""
        if not draft.selected:
            return None
        start, end = draft.selected
        touched = [mention for mention in mentions if mention.overlaps(start, end)]
        start, end = min([start, *(m.start for m in touched)]), max([end, *(m.end for m in touched)])
        mention = replace(touched[0], start=start, end=end) if touched else Mention(start, end, "")
        return cls(draft, draft.description, mention)

    @property
    def words(self) -> str:
        return self.description[self.mention.start : self.mention.end]

    @property
    def is_corrected(self) -> bool:
        return any(self.mention.overlaps(c.start, c.end) for c in self.draft.entry.corrections)

    def say(self, **said: str) -> None:
        """Correct it in these respects, and take her word for the rest as it stands."""
        sign = said.pop(SIGN, self.mention.sign)
        self.mention = Mention.of(
            self.mention.start, self.mention.end, sign, self.mention.attributes() | said
        )
        self.draft.correct(self.mention, self.description)

    def confirm(self) -> None:
        self.say()

    def ignore(self) -> None:
        self.say(sign=IGNORED)

    def undo(self) -> None:
        self.draft.undo_correction(self.mention, self.description)


@dataclass
class Aspect:
    """The selection's sign or one of its `ATTRIBUTES`, for a widget to show and set."""

    selection: Selection
    name: str

    @property
    def value(self) -> str:
        mention = self.selection.mention
        return mention.attributes()[self.name] if self.name in ATTRIBUTES else mention.sign

    @value.setter
    def value(self, value: str | None) -> None:
        if value:
            self.selection.say(**{self.name: value})

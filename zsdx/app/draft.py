"""One disease as it stands in the editor, until it is saved."""

from dataclasses import dataclass, field, replace

from zsdx.app.loaded import model_in_callback
from zsdx.config import MAX_DESCRIPTION
from zsdx.language.corrections import carried_over, corrected, lapsed
from zsdx.language.likeness import likenesses
from zsdx.language.mention import Mention
from zsdx.library import Entry, Library, edits


@dataclass(eq=False)
class Draft:
    start: Entry
    """The saved disease that it began as."""
    entry: Entry
    followed: list[edits.Field] = field(default_factory=list)
    """What was changed elsewhere meanwhile, and has been taken in."""
    dropped: list[str] = field(default_factory=list)
    """The words of each correction that her rewording has ended."""
    _selected: tuple[str, Mention] | None = None
    """A description, and a mention that stands for the words that she chose in it."""

    @classmethod
    def of(cls, entry: Entry) -> "Draft":
        return cls(entry, entry)

    @property
    def name(self) -> str:
        return self.entry.name

    @name.setter
    def name(self, name: str) -> None:
        self.entry = replace(self.entry, name=name)

    @property
    def description(self) -> str:
        return self.entry.description

    @description.setter
    def description(self, description: str) -> None:
        gone = lapsed(self.entry.corrections, self.description, description, self._read)
        self.dropped += [self.description[correction.start : correction.end] for correction in gone]
        kept = tuple(correction for correction in self.entry.corrections if correction not in gone)
        self.entry = replace(self.entry, corrections=kept).reworded(description)

    def _read(self, description: str) -> list[Mention]:
        text = description[:MAX_DESCRIPTION]
        reader = model_in_callback().text.reader
        return reader.mark(text, likenesses(text, dict(self.entry.links or ()))).mentions

    @property
    def dropped_notice(self) -> str:
        """Empty if no correction was dropped."""
        if not self.dropped:
            return ""
        words = ", ".join(f"“{words}”" for words in self.dropped)
        return f"Your rewording ended the correction of {words}. Check how the new words are read."

    @property
    def caution(self) -> str:
        return self.entry.caution

    @caution.setter
    def caution(self, caution: str) -> None:
        self.entry = replace(self.entry, caution=caution)

    @property
    def changed(self) -> bool:
        return bool(edits.changes(self.start, self.entry))

    def append(self, sentence: str) -> None:
        words = self.description.rstrip()
        stop = "." if words and not words.endswith(".") else ""
        self.description = f"{words}{stop} {sentence}".strip()

    def use_wording(self, earlier: Entry) -> None:
        self.entry, self.dropped = self.entry.worded_as(earlier), []

    @property
    def selected(self) -> tuple[int, int] | None:
        """Where the words that she is correcting lie, for as long as they are there."""
        if not self._selected:
            return None
        description, words = self._selected
        return next(((m.start, m.end) for m in carried_over([words], description, self.description)), None)

    def select(self, start: int, end: int, description: str) -> None:
        self._selected = description, Mention(start, end, "")

    def deselect(self) -> None:
        self._selected = None

    def correct(self, correction: Mention, description: str) -> None:
        """`description` is the one that the correction was made on. She may have typed since."""
        made = carried_over([correction], description, self.description)
        self.entry = replace(self.entry, corrections=tuple(corrected(self.entry.corrections, made)))
        if (words := description[correction.start : correction.end]) in self.dropped:
            self.dropped.remove(words)

    def undo_correction(self, correction: Mention, description: str) -> None:
        undone = carried_over([correction], description, self.description)
        kept = (c for c in self.entry.corrections if not any(c.overlaps(u.start, u.end) for u in undone))
        self.entry = replace(self.entry, corrections=tuple(kept))

    def undo_corrections(self) -> None:
        self.entry = replace(self.entry, corrections=())

    def clashes(self, library: Library) -> list[edits.Field]:
        """What both this and a save from elsewhere have changed."""
        saved = library.get(self.start.key)
        return edits.clashes(self.start, self.entry, saved) if saved else []

    def follow(self, library: Library) -> None:
        """Take in what was saved elsewhere, unless it clashes."""
        self.start, self.entry = library.up_to_date(self.start), library.up_to_date(self.entry)
        if (saved := library.get(self.start.key)) and not self.clashes(library):
            self.followed = list(dict.fromkeys(self.followed + edits.changes(self.start, saved)))
            self.rebase(saved)

    def rebase(self, saved: Entry) -> None:
        """Make its changes to this saved disease, in place of the one that it began as."""
        self.start, self.entry = saved, edits.merged(self.start, self.entry, saved)

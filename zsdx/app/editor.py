"""What the description editor holds and does. Unsaved words are kept for each disease."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from zsdx.app.loaded import model
from zsdx.app.shelf import Shelf
from zsdx.config import MAX_NAME
from zsdx.errors import ZsdxError
from zsdx.library import Entry, exchange

if TYPE_CHECKING:  # this imports torch, which the first page does not wait for
    from zsdx.language.clause import Disease

NEW = ""


@dataclass
class Draft:
    start: Entry
    """The saved disease that the words began as."""
    name: str
    description: str
    caution: str

    @classmethod
    def of(cls, entry: Entry) -> "Draft":
        return cls(entry, entry.name, entry.description, entry.caution)

    @property
    def entry(self) -> Entry:
        return replace(self.start, name=self.name, description=self.description, caution=self.caution)

    @property
    def changed(self) -> bool:
        return self.entry != self.start


@dataclass
class Editor:
    shelf: Shelf
    key: str = NEW
    """The disease that is open."""
    said: tuple[str, str] = ("", "")
    """What the last action did, and the style to show it in. It is shown once."""
    undo: Entry | None = None
    imports: int = 0
    _asked: str = ""
    _drafts: dict[str, Draft] = field(default_factory=dict)

    @property
    def draft(self) -> Draft:
        saved, draft = self.shelf.library.get(self.key), self._drafts.get(self.key)
        if draft is None or (saved and saved != draft.start and not draft.changed):
            draft = self._drafts[self.key] = Draft.of(saved or Entry("", ""))
        return draft

    @property
    def choices(self) -> dict[str, str]:
        """Names by key. One that another tab has deleted stays while it is open."""
        names = {NEW: "A new disease"} | {entry.key: name for name, entry in self.shelf.entries.items()}
        return names | ({} if self.key in names else {self.key: self.draft.name})

    def preview(self) -> "Disease":
        return self.shelf.disease(
            replace(self.draft.entry, name=self.draft.name.strip()[:MAX_NAME] or "This disease")
        )

    def lookalikes(self, disease: "Disease") -> list[str]:
        from zsdx.scoring.space import lookalikes

        others, _ = self.shelf.scorable(
            [n for n, entry in self.shelf.entries.items() if entry.key != self.key]
        )
        return lookalikes(model().scorer, disease, others)

    def append(self, sentence: str) -> None:
        words = self.draft.description.rstrip()
        self.draft.description = f"{words}{'.' * (words[-1:] not in '.')} {sentence}".strip()

    def ask(self, action: str) -> None:
        """Put off until the run starts, when every box has handed over what was typed in it."""
        self._asked = action

    def act(self) -> None:
        actions: dict[str, Callable[[], str]] = {
            "save": lambda: self._keep(self.shelf.library.save, self.draft.entry),
            "copy": lambda: self._keep(self.shelf.library.add, replace(self.draft.entry, key=NEW)),
            "discard": self._discard,
            "delete": self._delete,
        }
        action, self._asked = actions.get(self._asked), ""
        if action:
            self._try(action)

    def _try(self, action: Callable[[], str]) -> None:
        self.undo = None
        try:
            self.said = action(), "done"
        except ZsdxError as error:
            self.said = str(error), "notice"

    def _keep(self, write: Callable[[Entry], Entry], entry: Entry) -> str:
        self.shelf.disease(entry)
        saved = write(entry)
        self._drafts.pop(self.key, None)
        self.key = saved.key
        self.shelf.want(saved)
        return f"Saved {saved.name}."

    def _discard(self) -> str:
        self._drafts.pop(self.key, None)
        return "The unsaved changes were discarded."

    def _delete(self) -> str:
        self.undo = self.shelf.library.get(self.key) or self.draft.start
        self.shelf.library.delete(self.key)
        self.key = NEW
        return f"Deleted {self.undo.name}."

    def restore(self, entry: Entry) -> None:
        def restore() -> str:
            saved = self.shelf.library.add(entry)
            self.key = saved.key
            return f"Brought back {saved.name}."

        self._try(restore)

    def take(self, files: Sequence[tuple[str, bytes]]) -> None:
        """Add the diseases in description files. Nothing that is there is replaced."""

        def take() -> str:
            entries = [entry for name, data in files for entry in exchange.from_file(name, data)]
            added = self.shelf.library.merge(entries)
            _, problems = self.shelf.scorable([entry.name for entry in added])
            there = f" Already there: {len(entries) - len(added)}." * (len(added) < len(entries))
            return f"Imported: {', '.join(e.name for e in added) or 'nothing'}.{there} {' '.join(problems)}"

        if files:
            self.imports += 1
            self._try(take)

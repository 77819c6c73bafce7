"""What the Diseases page holds and does. Unsaved words are kept for each disease."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from zsdx.app.draft import Draft
from zsdx.app.loaded import model
from zsdx.app.outcome import Outcome
from zsdx.app.shelf import Shelf
from zsdx.config import MAX_NAME
from zsdx.errors import LibraryError, ZsdxError
from zsdx.library import Entry, edits, exchange
from zsdx.library.importing import Imported

if TYPE_CHECKING:  # this imports torch, which the first page does not wait for
    from zsdx.language.clause import Clause, Disease

NEW = ""
_LISTED = 20


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return ", ".join(names[:_LISTED]) + more


def followed_in_words(draft: Draft) -> str:
    return f"A change to its {' and '.join(draft.followed)} was saved elsewhere, and is kept."


def _saved_in_words(saved: Entry, draft: Draft) -> str:
    """She may have gone straight from typing to Save, and not seen that a correction was dropped."""
    return f"Saved {saved.name}. {draft.dropped_notice}".strip()


def _imported_in_words(imported: Imported) -> str:
    said = [
        f"Imported: {listed([entry.name for entry in imported.added if not entry.deleted]) or 'nothing'}."
    ]
    if imported.numbered:
        renamed = [f"{original} as {name}" for name, original in imported.numbered.items()]
        said.append(f"Numbered, since the name is taken by other words: {listed(renamed)}.")
    if imported.cautioned:
        said.append(f"The file's caution was added to: {listed([e.name for e in imported.cautioned])}.")
    if imported.already_there:
        said.append(f"Already there: {imported.already_there:,}.")
    return " ".join(said)


@dataclass
class Editor:
    shelf: Shelf
    key: str = NEW
    """The disease that is open."""
    deleted: str = ""
    """The key of the disease that the last action deleted."""
    library_outcome: Outcome | None = None
    """Of the last import, or of bringing a disease back from the list."""
    imports: int = 0
    """Counts them, to give the page a fresh uploader after each."""
    _outcomes: dict[Entry, Outcome] = field(default_factory=dict)
    """The last action's, by what the editor held after it."""
    _asked: list[Callable[[], None]] = field(default_factory=list)
    _drafts: dict[str, Draft] = field(default_factory=dict)

    @property
    def draft(self) -> Draft:
        if self.key not in self._drafts:
            self._drafts[self.key] = Draft.of(self.shelf.library.get(self.key) or Entry("", ""))
        return self._drafts[self.key]

    @property
    def outcome(self) -> Outcome | None:
        """What the last action did, until she edits something or opens another disease."""
        return self._outcomes.get(self.draft.entry)

    @property
    def choices(self) -> dict[str, str]:
        """Names by key. One that another tab has deleted stays while it is open."""
        names = {NEW: "A new disease"} | self.shelf.saved_names()
        return names if self.key in names else names | {self.key: f"{self.draft.start.name} (deleted)"}

    def preview(self) -> "Disease":
        name = self.draft.name.strip()[:MAX_NAME] or "This disease"
        return self.shelf.disease(replace(self.draft.entry, name=name))

    def explain(self) -> tuple["Clause", ...]:
        """How the words are read, even if none of them can be scored."""
        return model().explain(self.shelf.library.wording(self.draft.entry))

    def lookalikes(self, disease: "Disease") -> list[str]:
        from zsdx.scoring.space import lookalikes

        others, _ = self.shelf.scorable(
            [name for key, name in self.shelf.saved_names().items() if key != self.key]
        )
        return lookalikes(model().scorer, disease, others)

    def ask(self, action: Callable[..., None], *arguments: object) -> None:
        """Put off until the run starts, when every box has handed over what was typed in it."""
        self._asked.append(partial(action, *arguments))

    def act(self) -> None:
        self.draft.follow(self.shelf.library)
        while self._asked:
            self._asked[0]()  # the next click can cut it short before it writes, and it is then done again
            del self._asked[0]

    def _report(self, action: Callable[[], str]) -> None:
        self.deleted = ""
        outcome = Outcome.of(action)
        self._outcomes = {self.draft.entry: outcome}

    def _open_saved(self, saved: Entry, draft: Draft) -> None:
        self._drafts.pop(draft.start.key, None)
        self.key = saved.key
        self.shelf.want(saved)

    def _save(self, draft: Draft) -> str:
        self.shelf.disease(draft.entry)  # raises if it cannot be scored
        saved = self.shelf.library.save(draft.entry, draft.start)
        self._open_saved(saved, draft)
        said = [_saved_in_words(saved, draft)]
        if draft.followed:
            said.append(followed_in_words(draft))
        if borrowers := listed(self.shelf.library.borrowers(saved.key)):
            if edits.Field.DESCRIPTION.differs(draft.start, draft.entry):
                said.append(f"This also changes what is likened to it: {borrowers}.")
            elif saved.name != draft.start.name:
                said.append(f"What is likened to it follows the new name, and scores as before: {borrowers}.")
        return " ".join(said)

    def save(self, draft: Draft) -> None:
        self._report(partial(self._save, draft))

    def save_over(self, draft: Draft, theirs: Entry) -> None:
        """Let her changes stand where they clash with the save from elsewhere that she was shown."""
        draft.rebase(theirs)
        self.save(draft)

    def save_copy(self, draft: Draft) -> None:
        def save_copy() -> str:
            self.shelf.disease(draft.entry)
            saved = self.shelf.library.add(draft.entry)
            self._open_saved(saved, draft)
            return _saved_in_words(saved, draft)

        self._report(save_copy)

    def discard(self, draft: Draft) -> None:
        self._drafts.pop(draft.start.key, None)
        if not self.shelf.library.get(self.key):
            self.key = NEW
        self._report(lambda: "The unsaved changes were discarded.")

    def delete(self, draft: Draft) -> None:
        def delete() -> str:
            library, key = self.shelf.library, draft.start.key
            library.delete(key)
            self.key, self.deleted = NEW, key
            borrowers = listed(library.borrowers(key))
            kept = f" What is likened to it keeps its last words, and scores as before: {borrowers}."
            return f"Deleted {draft.start.name}.{kept if borrowers else ''}"

        self._report(delete)

    def _restore(self, key: str) -> str:
        restored = self.shelf.library.restore(key)
        self.key = key
        return f"Brought back {restored.name}."

    def undo_delete(self, key: str) -> None:
        self._report(partial(self._restore, key))

    def bring_back(self, key: str) -> None:
        self.library_outcome = Outcome.of(partial(self._restore, key))

    def import_files(self, files: Sequence[tuple[str, bytes]]) -> None:
        """Add the diseases in description files, by name and content."""

        def merge() -> str:
            try:
                entries = [exchange.from_file(name, data) for name, data in files]
                return _imported_in_words(self.shelf.library.merge(*entries))
            except ZsdxError as error:
                raise LibraryError(f"Nothing was imported. {error}") from error

        if files:
            self.imports += 1
            self.library_outcome = Outcome.of(merge)

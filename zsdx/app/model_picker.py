"""What the Model page holds and does."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from zsdx.app import loaded
from zsdx.app.outcome import Outcome
from zsdx.app.worklist import Worklist
from zsdx.library import models


def _change_to(folder: str, worklists: Sequence[Worklist]) -> None:
    """Read every film with it. Raises `ModelError`, and changes nothing, if it cannot be loaded."""
    chosen, model = loaded.choice(), loaded.load(folder)
    # No Streamlit call follows, so a click cannot leave some films with the other model.
    if chosen.model:
        for worklist in worklists:
            worklist.see_again(model, chosen.model)
    chosen.folder, chosen.model, chosen.lost = folder, model, ""


@dataclass
class ModelPicker:
    """Each action takes all of the session's worklists, since a film is held as one model saw it."""

    picked: str | None = None
    """The folder that the list shows, which is not yet the one in use."""
    site: str = ""
    outcome: Outcome | None = None

    def use(self, worklists: Sequence[Worklist]) -> None:
        def use() -> str:
            _change_to(folder := self.picked or loaded.SHIPPED, worklists)
            return f"Now in use: {loaded.title(folder)}."

        self.outcome = Outcome.of(use)

    def remove(self, worklists: Sequence[Worklist]) -> None:
        def remove() -> str:
            title = loaded.title(folder := self.picked or loaded.SHIPPED)
            if folder == loaded.choice().folder:
                _change_to(loaded.default(), worklists)
            in_use = loaded.title(loaded.choice().folder)
            models.remove(Path(folder))
            return f"Removed: {title}. In use: {in_use}."

        self.outcome = Outcome.of(remove)

    def adapt(self, films: Worklist, worklists: Sequence[Worklist]) -> None:
        """Save an adapted copy, and change to it. Films that were read against a refusal are left out."""

        def adapt() -> str:
            site = " ".join(self.site.split())
            adapted = loaded.model().adapt(site, [item.seen for item in films.items if not item.overruled])
            self.picked, self.site = str(models.save_adapted(adapted, site)), ""
            _change_to(self.picked, worklists)
            return f"Saved, and now in use: {loaded.title(self.picked)}."

        self.outcome = Outcome.of(adapt)

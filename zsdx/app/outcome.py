"""What an action came to, for the page to say."""

from collections.abc import Callable
from dataclasses import dataclass

from zsdx.app import markup
from zsdx.errors import ZsdxError


@dataclass(frozen=True)
class Outcome:
    text: str
    failed: bool = False

    @classmethod
    def of(cls, action: Callable[[], str]) -> "Outcome":
        """Carry out an action, which returns what it did."""
        try:
            return cls(action())
        except ZsdxError as error:
            return cls(str(error), failed=True)


def show(outcome: Outcome | None) -> None:
    if outcome:
        markup.text(outcome.text, "notice" if outcome.failed else "done")

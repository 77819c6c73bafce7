"""What a reader must be told about a film that was scored all the same."""

from enum import StrEnum
from typing import Self


class NoticeKind(StrEnum):
    HEADER = "header"
    """Something that the file says about its own pixels."""
    PICTURE = "picture"
    """Something that was done to the film on its way into the file, such as photographing it."""
    INVERTED = "inverted"
    ROTATED = "rotated"
    MIRRORED = "mirrored"
    CHILD = "child"
    UNUSUAL = "unusual"
    OVERRULED = "overruled"
    """The film would have been refused, had the user not insisted."""


class Notice(str):
    """A sentence for the reader. Programs tell notices apart by `kind`, since the wording may change."""

    kind: NoticeKind

    def __new__(cls, kind: NoticeKind, text: str) -> Self:
        notice = super().__new__(cls, text)
        notice.kind = kind
        return notice

    def __getnewargs__(self) -> tuple[NoticeKind, str]:  # type: ignore[override]
        return self.kind, str(self)

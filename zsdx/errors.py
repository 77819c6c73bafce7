"""Errors whose message is written for the user."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from zsdx.films import Film


class ZsdxError(Exception):
    """Something that the user can put right. The message says what, and how."""


class FilmError(ZsdxError):
    """A file that cannot be read as a frontal chest film."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(name, reason)
        self.name = name
        self.reason = reason

    @classmethod
    def unexpected(cls, name: str, error: Exception) -> "FilmError":
        """For a fault in zsdx or a library. Its message is left out, since it may quote the header."""
        return cls(name, f"zsdx failed on this film ({type(error).__name__}). Try it again, or report it.")

    def __str__(self) -> str:
        return f"{self.name}: {self.reason}"


class ViewError(FilmError):
    """A picture that seems not to be a frontal chest, or is too coarse. A clinician may overrule this."""

    def __init__(self, name: str, reason: str, film: "Film | None" = None) -> None:
        super().__init__(name, reason)
        self.film = film


class DescriptionError(ZsdxError):
    """A description that cannot be scored."""


class ModelError(ZsdxError):
    """A model folder, or the base text encoder, that cannot be loaded."""


class DataError(ZsdxError):
    """Films that cannot be trained on, measured on, adapted to or kept as examples."""


class LibraryError(ZsdxError):
    """A disease that cannot be saved, or a description file that cannot be read."""


class ExportError(ZsdxError):
    """A reading that cannot be exported in the form that was asked for."""


class WriteError(ZsdxError):
    """A file that cannot be written. Any earlier file of that name is as it was."""

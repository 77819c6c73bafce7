"""Errors whose message is written for the user."""


class ZsdxError(Exception):
    """Something that the user can put right. The message says what, and how."""


class FilmError(ZsdxError):
    """A file that cannot be read as a frontal chest film."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(name, reason)
        self.name = name
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.name}: {self.reason}"


class ViewError(FilmError):
    """A readable picture that seems not to be a frontal chest. A clinician may overrule this."""


class DescriptionError(ZsdxError):
    """A description that cannot be scored."""


class ModelError(ZsdxError):
    """A model folder, or the base text encoder, that cannot be loaded."""


class DataError(ZsdxError):
    """A data folder that cannot be trained or evaluated on."""


class LibraryError(ZsdxError):
    """A disease that cannot be saved, or a description file that cannot be read."""


class ExportError(ZsdxError):
    """A reading that cannot be exported in the form that was asked for."""

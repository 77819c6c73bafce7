"""The built-in diseases, and the ones that the user has saved."""

from zsdx.library.entry import Entry, built_in, shipped_as
from zsdx.library.store import Library, scorable

__all__ = ["Entry", "Library", "built_in", "scorable", "shipped_as"]

"""File to film: pixels as a radiologist sees them, and whose they are."""

from zsdx.films.film import Film, Identity
from zsdx.films.reader import read_film

__all__ = ["Film", "Identity", "read_film"]

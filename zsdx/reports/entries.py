"""What an export holds of each file, and the one way in which that is de-identified."""

from dataclasses import dataclass, field, replace

import numpy as np

from zsdx.errors import FilmError
from zsdx.films import Film
from zsdx.notices import Notice, NoticeKind
from zsdx.reports.wording import Opinion
from zsdx.scoring.reading import Reading

DEIDENTIFIED = (
    "De-identified: the patient, the dates, the file's name, the header's text and the clinician's "
    "impression are left out. Any writing in a picture that is shown stays."
)
_NO_IMPRESSION = "Left out: free text cannot be de-identified."
_BURNT_IN = Notice(
    NoticeKind.HEADER, "The header says that text is burnt into the picture, so the picture is left out."
)
_BLANK = 40


@dataclass(frozen=True)
class Entry:
    number: int
    """The film's number in its worklist, which is all that leads back from a de-identified export."""
    reading: Reading
    opinion: Opinion = field(default_factory=Opinion)

    def deidentified(self) -> "Entry":
        """The film is made anew from what is known to be safe, since free text cannot be scrubbed."""
        film, pixels, notes = self.reading.film, self.reading.film.pixels, self.reading.notes
        if film.has_burned_in_text:
            pixels, notes = np.full_like(pixels, _BLANK), (_BURNT_IN, *notes)
        view = film.view if film.view in ("PA", "AP") else ""
        reading = replace(self.reading, film=Film(f"Film {self.number}", pixels, view=view), notes=notes)
        return Entry(self.number, reading, replace(self.opinion, impression=_NO_IMPRESSION))


def unnamed(refusal: FilmError) -> FilmError:
    return FilmError("Name left out", refusal.reason)

"""The library's table. A measured accuracy stands only beside the very thing that was measured."""

from zsdx.app import loaded
from zsdx.app.shelf import Shelf
from zsdx.errors import DescriptionError, LibraryError
from zsdx.evaluation import accuracy
from zsdx.library import Entry
from zsdx.reports import wording
from zsdx.scoring.examples import Refined

COLUMNS = ("Disease", "Description", "Kind", "Measured AUROC (95% interval)")


def _row(shelf: Shelf, entry: Entry) -> tuple[str, ...]:
    try:
        disease = shelf.disease(entry)
    except (DescriptionError, LibraryError) as error:
        return entry.name, entry.description, f"Not scored. {error}", ""
    if isinstance(disease, Refined):
        measured = "Not measured with examples"
    elif entry.corrections:
        measured = "Not measured with corrections"
    elif loaded.choice().folder != loaded.SHIPPED:
        measured = "Not measured with this model"
    else:
        measured = accuracy.of_words(entry.description)
    return entry.name, entry.description, wording.standing(disease), measured


def library_rows(shelf: Shelf) -> list[tuple[str, ...]]:
    return [_row(shelf, entry) for entry in shelf.entries.values()]

"""The files that the reading room's download buttons make, and their names."""

import io
import re
import zipfile
from collections.abc import Sequence
from datetime import datetime

from zsdx.app.downloads import File
from zsdx.app.worklist import Item, Refusal
from zsdx.errors import ExportError, FilmError
from zsdx.reports.entries import Entry, unnamed
from zsdx.reports.spreadsheet import CsvRow, csv_table
from zsdx.reports.wording import Opinion
from zsdx.scoring.reading import Reading

Pairs = Sequence[tuple[Item, Reading]]
DEIDENTIFY_HELP = (
    "Leaves out the patient, the dates, the file's name and your impression, and keeps the film's number. "
    "Writing in the picture stays. If the header declares some, the picture is left out."
)
_NAME_LENGTH = 40


def _name(what: str, who: str, ending: str) -> str:
    """Of letters, digits and hyphens only, which every file system takes. The time tells repeats apart."""
    words = re.findall(r"\w+", f"zsdx {what} {who[:_NAME_LENGTH]} {datetime.now():%Y%m%d %H%M%S}")
    return f"{'-'.join(words)}.{ending}"


def _film_name(item: Item, deidentify: bool, ending: str) -> str:
    film = item.seen.film
    who = f"{film.identity.patient_id} {film.identity.name}".strip() or film.name.rpartition("/")[2]
    return _name(f"film {item.number}", "deidentified" if deidentify else who, ending)


def _worklist_name(deidentify: bool, ending: str) -> str:
    return _name("worklist", "deidentified" if deidentify else "", ending)


def _opinion(item: Item) -> Opinion:
    return Opinion(item.impression, item.agrees)


def _entries(pairs: Pairs) -> list[Entry]:
    if not pairs:
        raise ExportError("The worklist has no reading to export.")
    return [Entry(item.number, reading, _opinion(item)) for item, reading in pairs]


def _errors(refusals: Sequence[Refusal]) -> list[FilmError]:
    return [FilmError(refusal.name, refusal.reason) for refusal in refusals]


def _pdf(pairs: Pairs, refusals: Sequence[Refusal], deidentify: bool) -> bytes:
    from zsdx.reports.pdf import pdf_of

    return pdf_of(_entries(pairs), _errors(refusals), deidentify)


def film_pdf(item: Item, reading: Reading, deidentify: bool) -> File:
    return File(_film_name(item, deidentify, "pdf"), _pdf([(item, reading)], [], deidentify))


def film_dicom(item: Item, reading: Reading) -> File:
    from zsdx.pacs.objects import dicom_objects

    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in dicom_objects(reading, _opinion(item)).items():
            archive.writestr(name, content)
    return File(_film_name(item, False, "zip"), packed.getvalue())


def worklist_pdf(pairs: Pairs, refusals: Sequence[Refusal], deidentify: bool) -> File:
    return File(_worklist_name(deidentify, "pdf"), _pdf(pairs, refusals, deidentify))


def worklist_csv(pairs: Pairs, refusals: Sequence[Refusal], deidentify: bool) -> File:
    entries, refused = _entries(pairs), _errors(refusals)
    if deidentify:
        entries, refused = [entry.deidentified() for entry in entries], [*map(unnamed, refused)]
    rows = [CsvRow(each.reading.film.name, each.reading, each.opinion, each.number) for each in entries]
    rows += [CsvRow(error.name, error) for error in refused]
    return File(_worklist_name(deidentify, "csv"), csv_table(list(entries[0].reading.diseases), rows))

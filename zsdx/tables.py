"""Tables as people and spreadsheets save them: text with commas, semicolons or tabs, and .xlsx."""

import csv
import io
import math
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import count

import charset_normalizer

MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS = 200 * 10**6, 10**7
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_DELIMITERS = ",;\t"
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_SAVE_AGAIN = "save it as .xlsx or CSV UTF-8, with no password"

_Lines = Iterator[tuple[int, list[str]]]
"""Each row's number and cells."""


class TableError(ValueError):
    """A table that cannot be read without guessing. The message completes "X cannot be read: "."""


class HeadingsError(TableError):
    """The table lacks a column that is needed, so it may be a table of something else."""


class Row(dict[str, str]):
    """A row's cells, by heading."""

    def __init__(self, number: int, cells: Mapping[str, str], is_short: bool = False) -> None:
        super().__init__(cells)
        self.number = number
        """As a spreadsheet shows it."""
        self.is_short = is_short
        """Whether it ended before the last heading, and was filled up with empty cells."""


def folded(words: str) -> str:
    """The same for any letter case, and for any way of encoding an accent, such as macOS's in file names."""
    return unicodedata.normalize("NFKC", words).casefold()


def plain(words: str) -> str:
    """What is left of a heading or label without its letter case and its way of joining words."""
    return re.sub(r"[\s_.\-\ufeff\u200b]", "", folded(words))


def decode(data: bytes) -> str:
    """A file's text, in any encoding that Excel or Notepad saves."""
    # The first that fits, however odd its text: a few names are too little to judge an encoding by.
    fitting = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf)
    if not fitting:
        raise TableError("it is not UTF-8, UTF-16 or Windows-1252 text; save it as UTF-8")
    return str(min(fitting, key=lambda match: _ENCODINGS.index(match.encoding)))


def _text_lines(text: str, delimiter: str) -> _Lines:
    # Only a strict reader notices an unclosed quote, but it would also refuse a space after a closed one.
    text = re.sub(rf'("[^"]*")(?: +(?=[{delimiter}\r\n]|\Z))?', r"\1", text)
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    for number in count(1):
        try:
            yield number, next(rows)
        except StopIteration:
            return
        except csv.Error:
            raise TableError(
                f"row {number} has a quote that is not closed at the end of its cell; close it or remove it"
            ) from None


def _sheets(data: bytes) -> dict[str, list[list[str]]]:
    """The cells of each sheet that is not hidden, by its title."""
    import openpyxl  # slow to import
    from openpyxl.utils.escape import unescape

    if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_WORKBOOK_BYTES:
        raise TableError(f"it unpacks to more than {MAX_WORKBOOK_BYTES // 10**6} MB; save it as CSV")
    sheets, cells = dict[str, list[list[str]]](), 0
    with closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as workbook:
        for sheet in (sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"):
            sheet.reset_dimensions()  # some programs state them wrongly
            rows = sheets[sheet.title] = []
            for row in sheet.iter_rows(values_only=True):
                if (cells := cells + max(len(row), 1)) > MAX_WORKBOOK_CELLS:
                    raise TableError(f"it has more than {MAX_WORKBOOK_CELLS:,} cells; save it as CSV")
                rows.append(["" if value is None else unescape(str(value)) for value in row])
    return sheets


def _headings(lines: _Lines, are_headings: Callable[[set[str]], bool]) -> list[str]:
    """Read as far as the headings, since a title may come before them. Empty if there are none."""
    for _, cells in lines:
        names = set(map(plain, cells)) - {""}
        if len(names) > 1 and are_headings(names):
            return [cell.strip() for cell in cells]
    return []


def _rows(headings: list[str], lines: _Lines, is_text: bool) -> Iterator[Row]:
    names = list(map(plain, headings))
    if twice := [each for each, name in zip(headings, names, strict=True) if name and names.count(name) > 1]:
        raise TableError(f"it has two columns called {twice[0]}")
    width = max(column for column, name in enumerate(names, 1) if name)
    for number, row in lines:
        cells = [cell.strip() for cell in row] + [""] * (width - len(row))
        if stray := next(filter(None, cells[width:]), None):
            raise TableError(
                f"row {number} has too many cells, from {stray[:40]!r} on; put its text in quotes, "
                "or give that column a heading"
            )
        if any(cells) and cells[:width] != headings[:width]:  # joined tables repeat their headings
            by_heading = {each: cell for each, cell in zip(headings, cells, strict=False) if each}
            yield Row(number, by_heading, is_short=is_text and len(row) < width)


def _in_workbook(data: bytes, are_headings: Callable[[set[str]], bool]) -> Iterable[Row] | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which do not matter
            sheets = {title: enumerate(rows, 1) for title, rows in _sheets(data).items()}
    except TableError:
        raise
    except Exception as error:  # each part of a workbook has its own errors
        raise TableError(f"it is not a whole .xlsx workbook; {_SAVE_AGAIN}") from error
    found = {title: cells for title, lines in sheets.items() if (cells := _headings(lines, are_headings))}
    if len(found) > 1:
        raise TableError(f"its sheets {' and '.join(found)} each hold such a table; keep one")
    return next((_rows(headings, sheets[title], is_text=False) for title, headings in found.items()), None)


def _in_text(text: str, are_headings: Callable[[set[str]], bool]) -> Iterable[Row] | None:
    faults = []
    for delimiter in _DELIMITERS:
        try:
            if headings := _headings(lines := _text_lines(text, delimiter), are_headings):
                return _rows(headings, lines, is_text=True)
        except TableError as fault:  # with the wrong delimiter, sound quotes look broken too
            faults.append(fault)
    if len(faults) == len(_DELIMITERS):
        raise faults[0]
    return None


def read_table(data: bytes, are_headings: Callable[[set[str]], bool], wanted: str) -> list[Row]:
    """The rows under the first one whose `plain` cells are headings. `wanted` names those, for the error."""
    if data.startswith(_OLD_EXCEL):
        raise TableError(f"it is an old .xls workbook, or has a password; {_SAVE_AGAIN}")
    rows = _in_workbook(data, are_headings) if data.startswith(_ZIP) else _in_text(decode(data), are_headings)
    if rows is None:
        raise HeadingsError(f"it has no row with {wanted}")
    return list(rows)


def check_short_rows(rows: Sequence[Row]) -> None:
    """Refuse a row that may have lost a cell, which would shift the rest under the wrong headings.

    Some programs drop the empty cells at a row's end, so a short row passes where it looks like that.
    """
    short = [row for row in rows if row.is_short and any(list(row.values())[1:])]
    if not short:
        return
    last_cells = [list(row.values())[-1] for row in rows if not row.is_short]
    filled = [cell for cell in last_cells if cell]
    is_rare = len(short) <= len(rows) / 10
    is_usually_filled = len(filled) >= len(rows) / 2 and len(set(filled)) > 1  # not just ticks and blanks
    if is_rare or is_usually_filled:
        raise TableError(
            f"row {short[0].number} has fewer cells than there are headings; give it a cell for each, "
            "even if that is empty"
        )


def read_rows(data: bytes, needed: Collection[str], optional: Collection[str] = ()) -> list[Row]:
    """The rows of a table with the `needed` headings. Those and the `optional` are spelt as they are here.

    Raises `TableError`, which gives the row and the cause.
    """
    spelt = {plain(name): name for name in (*needed, *optional)}
    rows = read_table(data, set(map(plain, needed)).issubset, f"the headings {', '.join(needed)}")
    headings = [spelt.get(plain(heading), heading) for heading in rows[0]] if rows else []
    blank = dict.fromkeys(optional, "")
    return [
        Row(row.number, blank | dict(zip(headings, row.values(), strict=True)), row.is_short) for row in rows
    ]

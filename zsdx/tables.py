"""CSV tables as people save them."""

import csv
import io
from collections.abc import Collection, Iterator


class HeadingsError(ValueError):
    """The table lacks a column that is needed."""


def _heading(cell: str) -> str:
    return cell.strip().casefold()


def read_rows(data: bytes, needed: Collection[str], optional: Collection[str] = ()) -> list[dict[str, str]]:
    """The rows under the first row that has the `needed` headings, in any letter case.

    Raises `ValueError`, which says what is wrong.
    """
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text; save it as CSV UTF-8") from None
    spelt = {_heading(name): name for name in (*needed, *optional)}
    for delimiter in ",;\t":
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
        try:
            for row in rows:  # a title may come before the headings
                headings = [spelt.get(_heading(cell), cell.strip()) for cell in row]
                if set(needed) <= set(headings):
                    return list(_under(headings, rows, optional))
        except csv.Error as error:
            raise ValueError(str(error)) from None
    raise HeadingsError(f"it has no row with the headings {', '.join(needed)}")


def _under(
    headings: list[str], rows: Iterator[list[str]], optional: Collection[str]
) -> Iterator[dict[str, str]]:
    if twice := [name for name in headings if name and headings.count(name) > 1]:
        raise ValueError(f"it has two columns called {twice[0]}")
    for row in rows:
        cells = [cell.strip() for cell in row]
        if any(cells[len(headings) :]):
            raise ValueError(f"the row that starts {cells[0]} has too many cells; put its text in quotes")
        if any(cells):
            yield dict.fromkeys((*headings, *optional), "") | dict(zip(headings, cells, strict=False))

"""A user's own table of films and labels, whose columns are told by their headings and their cells."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from zsdx.data.datasets import SPLIT_WORDS, has_value, labels_in, labels_of, reading, stray
from zsdx.progress import tell
from zsdx.tables import HeadingsError, Row, TableError, plain, read_table

# Headings as `plain` gives them, the likeliest first.
_FILE = ("file", "filename", "path", "filepath", "image", "imageid", "imageindex", "imagename", "imagepath")
_LABEL = ("labels?", "class(es)?", "findings?", "diagnos[ie]s", "findinglabels?")
_PERSON = "(.*(?<!in)(?<!out)patient|pat|pt|subject|participant|person)"
_PATIENT = (
    f"{_PERSON}(id|no|nr|num|number|code|key|identifier|ref|#)?",
    "mrn|pid|(medicalrecord|hospital|nhs)(no|number)",
    f"{_PERSON}name",
)
_SPLIT = ("split",)
_NOT_A_CLASS = re.compile(f"{_PERSON}?(id|sex|gender|male|female|age|view|fold)")

_YES = {"1", "1.0", "1,0", "yes", "true", "y", "positive", "present"}
_NO = {"0", "0.0", "0,0", "no", "false", "n", "negative", "absent"}
_UNSURE = {"-1", "-1.0", "-1,0"}
_TICKS = _YES | _NO | _UNSURE


@dataclass(frozen=True)
class Labelled:
    """One row. Empty text means that the table does not say."""

    row: int
    file: str
    patient: str
    split: str
    labels: frozenset[str] | None
    """None if they are blank or uncertain."""


def _column(headings: Sequence[str], patterns: Sequence[str]) -> str:
    return next((each for pattern in patterns for each in headings if re.fullmatch(pattern, plain(each))), "")


def _filled(rows: Sequence[Row], heading: str) -> list[str]:
    return [row[heading].casefold() for row in rows if row[heading]]


def _holds_ticks(cells: Sequence[str]) -> bool:
    """Whether it is meant as a column of 0 and 1, though some of its cells may be something else."""
    others = [cell for cell in cells if cell not in _TICKS]
    ticks, numbers = len(cells) - len(others), sum(cell[0].isdigit() for cell in others)
    return ticks > 0 and ticks >= len(set(others)) and ticks > numbers


def _holds_splits(cells: Sequence[str]) -> bool:
    return 2 * sum(cell in SPLIT_WORDS for cell in cells) > len(cells)


def _ticked(row: Row, classes: Sequence[str]) -> frozenset[str] | None:
    ticks = {heading: row[heading].casefold() for heading in classes if row[heading]}
    for heading, tick in ticks.items():
        if tick not in _TICKS:
            raise stray(row, heading, "1, 0, or -1 if it is not known, or remove the column")
    having = "|".join(heading for heading, tick in ticks.items() if tick in _YES)
    return labels_in(having) if _UNSURE.isdisjoint(ticks.values()) else None


def _split(row: Row, heading: str) -> str:
    if not row.get(heading):
        return ""
    if (word := row[heading].casefold()) not in SPLIT_WORDS:
        raise stray(row, heading, "train, val or test")
    return SPLIT_WORDS[word]


def _labelled(path: Path, rows: Sequence[Row]) -> Iterator[Labelled]:
    headings = list(rows[0])
    file, label, patient, split = (_column(headings, names) for names in (_FILE, _LABEL, _PATIENT, _SPLIT))
    rows = [row for row in rows if plain(row[file]) not in ("", "total", "sum")]
    cells = {each: _filled(rows, each) for each in headings if each not in (file, label, patient, split)}
    split = split or next((each for each in cells if _holds_splits(cells[each])), "")
    classes = [
        each for each in cells if _holds_ticks(cells[each]) and not _NOT_A_CLASS.fullmatch(plain(each))
    ]
    if label and _holds_ticks(_filled(rows, label)):
        raise TableError(f"its column of 0 and 1 must be headed with the disease's name, not {label}")
    if not label and not classes:
        raise TableError("it needs a column headed labels, or a column of 0 and 1 for each class")
    if unused := [each for each in cells if cells[each] and each != split and (label or each not in classes)]:
        tell(f"These columns of {path} are not used: {', '.join(unused)}.")
    numbered = all(cell.isdigit() for cell in _filled(rows, label)) if label else False
    for row in rows:
        labels = (labels_of(row, label, numbered) or None) if label else _ticked(row, classes)
        who = row.get(patient, "")
        yield Labelled(row.number, row[file], who if has_value(who) else "", _split(row, split), labels)


def _rows(path: Path) -> list[Row]:
    wanted = "a column of films, headed file, filename, path or image, beside a column of labels"
    return read_table(path.read_bytes(), lambda headings: not headings.isdisjoint(_FILE), wanted)


def lists_films(path: Path) -> bool:
    with reading(path):
        try:
            return bool(_rows(path))
        except HeadingsError:
            return False


def read_label_table(path: Path) -> list[Labelled]:
    """Raises `DataError`, with the row, for a cell that would have to be guessed at."""
    with reading(path):
        return list(_labelled(path, rows)) if (rows := _rows(path)) else []

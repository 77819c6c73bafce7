"""A user's own table of films and labels, whose columns are told by their headings and their cells."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from zsdx.data.datasets import NAMED, NORMAL, SPLIT_WORDS, has_value, labels_in, labels_of, reading, stray
from zsdx.progress import tell
from zsdx.tables import HeadingsError, Row, TableError, check_short_rows, folded, plain, read_table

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

_YES, _NO, _UNSURE = 1, 0, -1
# A spreadsheet saves TRUE and FALSE in its user's language.
_YES_WORDS = (
    "yes y true positive present pos x ✓ ✔ + wahr ja vrai oui verdadero sí si sì vero verdadeiro sim waar "
    "sant sand sann tosi kyllä prawda tak pravda ano igaz igen doğru evet истина да 是 はい"
)
_NO_WORDS = (
    "no n false negative absent neg falsch nein faux non falso não onwaar nee falskt falsk usann nej nei "
    "epätosi ei fałsz nie nepravda ne hamis nem yanliş yanlış hayir hayır ложь нет 否 いいえ"
)
_TICK_WORDS = dict.fromkeys(_YES_WORDS.split(), _YES) | dict.fromkeys(_NO_WORDS.split(), _NO)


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


def _tick(cell: str) -> int | None:
    """Yes, no or unsure, from a word or from a number in any format. None if it is something else."""
    with suppress(ValueError):
        number = float(folded(cell).replace(",", "."))
        return int(number) if number in (_YES, _NO, _UNSURE) else None
    return _TICK_WORDS.get(folded(cell))


def _holds_ticks(cells: Sequence[str]) -> bool:
    """Whether it is meant as a column of 0 and 1, though some of its cells may be something else."""
    others = [cell for cell in cells if _tick(cell) is None]
    ticks, numbers = len(cells) - len(others), sum(cell[0].isdigit() for cell in others)
    return ticks > 0 and ticks >= len(set(others)) and ticks > numbers


def _is_class(heading: str, cells: Sequence[str], rows: int) -> bool:
    """Whether a column is meant as a class, so that its filled `cells` must be read or refused."""
    if not cells or _NOT_A_CLASS.fullmatch(plain(heading)):
        return False
    names_finding = not labels_in(heading).isdisjoint({*NAMED, NORMAL})
    is_marks_and_blanks = len(cells) < rows and len(set(cells)) == 1 and len(cells[0]) == 1
    return names_finding or is_marks_and_blanks or _holds_ticks(cells)


def _holds_splits(cells: Sequence[str]) -> bool:
    return 2 * sum(cell in SPLIT_WORDS for cell in cells) > len(cells)


def _ticked(row: Row, classes: Sequence[str]) -> frozenset[str] | None:
    ticks = {heading: _tick(row[heading]) for heading in classes if row[heading]}
    for heading, tick in ticks.items():
        if tick is None:
            raise stray(row, heading, "1, 0, or -1 if it is not known, or remove the column")
    having = "|".join(heading for heading, tick in ticks.items() if tick == _YES)
    return None if _UNSURE in ticks.values() else labels_in(having)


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
    check_short_rows(rows)
    cells = {each: _filled(rows, each) for each in headings if each not in (file, label, patient, split)}
    split = split or next((each for each in cells if _holds_splits(cells[each])), "")
    classes = [each for each in cells if _is_class(each, cells[each], len(rows))]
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

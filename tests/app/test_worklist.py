"""The worklist and its exports, without a browser."""

import csv
import io
import re
from dataclasses import replace

import pytest

from tests.support.pdf import pages_of
from zsdx.app import exports
from zsdx.app.sorting import By, Sort
from zsdx.app.worklist import Worklist
from zsdx.films import Identity
from zsdx.films.sources import Source, in_upload
from zsdx.reports.spreadsheet import headings


def upload(worklist, model, *films):
    worklist.take(Source(film.name, lambda film=film: film) for film in films)
    list(worklist.read_pending(model))


def numbers(items):
    return [item.number for item in items]


@pytest.fixture(scope="module")
def films(chest):
    people = [("Cole^Ann", "2026-01-02"), ("Abe^Ken", "2026-03-01"), ("../Bo:b*", "")]
    return [replace(chest, name=f"{n}.dcm", identity=Identity(n, study_date=date)) for n, date in people]


@pytest.fixture(scope="module")
def three(model, films):
    upload(worklist := Worklist(), model, *films)
    return worklist


@pytest.fixture
def worklist(three):
    return replace(three, items=[replace(item) for item in three.items], refusals=[])


def test_a_film_uploaded_again_is_opened_and_not_added(worklist, model, films):
    upload(worklist, model, replace(films[1], name="copy"))
    assert (numbers(worklist.items), worklist.open_number, worklist.repeats) == ([1, 2, 3], 2, ["copy"])


def test_a_refused_film_is_listed_once_and_not_again_after_it_is_overruled(worklist, model, chest):
    lateral = replace(chest, view="LATERAL")
    upload(worklist, model, lateral, lateral)
    [refusal] = worklist.refusals
    worklist.overrule(model, refusal)
    upload(worklist, model, lateral)
    assert (numbers(worklist.items), worklist.refusals) == ([1, 2, 3, 4], [])


def test_the_rest_of_an_upload_leaves_the_chosen_film_open(worklist, model, chest, monkeypatch):
    monkeypatch.setattr("zsdx.vision.encoder.AT_ONCE", 1)
    worklist.take(Source(n, lambda n=n: replace(chest, identity=Identity(n))) for n in "DE")
    next(worklist.read_pending(model))
    assert worklist.open_number == 4
    worklist.open(2)
    list(worklist.read_pending(model))
    assert (len(worklist.items), worklist.open_number) == (5, 2)


def test_removing_opens_the_next_on_screen_and_frees_no_number(worklist, model, films):
    first, second, third = worklist.items
    worklist.open(3)
    worklist.remove(third, [second, third, first])
    worklist.remove(third)
    assert (numbers(worklist.items), worklist.open_number) == ([1, 2], 1)
    upload(worklist, model, films[2])
    worklist.remove(first)
    assert (numbers(worklist.items), worklist.open_number) == ([2, 4], 4)
    worklist.restore()
    assert (numbers(worklist.items), worklist.open_number) == ([1, 2, 4], 1)


@pytest.mark.parametrize(
    ("sort", "expected"),
    [(Sort(By.PATIENT), [3, 2, 1]), (Sort(By.NEWEST), [2, 1, 3]), (Sort(backwards=True), [3, 2, 1])],
    ids=str,
)
def test_sorting(sort, expected, worklist):
    assert numbers(sort.arrange(worklist, [])) == expected


def test_exports_keep_the_numbers_on_screen_and_have_safe_names_of_their_own(worklist, model, library):
    worklist.take(in_upload("Abe.png", b""))
    list(worklist.read_pending(model))
    worklist.items[1].impression = "Ken is better."
    worklist.remove(worklist.items[0])
    order = Sort(By.PATIENT).arrange(worklist, [])
    pairs = list(zip(order, model.read([item.seen for item in order], library[:1]), strict=True))

    table, pdf = (
        make(pairs, worklist.refusals, True) for make in (exports.worklist_csv, exports.worklist_pdf)
    )
    rows = list(csv.DictReader(io.StringIO(table.content.decode("utf-8-sig"))))
    assert list(rows[0]) == headings([library[0].name])
    assert [(row["file"], row["number"]) for row in rows] == [
        ("Film 3", "3"),
        ("Film 2", "2"),
        ("Name left out", ""),
    ]
    assert rows[1]["impression"].startswith("Left out")
    assert re.findall(r"Film \d", pages_of(pdf.content)[0]) == ["Film 3", "Film 2"]
    anonymous = [exports.film_pdf(*pair, deidentify=True) for pair in pairs]
    assert "Film 3, de-identified" in pages_of(anonymous[0].content)[0]
    said = [rows, *((file.name, pages_of(file.content)) for file in (pdf, *anonymous))]
    assert not re.search("Abe|Ken|Bo:b|2026-0[13]-0", str(said))

    names = [
        file.name for file in (table, pdf, *anonymous, *(exports.film_pdf(*pair, False) for pair in pairs))
    ]
    assert len(set(names)) == 6
    assert all(re.fullmatch(r"[\w-]+\.(csv|pdf)", name) for name in names)
    assert names[-1].startswith("zsdx-film-2-Abe-Ken-")

"""Exporting a library, and importing it into another."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.samples import ROOT
from zsdx.config import MAX_DESCRIPTION
from zsdx.errors import LibraryError
from zsdx.language.corrections import IGNORED
from zsdx.language.mention import Mention, Place
from zsdx.library import Entry, Library, exchange

TEXT = st.text(st.characters(exclude_categories=["Cs"]), min_size=1, max_size=40).map(str.strip).filter(bool)
SHIPPED = Library(ROOT / "no such folder").entries


@pytest.fixture
def ours(tmp_path):
    return Library(tmp_path / "ours")


@pytest.fixture
def theirs(tmp_path):
    return Library(tmp_path / "theirs")


def export(library):
    return exchange.from_file("a.toml", exchange.to_file(library.exported()))


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(st.builds(Entry, TEXT, TEXT, TEXT), min_size=1, max_size=3))
def test_an_export_imports_as_it_was(entries):
    assert exchange.from_file("a.toml", exchange.to_file(entries)) == entries


def test_a_description_file_of_format_1_opens(ours):
    path = ROOT / "tests" / "stored" / "descriptions-1.toml"
    ours.merge(exchange.from_file(path.name, path.read_bytes()))
    assert ours.entries["Ödem"].caution == "Ours."
    assert ours.descriptions["Dry"].likened == {"Ödem": "Perihilar haze.\nNo cavities."}


def test_corrections_travel(ours, theirs):
    corrections = (Mention(0, 4, "cavity", "possible", Place("left", "upper")), Mention(6, 10, IGNORED))
    theirs.save(Entry("Mine", "Haze. Haze. Haze.", corrections=corrections))
    ours.save(Entry("Mine", "Haze. Haze. Haze."))
    ours.merge(export(theirs))
    assert [ours.entries[name].corrections for name in ("Mine", "Mine (2)")] == [(), corrections]


@pytest.mark.parametrize(
    ("own", "incoming", "kept"),
    [
        ("", "New.", "New."),
        ("Old.", "", "Old."),
        ("Old.", "Old. New.", "Old. New."),
        ("Old.", "New.", "Old. New."),
    ],
)
def test_no_caution_is_lost(ours, theirs, own, incoming, kept):
    ours.save(Entry("Mine", "Haze.", own))
    theirs.save(Entry("Mine", "Haze.", incoming))
    for _ in range(2):
        assert ours.merge(export(theirs)).added == []
    assert ours.entries["Mine"].caution == kept


def test_cautions_too_long_to_join_are_both_kept(ours, theirs):
    ours.save(Entry("Mine", "Haze.", "a" * 400))
    theirs.save(Entry("Mine", "Haze.", "b" * 400))
    for _ in range(2):
        ours.merge(export(theirs))
    assert [entry.caution for name, entry in ours.entries.items() if name not in SHIPPED] == [
        "a" * 400,
        "b" * 400,
    ]


@pytest.mark.parametrize("reworded_by", ["ours", "theirs"])
def test_a_likeness_keeps_the_files_words_and_a_repeat_adds_nothing(ours, theirs, reworded_by):
    editing = {"ours": ours, "theirs": theirs}[reworded_by]
    editing.save(editing.entries["COVID-19"].reworded("Enlarged heart."))
    for library in (ours, theirs):
        library.save(Entry("Variant", "Like COVID-19, but apical."))
    assert ours.merge(export(theirs)).numbered == {"COVID-19 (2)": "COVID-19", "Variant (2)": "Variant"}
    assert ours.descriptions["Variant (2)"].likened == {"COVID-19 (2)": theirs.descriptions["COVID-19"]}
    assert ours.descriptions["Variant"].likened == {"COVID-19": ours.descriptions["COVID-19"]}
    ours.save(replace(ours.entries["Variant (2)"], name="Renamed since"))
    assert ours.merge(export(theirs), export(theirs)).added == []
    assert ours.merge(export(ours)).added == []


def test_words_that_borrowed_nothing_borrow_nothing_elsewhere(ours, theirs):
    theirs.save(Entry("Mine", "Haze, like flu."))
    ours.save(Entry("Flu", "Enlarged heart."))
    ours.merge(export(theirs))
    assert ours.descriptions["Mine"].likened == {}


def test_a_table_may_liken_to_a_later_row_or_to_the_library(ours):
    table = b"Name,Description,Like\nFirst,Like second. As in asthma.,my own notes\nSecond,Haze.,"
    ours.merge(exchange.from_file("a.csv", table))
    assert ours.descriptions["First"].likened == {"Second": "Haze.", "Asthma": SHIPPED["Asthma"].description}


def test_a_deleted_lender_travels_and_stays_deleted(ours, theirs):
    base = theirs.save(Entry("B" * 80, "Haze."))
    theirs.save(Entry("Child", f"Like {base.name}."))
    theirs.delete(base.key)
    assert [len(ours.merge(export(theirs)).added) for _ in range(2)] == [2, 0]
    assert ours.entries.keys() == theirs.entries.keys()
    assert ours.descriptions["Child"].likened == theirs.descriptions["Child"].likened


def test_a_large_export_imports(ours, theirs):
    theirs.merge([Entry(f"Disease {n}", f"{n} ".ljust(MAX_DESCRIPTION, "x")) for n in range(450)])
    ours.merge(export(theirs))
    assert ours.descriptions == theirs.descriptions


def test_a_file_with_one_bad_disease_adds_none(ours):
    with pytest.raises(LibraryError, match="a name of up to 80"):
        ours.merge([Entry("Good", "Haze."), Entry("x" * 81, "Haze.")])
    assert Library(ours.folder).entries.keys() == SHIPPED.keys()


DISEASE = b'[[disease]]\nname = "A"\ndescription = "Haze"\n'


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.toml", b"x = 3", "both as text"),
        ("a.toml", b"disease = [1]", "both as text"),
        ("a.toml", b"x = ", "cannot be read"),
        ("a.toml", b"", "holds 0 diseases"),
        ("a.toml", b"format_version = 3", "newer zsdx"),
        ("a.toml", DISEASE + b"like = 3", "a list of names"),
        ("a.toml", DISEASE + b"corrections = [3]", "a list of tables"),
        ("a.toml", DISEASE + b'corrections = [{words = "Fog", start = 0, sign = "mass"}]', "does not have"),
        ("a.csv", b"a,b\nc,d", "headings name, description"),
        ("a.csv", b"name,description\nX,Haze, but no effusion", "too many cells"),
    ],
)
def test_a_description_file_that_cannot_be_read_says_why(name, content, cause):
    with pytest.raises(LibraryError, match=cause):
        exchange.from_file(name, content)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("name", "text"), [("a.toml", '"Ödem" = "Haze"'), ("a.csv", "name;description\nÖdem;Haze")]
)
def test_a_file_is_read_as_windows_saves_it(name, text, encoding):
    assert exchange.from_file(name, text.encode(encoding)) == [Entry("Ödem", "Haze")]


def test_the_example_description_file_scores(model):
    entries = exchange.from_file("a.toml", (ROOT / "assets" / "diseases.toml").read_bytes())
    assert [all(clause.used for clause in model.explain(entry.description)) for entry in entries] == [
        True
    ] * 3

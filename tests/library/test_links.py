"""A disease that is likened to another keeps its meaning, whatever happens to the library around it."""

from dataclasses import replace

import pytest

from zsdx.errors import LibraryError
from zsdx.language.mention import Mention
from zsdx.library import Entry, Library, exchange

MASSES, FLUID = "Many masses in both lungs.", "Pleural effusion."


@pytest.fixture
def library(tmp_path):
    library = Library(tmp_path / "library")
    library.save(Entry("Base", MASSES))
    library.save(Entry("Child", "Like base. No pneumothorax."))
    library.save(Entry("Grandchild", "Similar to Child."))
    return library


def borrowed(library, name):
    return dict(Library(library.folder).descriptions[name].likened)


def imported(into, source):
    return into.merge(exchange.from_file("a.toml", exchange.to_file(source.exported())))


def test_no_change_to_the_library_moves_a_score(library, model, chest, tmp_path):
    seen, base = model.see(chest), library.entries["Base"]

    def scores(library):
        """As the app and the command line get it, and as a program does from `model.library`."""
        library = Library(library.folder)
        saved = library.disease(library.entries["Grandchild"], model)
        described = model.describe("Described", library.descriptions["Grandchild"])
        return list(model.read([seen], [saved, described])[0].scores.values())

    spelt_out = model.describe("A", f"{MASSES} No pneumothorax.")
    before = scores(library)
    assert before == pytest.approx([model.read([seen], [spelt_out])[0].scores["A"]] * 2, abs=0.02)
    library.save(replace(base, name="St. Elsewhere's (type 2)"))
    assert scores(library) == pytest.approx(before)
    library.save(Entry("Base", FLUID))
    assert scores(library) == pytest.approx(before)
    library.delete(base.key)
    assert scores(library) == pytest.approx(before)
    elsewhere = Library(tmp_path / "elsewhere")
    elsewhere.save(Entry("Child", FLUID))
    imported(elsewhere, library)
    assert scores(elsewhere) == pytest.approx(before)


def test_the_words_follow_a_renaming_and_so_do_their_corrections(library):
    child = library.entries["Child"]
    start = child.description.index("pneumothorax")
    library.save(replace(child, corrections=(Mention(start, start + 12, "cavity"),)))
    library.save(replace(library.entries["Base"], name="Cannonballs"))
    child = library.entries["Child"]
    [correction] = child.corrections
    assert child.description == "Like Cannonballs. No pneumothorax."
    assert child.description[correction.start : correction.end] == "pneumothorax"
    assert library.wordings(child.key)[-1].description == child.description


def test_a_deleted_disease_lends_its_last_words_and_says_so(library):
    key = library.entries["Base"].key
    library.delete(key)
    assert borrowed(library, "Child") == {"Base (deleted)": MASSES}
    assert library.borrowers(key) == ["Child", "Grandchild"]
    library.restore(key)
    assert library.entries["Child"].description == "Like base. No pneumothorax."


def test_a_rewording_is_borrowed(library):
    library.save(replace(library.entries["Base"], description=FLUID))
    assert borrowed(library, "Grandchild")["Child"].likened == {"Base": FLUID}


def test_a_later_name_does_not_capture_saved_words(library):
    entry = library.save(Entry("Mine", "Like Base in children. Like flu."))
    library.save(Entry("Base in children", FLUID))
    library.save(Entry("Flu", FLUID))
    library.save(replace(entry, caution="Only the caution is new."))
    assert borrowed(library, "Mine") == {"Base": MASSES}


def test_a_tab_that_knows_the_old_name_saves_the_same_likeness(library):
    stale, child = Library(library.folder), library.entries["Child"]
    library.save(replace(library.entries["Base"], name="Cannonballs"))
    library.save(Entry("Base", FLUID))
    stale.save(child.reworded("Like base. No cavity."), child)
    assert borrowed(library, "Child") == {"Cannonballs": MASSES}


def test_diseases_that_are_likened_to_each_other_import_once(library, tmp_path):
    library.save(library.entries["Base"].reworded(f"{MASSES} Like Grandchild."))
    assert borrowed(library, "Base")["Grandchild"].likened["Child"].likened == {}
    elsewhere = Library(tmp_path / "elsewhere")
    assert [len(imported(elsewhere, library).added) for _ in range(2)] == [3, 0]


def test_a_likeness_whose_file_is_lost_is_not_scored_without_it(library, model):
    min(library.folder.glob("*.toml")).unlink()
    library = Library(library.folder)
    with pytest.raises(LibraryError, match="Grandchild is likened to a disease whose file is missing"):
        library.disease(library.entries["Grandchild"], model)

"""Saving diseases, from one tab or several."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from tests.support.samples import ROOT
from zsdx.errors import LibraryError, ZsdxError
from zsdx.language.mention import Mention, Place
from zsdx.library import Entry, Library, built_in, shipped_as

STORED = ROOT / "tests" / "stored"
CAVITY = Mention(0, 4, "cavity", "possible", Place("left"))
EDITS = {"name": "Renamed", "description": "Other words.", "caution": "Take care."}


@pytest.mark.parametrize("stored", ["library-1", "library-2"])
def test_a_stored_library_opens_whole(stored):
    library = Library(STORED / stored)
    entry = library.entries["Ödem"]
    assert (entry.caution, library.problems) == ("Ours.", [])
    wordings = [wording.description for wording in library.wordings(entry.key)]
    assert wordings == ["Perihilar haze.\nNo cavities.", "Haze in both lungs."]
    assert library.descriptions["Dry"].likened == {"Ödem": entry.description}


def test_the_corrections_of_format_2_open():
    [correction] = Library(STORED / "library-2").entries["Dry"].corrections
    assert correction == Mention(14, 22, "pleural effusion", "rare", Place("left"))


def test_a_likeness_of_format_1_outlasts_a_renaming(tmp_path):
    library = Library(shutil.copytree(STORED / "library-1", tmp_path / "library"))
    library.save(replace(library.entries["Ödem"], name="Oedema"))
    library.save(Entry("Ödem", "Enlarged heart."))
    assert Library(library.folder).descriptions["Dry"].likened == {"Oedema": "Perihilar haze.\nNo cavities."}


@pytest.mark.parametrize("mine", EDITS)
@pytest.mark.parametrize("theirs", EDITS)
def test_a_save_from_a_stale_tab_erases_nothing(tmp_path, mine, theirs):
    start = Library(tmp_path).save(Entry("Shared", "Haze."))
    stale = Library(tmp_path)
    expected = Library(tmp_path).save(replace(start, **{theirs: EDITS[theirs]}), start)
    if mine == theirs:
        with pytest.raises(LibraryError, match=f"the {mine} of Shared was changed in another tab"):
            stale.save(replace(start, **{mine: "Mine"}), start)
    else:
        stale.save(replace(start, **{mine: "Mine"}), start)
        expected = replace(expected, **{mine: "Mine"})
    assert replace(Library(tmp_path).get(start.key), saved="") == replace(expected, saved="")


def test_a_stale_rewording_does_not_erase_a_correction(tmp_path):
    start = Library(tmp_path).save(Entry("Shared", "Haze."))
    Library(tmp_path).save(replace(start, corrections=(CAVITY,)), start)
    with pytest.raises(LibraryError, match="another tab"):
        Library(tmp_path).save(start.reworded("Haze. Fluid."), start)


def test_of_saves_at_once_each_is_kept_or_refused(tmp_path):
    start = Library(tmp_path).save(Entry("Shared", "first"))
    tabs = [Library(tmp_path) for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        saves = [pool.submit(tab.save, start.reworded(f"words {n}"), start) for n, tab in enumerate(tabs)]
        [kept] = [save.result() for save in saves if not save.exception()]
        list(pool.map(lambda n: tabs[n].add(Entry("Same name", f"new {n}")), range(8)))
    library = Library(tmp_path)
    assert library.get(start.key) == kept
    assert {f"new {n}" for n in range(8)} <= set(library.descriptions.values())


def test_bringing_back_from_a_stale_tab_keeps_later_edits(tmp_path):
    library = Library(tmp_path)
    key = library.save(Entry("Mine", "Haze.")).key
    library.delete(key)
    stale = Library(tmp_path)
    library.save(library.restore(key).reworded("Fluid."))
    assert stale.restore(key).description == "Fluid."


def test_corrections_survive_edits_elsewhere_and_come_back_with_their_wording(tmp_path):
    library = Library(tmp_path)
    first = library.save(Entry("Mine", "Haze on the left.", corrections=(CAVITY,)))
    longer = library.save(first.reworded("  No fluid. Haze on the left.\n"))
    assert longer.corrections == (replace(CAVITY, start=10, end=14),)
    latest = library.save(longer.reworded("No fluid."))
    assert latest.corrections == ()
    assert library.save(latest.worded_as(library.wordings(first.key)[-1])).corrections == (CAVITY,)


def test_a_corrected_built_in_disease_is_not_the_one_that_shipped(tmp_path):
    library, shipped = Library(tmp_path), built_in()[1]
    assert shipped_as(library.descriptions[shipped.name]) == shipped
    library.save(replace(shipped, corrections=(CAVITY,)))
    assert shipped_as(library.descriptions[shipped.name]) is None


def test_a_killed_writer_leaves_every_finished_save(tmp_path):
    script = (
        "import sys, pathlib; from zsdx.library import *; shelf = Library(pathlib.Path(sys.argv[1]))\n"
        "for n in range(10**6): shelf.save(Entry(str(n), 'words ' * 800)); print(n, flush=True)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script, tmp_path], stdout=subprocess.PIPE, text=True
    ) as writer:
        finished = [writer.stdout.readline().strip() for _ in range(10)]
        writer.kill()
        finished += writer.stdout.read().split()
    library = Library(tmp_path)
    library.save(Entry("After the kill", "Haze."))
    assert {*finished, "After the kill"} <= library.entries.keys()
    assert library.problems == []


def test_a_damaged_or_newer_file_is_named_and_left_alone(tmp_path):
    (tmp_path / "a.toml").write_text("name = ")
    (tmp_path / "b.toml").write_text("format_version = 99")
    library = Library(tmp_path)
    library.save(Entry("../x", "Haze"))
    assert "../x" in library.entries
    assert ["a.toml" in library.problems[0], "newer zsdx" in library.problems[1]] == [True, True]
    assert (tmp_path / "a.toml").read_text() == "name = "


@pytest.mark.parametrize(
    "spoil",
    [
        lambda path: path.write_text(""),
        lambda path: path.symlink_to("unmounted"),
        lambda path: path.symlink_to(path),
    ],
    ids=["a file", "a dangling link", "a link to itself"],
)
@pytest.mark.parametrize("inside", ["", "library"])
def test_a_folder_that_cannot_be_read_is_named(tmp_path, spoil, inside):
    spoil(tmp_path / "home")
    library = Library(tmp_path / "home" / inside)
    [problem] = library.problems
    assert f"{library.folder} cannot be read" in problem
    with pytest.raises(ZsdxError, match="home"):
        library.save(Entry("Mine", "Haze."))


def test_examples_that_cannot_be_listed_stop_a_disease_from_scoring_without_them(tmp_path, model):
    (tmp_path / "examples").write_text("")
    with pytest.raises(LibraryError, match="cannot be read"):
        Library(tmp_path).disease(built_in()[1], model)


def test_a_built_in_disease_keeps_its_shipped_wording(tmp_path):
    library, shipped = Library(tmp_path), built_in()[2]
    library.save(replace(shipped, description="Haze"))
    library.delete(shipped.key)
    assert shipped.name not in Library(tmp_path).entries
    library.restore(shipped.key)
    assert [entry.description for entry in library.wordings(shipped.key)] == ["Haze", shipped.description]
    with pytest.raises(LibraryError, match="already has"):
        library.save(Entry(shipped.name.lower(), "Other words"))

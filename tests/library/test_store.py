import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.samples import ROOT
from zsdx.errors import LibraryError
from zsdx.library import Entry, Library, built_in, exchange


def test_a_library_of_format_1_opens_whole():
    library = Library(ROOT / "tests" / "stored" / "library-1")
    entry = library.entries["Ödem"]
    assert (entry.caution, library.problems) == ("Ours.", [])
    wordings = [wording.description for wording in library.wordings(entry.key)]
    assert wordings == ["Perihilar haze.\nNo cavities.", "Haze in both lungs."]


def test_saves_at_once_lose_nothing(tmp_path):
    entry = Library(tmp_path).save(Entry("Shared", "first"))
    tabs = [Library(tmp_path) for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: tabs[n].save(replace(entry, description=f"words {n}")), range(8)))
        list(pool.map(lambda n: tabs[n].add(Entry("Same name", f"new {n}")), range(8)))
    library = Library(tmp_path)
    assert len(library.wordings(entry.key)) == 9
    assert {f"new {n}" for n in range(8)} <= set(library.descriptions.values())


def test_a_killed_writer_leaves_every_finished_save(tmp_path):
    script = (
        "import sys, pathlib; from zsdx.library import *; shelf = Library(pathlib.Path(sys.argv[1]))\n"
        "for n in range(10**6): shelf.save(Entry(str(n), 'words ' * 800)); print(n, flush=True)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script, tmp_path], stdout=subprocess.PIPE, text=True
    ) as writer:
        finished = [writer.stdout.readline().strip()]
        time.sleep(0.2)
        writer.kill()
        finished += writer.stdout.read().split()
    library = Library(tmp_path)
    assert set(finished) <= library.entries.keys()
    assert library.problems == []


def test_a_damaged_or_newer_file_is_named_and_left_alone(tmp_path):
    (tmp_path / "a.toml").write_text("name = ")
    (tmp_path / "b.toml").write_text("format_version = 99")
    library = Library(tmp_path)
    library.save(Entry("../x", "Haze"))
    assert "../x" in library.entries
    assert ["a.toml" in library.problems[0], "newer zsdx" in library.problems[1]] == [True, True]
    assert (tmp_path / "a.toml").read_text() == "name = "


def test_a_built_in_disease_keeps_its_shipped_wording(tmp_path):
    library, shipped = Library(tmp_path), built_in()[2]
    library.save(replace(shipped, description="Haze"))
    library.delete(shipped.key)
    assert shipped.name not in Library(tmp_path).entries
    library.add(library.deleted[0])
    assert [entry.description for entry in library.wordings(shipped.key)] == ["Haze", shipped.description]
    with pytest.raises(LibraryError, match="already has"):
        library.save(Entry(shipped.name.lower(), "Other words"))


TEXT = st.text(st.characters(exclude_categories=["Cs"]), min_size=1, max_size=40).map(str.strip).filter(bool)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(st.builds(Entry, TEXT, TEXT, TEXT), min_size=1, max_size=3))
def test_an_export_imports_as_it_was(entries):
    assert exchange.from_file("a.toml", exchange.to_file(entries)) == entries


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.toml", b"x = 3", "both as text"),
        ("a.toml", b"x = ", "cannot be read"),
        ("a.toml", b"", "holds 0 diseases"),
        ("a.csv", b"a,b\nc,d", "headings name, description"),
        ("a.csv", b"name,description\nX,Haze, but no effusion", "too many cells"),
        ("a.csv", "name,description\nÖdem,Haze".encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_description_file_that_cannot_be_read_says_why(name, content, cause):
    with pytest.raises(LibraryError, match=cause):
        exchange.from_file(name, content)


def test_the_example_description_file_scores(model):
    entries = exchange.from_file("a.toml", (ROOT / "assets" / "diseases.toml").read_bytes())
    assert all(clause.used for entry in entries for clause in model.explain(entry.description))

"""`score --out`, when the run or its files are disturbed."""

import errno
import os
import shutil
import subprocess
import time
import zipfile
from pathlib import Path

import pytest

from tests.batch.films import ASKED, score, small_film, statuses
from tests.support import forms
from tests.support.browser import ZSDX
from tests.support.commands import csv_rows, invoke
from tests.support.samples import ROOT
from zsdx import ZsdxError
from zsdx.batch.results import Saved
from zsdx.films.sources import Source

ALL_SCORED = [(name, "ok") for name in "abc"]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "scores.csv"


@pytest.fixture
def read(monkeypatch):
    """The names of the files that have been read."""
    names, attempt = [], Source.attempt
    monkeypatch.setattr(Source, "attempt", lambda self: names.append(Path(self.name).name) or attempt(self))
    return names


def test_a_killed_run_resumes_without_losing_or_repeating_a_film(films):
    for number in range(100):
        (films / f"{number:03},\r\n").write_bytes(small_film(number) if number % 10 else b"broken")
    names, out = sorted(map(str, films.iterdir())), films / "scores.csv"
    process = subprocess.Popen([*ZSDX, "score", films, *ASKED, "--out", out], stderr=subprocess.DEVNULL)
    while process.poll() is None and not (out.exists() and b",ok," in out.read_bytes()):
        time.sleep(0.01)
    process.kill()
    process.wait()
    assert 0 < out.read_bytes().count(b",ok,") < 90
    os.truncate(out, out.stat().st_size - 20)  # as if in the middle of a row
    rows = score(out, films)
    assert [row["file"] for row in rows] == names
    assert sum(row["status"] == "refused" for row in rows) == 10


def test_a_repeat_reads_only_what_is_new_and_leaves_other_files_alone(films, out, read):
    score(out, films)
    before = out.read_bytes()
    (films / "0").write_bytes(small_film(3))
    read.clear()
    assert statuses(score(out, films)) == [*ALL_SCORED, ("0", "ok")]
    assert (read, out.read_bytes().startswith(before)) == (["0"], True)
    with pytest.raises(ZsdxError, match="other diseases"):
        invoke("score", films, "--describe", "Masses=Haze", "--out", out)
    with pytest.raises(ZsdxError, match="not a run that can be resumed"):
        score(films / "a", films)
    out.write_bytes(edited := out.read_bytes() + b"My own note")
    with pytest.raises(ZsdxError, match="has been changed"):
        score(out, films)
    assert out.read_bytes() == edited


def test_a_folder_that_is_moved_away_leaves_no_film_without_a_row(films, out, tmp_path, monkeypatch):
    (films / "inner").mkdir()
    for name in "de":
        (films / "inner" / name).write_bytes(small_film(name))
    tasks = Saved.tasks

    def list_and_move(*arguments):
        listed = tasks(*arguments)
        films.rename(tmp_path / "away")
        return listed

    with monkeypatch.context() as patch:
        patch.setattr(Saved, "tasks", list_and_move)
        with pytest.raises(ZsdxError, match="went away during the run"):
            score(out, films)
    assert statuses(csv_rows(out.read_bytes())) == [(name, "refused") for name in "abcde"]
    (tmp_path / "away").rename(films)
    assert statuses(score(out, films)) == [(name, "ok") for name in "abcde"]


def test_a_file_that_could_not_be_read_is_read_again_into_its_own_row(films, out, monkeypatch):
    (films / "a").write_bytes(small_film(0)[:5000])
    with zipfile.ZipFile(films / "cd", "w") as archive:
        archive.writestr("IM1", small_film(4))
    whole = (films / "cd").read_bytes()
    (films / "cd").write_bytes(whole[:5000])
    read_bytes = Path.read_bytes

    def failing(path):
        if path.name == "b":
            raise OSError(errno.EIO, "Input/output error")
        return read_bytes(path)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", failing)
        assert [row["status"] for row in score(out, films)] == ["refused", "refused", "ok", "refused"]
    (films / "a").write_bytes(small_film(0))
    (films / "cd").write_bytes(whole)
    assert statuses(score(out, films)) == [*ALL_SCORED, ("IM1", "ok")]


def test_a_replaced_film_is_read_again_though_its_size_and_date_are_the_same(films, out):
    (film := films / "b").write_bytes(first := small_film(1))
    score(out, films, "--identity")
    dated = film.stat()
    film.write_bytes(first.replace(b"id1", b"id9"))
    os.utime(film, ns=(dated.st_atime_ns, dated.st_mtime_ns))
    assert [row["patient ID"] for row in score(out, films, "--identity")] == ["id0", "id9", "id2"]


def test_a_score_is_kept_while_its_file_is_out_of_reach(films, out):
    before = score(out, films)
    (films / "a").unlink()
    (films / "b").unlink()
    (films / "b").symlink_to("nowhere")
    assert score(out, films) == before


def test_a_folder_under_two_paths_is_scored_once(films, out, tmp_path, monkeypatch, read):
    (tmp_path / "link").symlink_to(films)
    monkeypatch.chdir(tmp_path)
    assert statuses(score(out, "films", films, "link", "films/a")) == ALL_SCORED
    assert statuses(score(out, tmp_path / "link")) == ALL_SCORED
    assert sorted(read) == ["a", "b", "c"]


def test_a_run_goes_on_after_its_whole_working_folder_is_moved(films, tmp_path, monkeypatch):
    (first := tmp_path / "first").mkdir()
    films.rename(first / "films")
    monkeypatch.chdir(first)
    before = score(Path("scores.csv"), "films")
    first.rename(tmp_path / "second")
    assert score(Path("scores.csv"), "films") == before


def test_a_dicom_folder_gets_whichever_objects_it_lacks(films, out, tmp_path, read):
    (films / "c").write_bytes(forms.picture(forms.resized(300)))  # which has no study to join
    score(out, films, "--dicom", tmp_path / "first")
    rows = score(out, films, "--dicom", second := tmp_path / "second")
    names = sorted(os.listdir(second))
    assert (statuses(rows), len(names)) == (ALL_SCORED, 6)
    (second / names[0]).rename(left := second / ".zsdx-0.partial")
    read.clear()
    score(out, films, "--dicom", second)
    assert (len(read), left.exists(), sorted(os.listdir(second))) == (1, False, names)


@pytest.mark.parametrize("renames", [1, 2])
def test_a_kill_while_rows_are_replaced_loses_none(renames, films, out, monkeypatch):
    (films / "a").write_bytes(b"broken")
    score(out, films)
    (films / "a").write_bytes(small_film(0))
    replace, left = Path.replace, iter(range(renames))

    def killed(path, target):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", killed)
        assert invoke("score", films, *ASKED, "--out", out).exit_code
    assert statuses(score(out, films)) == ALL_SCORED


@pytest.mark.parametrize("name", ["scores.csv", "scores.jsonl", "scores.txt"])
def test_a_run_of_format_1_goes_on_and_keeps_its_rows(name, films, tmp_path, monkeypatch, model, read):
    shutil.copytree(ROOT / "tests" / "stored" / "journal-1", tmp_path, dirs_exist_ok=True)
    for old in "ab":
        (films / old).rename(films / f"{old}.png")
    monkeypatch.chdir(tmp_path)
    before = Path(name).read_bytes()
    if name != "scores.txt":
        with pytest.raises(ZsdxError, match="other diseases"):
            invoke("score", "films", "--describe", "Haze=Haze", "--out", name)
    assert "begun by an earlier zsdx" in invoke("score", "films", *ASKED, "--out", name).stderr
    assert "earlier zsdx" not in invoke("score", "films", *ASKED, "--out", name).stderr
    after = Path(name).read_bytes()
    assert (after[: len(before)], read, after.count(model.version.encode())) == (before, ["c"], 1)
    if name == "scores.csv":
        assert list(csv_rows(after)[-1]) == ["file", "status", "Masses", "best fit", "note", "model"]

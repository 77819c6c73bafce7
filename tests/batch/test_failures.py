"""No failure on one film ends a run, and no failure to write leaves part of a file."""

import os
import resource
from contextlib import contextmanager

import pytest

from tests.batch.films import ASKED, score, statuses
from tests.support.commands import invoke
from zsdx.errors import WriteError
from zsdx.model.model import Model
from zsdx.pacs import objects
from zsdx.vision import encoder


def failing_on_b(monkeypatch, owner, name, films_of):
    work = getattr(owner, name)

    def failing(*arguments, **options):
        if any(film.name.endswith("/b") for film in films_of(*arguments)):
            raise IndexError("Doe^Jo")
        return work(*arguments, **options)

    monkeypatch.setattr(owner, name, failing)


@pytest.mark.parametrize(
    "stage",
    [
        (encoder, "admit", lambda net, films: films),
        (Model, "read", lambda model, seen, diseases: [each.film for each in seen]),
    ],
    ids=["seeing", "scoring"],
)
def test_a_fault_on_one_film_costs_only_that_film(stage, films, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        failing_on_b(patch, *stage)
        rows = score(out := tmp_path / "scores.csv", films)
    assert statuses(rows) == [("a", "ok"), ("b", "refused"), ("c", "ok")]
    assert rows[1]["note"] == "zsdx failed on this film (IndexError). Try it again, or report it."
    assert [row["status"] for row in score(out, films)] == ["ok"] * 3


def test_a_fault_in_one_export_costs_only_that_export(films, tmp_path, monkeypatch):
    command = ("score", films, *ASKED, "--out", tmp_path / "scores.csv", "--dicom", pacs := tmp_path / "pacs")
    with monkeypatch.context() as patch:
        failing_on_b(patch, objects, "dicom_objects", lambda reading: [reading.film])
        done = invoke(*command)
    assert (done.exit_code, len(os.listdir(pacs))) == (0, 6)
    assert f"No DICOM objects for {films / 'b'}" in done.stderr
    invoke(*command)
    assert len(os.listdir(pacs)) == 9


@contextmanager
def disk_full_at(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_full_disk_leaves_whole_files_and_names_the_one_that_failed(films, tmp_path):
    (pdf := tmp_path / "report.pdf").write_bytes(b"%PDF earlier")
    with disk_full_at(10_000), pytest.raises(WriteError, match=r"report\.pdf cannot be written"):
        invoke("score", films / "a", *ASKED, "--pdf", pdf)
    assert pdf.read_bytes() == b"%PDF earlier"
    with disk_full_at(10_000), pytest.raises(WriteError, match=r"pacs/.*\.dcm cannot be written"):
        invoke("score", films, *ASKED, "--dicom", tmp_path / "pacs")
    assert os.listdir(tmp_path / "pacs") == []
    score(out := tmp_path / "scores.csv", films / "a", films / "b")
    before = out.read_bytes()
    with disk_full_at(len(before) + 20), pytest.raises(WriteError, match=r"scores\.csv cannot be written"):
        score(out, films)
    assert out.read_bytes() == before
    assert statuses(score(out, films)) == [(name, "ok") for name in "abc"]

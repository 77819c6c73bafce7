"""Large folders: resuming after a kill, and a cluster that loses a worker."""

import csv
import json
import os
import subprocess
import sys
import time
import zipfile

import pytest

from tests.support import forms
from tests.support.browser import ZSDX, free_port, run
from zsdx.films.sources import in_paths

# More than two workers are handed at once, so that some are always left when one is killed.
COUNT = 300
ASKED = ("--describe", "Masses=Masses in both lungs")


@pytest.fixture
def films(tmp_path):
    """Small films, every tenth one broken, and an archive of two more."""
    (folder := tmp_path / "films").mkdir()
    for number in range(COUNT):
        content = forms.picture(forms.resized(300 + number)) if number % 10 else b"broken"
        (folder / f"{number:03},\n.png").write_bytes(content)
    with zipfile.ZipFile(folder / "cd.zip", "w") as archive:
        for name in "ab":
            archive.writestr(name, content)
    return folder


def started(*arguments):
    return subprocess.Popen([*ZSDX, *map(str, arguments)], stderr=subprocess.DEVNULL)


def wait_for_results(process, path):
    while process.poll() is None and not (path.exists() and path.read_bytes().count(b"ok") > 5):
        time.sleep(0.01)


def test_a_killed_run_resumes_without_losing_or_repeating_a_film(films):
    names = [source.name for source in in_paths([films])]
    command = ("score", films, *ASKED, "--out", out := films / "scores.csv")
    wait_for_results(process := started(*command), out)
    process.kill()
    process.wait()
    assert 5 < out.read_bytes().count(b"ok") < COUNT / 2
    os.truncate(out, out.stat().st_size - 20)  # as if in the middle of a row
    assert run(*command).returncode == 0
    with out.open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["file"] for row in rows] == names
    assert sum(row["status"] == "refused" for row in rows) == COUNT / 10
    whole = out.read_bytes()
    (films / "late.png").write_bytes(forms.FORMS["256 px"]())
    run(*command)
    assert out.read_bytes().removeprefix(whole).count(b"\n") == 1
    assert "other diseases" in run("score", films, "--describe", "Masses=Haze", "--out", out).stderr
    assert "not a run that can be resumed" in run("score", films, "--out", films / "late.png").stderr
    out.write_bytes(edited := out.read_bytes() + b"My own note")
    assert "has been changed" in run(*command).stderr
    assert out.read_bytes() == edited


def test_a_cluster_finishes_when_a_worker_is_killed(films, tmp_path):
    address = f"tcp://127.0.0.1:{free_port()}"
    dask, quiet = [sys.executable, "-m", "dask"], ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = [*dask, "worker", address, "--host", "127.0.0.1", "--no-nanny", "--nthreads", "1", *quiet]
    with (tmp_path / "log").open("w") as log:
        scheduler, *workers = (
            subprocess.Popen(command, stderr=log, cwd="/", env=os.environ | {"OMP_NUM_THREADS": "1"})
            for command in ([*dask, "scheduler", "--host", address, *quiet], worker, worker)
        )
    try:
        out = tmp_path / "scores.jsonl"
        wait_for_results(client := started("score", films, *ASKED, "--out", out, "--cluster", address), out)
        workers[0].kill()
        assert out.read_text().count("\n") < COUNT
        assert client.wait(300) == 0
    finally:
        for process in (scheduler, *workers):
            process.kill()
            process.wait()
    here = [json.loads(line) for line in run("score", films, *ASKED, "--format", "jsonl").stdout.splitlines()]
    there = [json.loads(line) for line in out.read_text().splitlines()]
    assert [(line["file"], line.get("scores")) for line in there] == [
        (line["file"], pytest.approx(line.get("scores"), abs=1e-4)) for line in here
    ]
    assert ".png" not in (tmp_path / "log").read_text()


def test_links_are_followed_but_not_round_in_circles(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "film").touch()
    (tmp_path / "a" / "link").symlink_to(tmp_path / "b")
    (tmp_path / "b" / "link").symlink_to(tmp_path / "a")
    found = [source.name for source in in_paths([tmp_path / "a"])]
    assert found == [str(tmp_path / "a" / name) for name in ("film", "link/film")]

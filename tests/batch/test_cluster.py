"""Scoring on Dask's workers."""

import json
import subprocess
import sys

import dask
import pytest
from distributed import LocalCluster

from tests.batch.films import ASKED, small_film
from tests.support.commands import invoke
from zsdx import ZsdxError
from zsdx.batch import cluster
from zsdx.batch.results import Saved


def cluster_here(memory_limit):
    """A scheduler and one worker, on threads of this process, whose own memory must not pause them."""
    with dask.config.set({"distributed.worker.memory.pause": False}):
        return LocalCluster(
            n_workers=1,
            processes=False,
            host="127.0.0.1",
            protocol="tcp",
            dashboard_address="127.0.0.1:0",
            memory_limit=memory_limit,
        )


def test_a_cluster_finishes_when_a_worker_is_killed(films, tmp_path, monkeypatch, caplog):
    for number in range(9):
        (films / f"{number}.dcm").write_bytes(small_film(number) if number else b"broken")
    out, write = tmp_path / "scores.jsonl", Saved.write

    def write_and_kill(*arguments):
        write(*arguments)
        worker.kill()

    monkeypatch.setattr(cluster, "BATCH", 1)
    monkeypatch.setattr(Saved, "write", write_and_kill)
    with cluster_here(memory_limit=0) as here, here.get_client() as client:
        quiet = ["--no-nanny", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [
            sys.executable,
            "-m",
            "dask",
            "worker",
            here.scheduler_address,
            "--host",
            "127.0.0.1",
            *quiet,
        ]
        worker = subprocess.Popen(command, stderr=subprocess.PIPE, cwd="/", text=True)
        try:
            client.wait_for_workers(2, timeout=120)
            invoke("score", films, *ASKED, "--out", out, "--cluster", here.scheduler_address)
        finally:
            worker.kill()
    printed = invoke("score", films, *ASKED, "--format", "jsonl").stdout
    alone, shared = (list(map(json.loads, text.splitlines())) for text in (printed, out.read_text()))
    assert len(shared) == 12
    assert [(line["file"], line.get("scores")) for line in shared] == [
        (line["file"], pytest.approx(line.get("scores"), abs=1e-4)) for line in alone
    ]
    assert ".dcm" not in worker.communicate()[1] + caplog.text


def test_a_worker_with_too_little_memory_is_named_before_it_is_killed(films):
    with cluster_here("1GB") as small, pytest.raises(ZsdxError, match=r"to 1\.0 GB, and zsdx needs 1\.5 GB"):
        invoke("score", films, *ASKED, "--cluster", small.scheduler_address)

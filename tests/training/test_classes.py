"""Teaching the shipped model a user's own classes."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
from playwright.sync_api import expect

import zsdx
from tests.support.browser import ZSDX, chromium, free_port, open_page, score_of, serving, upload
from tests.support.models import scores
from zsdx.config import ModelConfig, PatchNetConfig, Recipe
from zsdx.data.importers import import_data
from zsdx.data.seen import seen_films
from zsdx.training.train import train


@pytest.fixture
def children(data, tmp_path):
    for record in data.split("external")[::4]:
        folder = tmp_path / "films" / ("normal" if "No Finding" in record.labels else "wheeze")
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(record.path, folder)
    (folder / "notes.txt").write_text("not a film")
    return tmp_path / "films"


def auroc_on_other_films(model, data):
    records, [wheeze] = data.split("external")[2::8], model.trained
    kinds = ([r.path for r in records if ("Pneumonia" in r.labels) == it] for it in (True, False))
    return zsdx.check(model, wheeze, *(model.see_files(paths, True) for paths in kinds)).auroc.value


def test_two_processes_teach_the_model_a_new_class_and_the_app_loads_it(
    children, tmp_path, data, reading, chest, monkeypatch
):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")  # each process would want a GPU of its own
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    torchrun += ["--master-addr", "127.0.0.1", "--master-port", str(free_port())]
    command = ["-m", "zsdx", "train", "--data", children, "--out", tmp_path / "model", "--steps", "4"]
    done = subprocess.run([*torchrun, *command], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "wheeze: AUROC" in done.stderr
    model, film = zsdx.load(tmp_path / "model"), data.split("external")[2].path
    assert auroc_on_other_films(model, data) > 0.85
    [again] = model.read([chest], [model.describe(*pair) for pair in model.library.items()])
    assert again.scores == pytest.approx(reading.scores, abs=0.3)
    [(name, score)] = model.read([zsdx.read_film(film)], model.trained)[0].scores.items()
    start = [*ZSDX, "app", "--no-browser", "--model", tmp_path / "model", "--port"]
    with serving(start, tmp_path) as (address, _), chromium() as browser:
        upload(page := open_page(browser, address), film)
        expect(score_of(page, name)).to_have_text(f"{score:.2f}")


def test_another_backbone_is_kept_and_its_class_is_put_at_even_odds(children, tmp_path, monkeypatch):
    monkeypatch.setattr("zsdx.training.tuning._BATCH", 4)
    config = ModelConfig((PatchNetConfig("resnet18.a1_in1k"),))
    train(children, tmp_path / "model", config, Recipe(patch_steps=1, tune=False))
    model, held_out = zsdx.load(tmp_path / "model"), import_data(children).split("val")
    assert model.config.patch_nets[0].backbone == "resnet18.a1_in1k"
    seen = seen_films(model.image, held_out, any_view=False)
    found = scores(model, seen.values(), model.trained[0])
    having = np.array(["wheeze" in record.labels for record in seen])
    assert (found[having].mean() + found[~having].mean()) / 2 == pytest.approx(0.5, abs=0.01)

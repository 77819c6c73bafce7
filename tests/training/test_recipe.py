import csv
import os
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw

import zsdx
from tests.support.browser import free_port
from zsdx.config import ModelConfig, PatchNetConfig, Recipe
from zsdx.data.datasets import Box, DataFolder
from zsdx.data.grammar import Grammar
from zsdx.errors import DataError
from zsdx.evaluation.generalised import ausuc, trade_off
from zsdx.evaluation.measures import auroc
from zsdx.training import familiarity, loop
from zsdx.training.run import joined, share_gradients
from zsdx.training.train import train
from zsdx.training.training_set import plan, prepare


@pytest.fixture
def folder(tmp_path, chest):
    root = tmp_path / "data"
    root.mkdir()
    Image.fromarray(chest.pixels).resize((200, 212)).save(root / "film.png")
    mask = Image.new("L", (200, 212))
    for left in (25, 110):
        ImageDraw.Draw(mask).ellipse((left, 20, left + 65, 160), 255)
    mask.save(root / "mask.png")
    rows = [("film.png", "anatomy", "No Finding", "mask.png"), ("film.png", "gate-train", "", "")]
    rows += [("film.png", split, label, "") for split in ("train", "val") for label in ("No Finding", "Mass")]
    # These files do not exist, so training fails if it ever opens one.
    rows += [
        ("held-out.png", split, label, "")
        for split in ("train", "val")
        for label in ("COVID-19", "Mass|Tuberculosis")
    ]
    with (root / "films.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [("patient", "file", "split", "labels", "lung_mask"), *((i, *row) for i, row in enumerate(rows))]
        )
    (root / "boxes.csv").write_text("file,label,x,y,w,h\nfilm.png,Mass,0.2,0.3,0.2,0.2\n")
    return root


def test_training_makes_a_model_that_loads_and_never_opens_held_out_films(folder, tmp_path, chest):
    out, config = (
        tmp_path / "model",
        ModelConfig((PatchNetConfig("resnet18.a1_in1k"), PatchNetConfig()), 96),
    )
    train(folder, out, config, Recipe(0, 2, 3, 3))
    model = zsdx.load(out)
    [reading] = model.read([model.see(chest, any_view=True)], [zsdx.load().describe("Mass", "A mass")])
    assert 0 < reading.scores["Mass"] < 1
    train(folder, out, config, Recipe(0, 2, 3, 3))
    assert zsdx.load(out).version == model.version
    with pytest.raises(DataError, match=r"other settings \(seed\)"):
        train(folder, out, config, Recipe(1, 2, 3, 3))
    with pytest.raises(DataError, match="not empty"):
        train(folder, folder, config, Recipe())


def test_a_withheld_label_is_never_opened_and_its_sign_is_not_used(folder, tmp_path):
    with (folder / "films.csv").open("a") as file:
        file.write("20,held-out.png,train,Edema|Mass,\n21,held-out.png,val,Fibrosis,\n")
    recipe = Recipe(patch_steps=1, image_only=True, withhold=True)
    train(folder, tmp_path / "model", ModelConfig((PatchNetConfig(),), 64), recipe)
    edema, haze = zsdx.load(tmp_path / "model").explain("Pulmonary edema. Haze.")
    assert ("not trained" in edema.reason, haze.used) == (True, True)


def test_a_transformer_teaches_the_patch_network(folder, tmp_path, capsys):
    teachers = ("vit_small_patch14_dinov2.lvd142m",)
    recipe = Recipe(patch_steps=1, teachers=teachers, teacher_steps=1, distil_steps=2, image_only=True)
    train(folder, tmp_path / "taught", ModelConfig(size=64), recipe)
    assert "Mean AUROC of teacher-1" in capsys.readouterr().err
    train(folder, tmp_path / "alone", ModelConfig(size=64), Recipe(patch_steps=1, image_only=True))
    taught, alone = (zsdx.load(tmp_path / name) for name in ("taught", "alone"))
    assert taught.config == alone.config
    assert taught.scorer.encoder != alone.scorer.encoder


def test_the_notices_are_fitted_when_there_are_enough_films(data, model, chest, monkeypatch):
    monkeypatch.setattr(familiarity, "_MANY", 60)
    people = data.people()
    children = [r for r in data.to_fit("train") if int(people[r.original_name]["Patient Age"]) < 12]
    course = plan(prepare(children[::2][:40] + data.to_fit("train")[::80], model.image.survey, 256))
    image = replace(model.image, familiarity=familiarity.fit_familiarity(data, course, model.image.survey))
    plain, mirrored = image.see([chest, replace(chest, pixels=chest.pixels[:, ::-1].copy())])
    assert ("mirrored" in str(plain.notes), "mirrored" in str(mirrored.notes)) == (False, True)
    seen = image.see([zsdx.read_film(record.path) for record in children[1::2][:30]], any_view=True)
    assert "child" not in str(plain.notes)
    assert np.mean(["child" in str(film.notes) for film in seen]) > 0.3


def _share(number, results):
    os.environ["RANK"] = str(number)
    weights = torch.zeros(2, 2, requires_grad=True)
    (weights * (1 + 2 * number)).sum().backward()
    with joined():
        share_gradients([weights])
    results[number] = weights.grad
    assert not torch.distributed.is_initialized()


def test_two_processes_take_the_mean_step(monkeypatch):
    launch = {"TORCHELASTIC_RUN_ID": "test", "WORLD_SIZE": 2, "MASTER_ADDR": "127.0.0.1"}
    for name, value in (launch | {"MASTER_PORT": free_port(), "CUDA_VISIBLE_DEVICES": ""}).items():
        monkeypatch.setenv(name, str(value))
    results = torch.zeros(2, 2, 2).share_memory_()
    torch.multiprocessing.spawn(_share, (results,), 2)
    assert results.unique().tolist() == [2]


def test_the_trade_off_between_seen_and_new_classes():
    new, truth = np.array([False, True]), np.array([0, 0, 1, 1])
    # The seen class always wins, though by less on the new class's films.
    curve, plain = trade_off(truth, np.array([[5.0, 0], [4, 0], [2, 0], [1, 0]]), new)
    assert (curve[plain].tolist(), ausuc(curve)) == ([1, 0], 1)
    curve, _ = trade_off(truth, np.array([[5.0, 0], [4, 0], [2, 0], [np.nan, np.nan]]), new)
    assert ausuc(curve) == 0.5


def test_a_label_table_opens_as_a_spreadsheet_saved_it(tmp_path):
    (tmp_path / "films.csv").write_bytes(
        "\ufeffOur films;;;\r\n\r\nFILE ;Patient;Split;Labels\r\n"
        "a\\1.png;Ö;Train;pleural thickening, MASS\r\n;;;\r\n2.png;2;train;covid-19\r\n".encode()
    )
    (tmp_path / "boxes.csv").write_text("File;Label;X;Y;W;H\na/1.png;mass;0,1;0,2;0,3;0,4")
    [record] = DataFolder.read(tmp_path).to_fit("train")
    assert (record.path, record.labels) == (tmp_path / "a" / "1.png", {"Pleural_Thickening", "Mass"})
    assert record.boxes == (Box("Mass", 0.1, 0.2, 0.3, 0.4),)
    (tmp_path / "boxes.csv").write_text("file,label,x,y,w,h\na/1.png,Mass,100,200,30,40")
    with pytest.raises(DataError, match="must be fractions"):
        DataFolder.read(tmp_path)


def test_a_resumed_run_ends_where_an_unbroken_one_does(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
    calls = []

    def fit(name, stop_at=2):
        torch.manual_seed(0)
        net = torch.nn.Sequential(torch.nn.Linear(3, 8), torch.nn.Dropout(), torch.nn.Linear(8, 1))
        first = lambda name, _: name == "0.weight"  # noqa: E731

        def draw(random, done):
            if done >= stop_at:
                raise KeyboardInterrupt
            calls.append(name)
            return torch.from_numpy(random.standard_normal((8, 3), np.float32))

        def loss(x):
            return (net(x)[:, 0] - x.sum(1)).square().mean()

        loop.fit(
            loop.Run(tmp_path / name, 7, torch.device("cpu")),
            "toy",
            net,
            draw,
            loss,
            30,
            lambda _: 0.01,
            first,
        )
        return net.state_dict()

    for name in ("whole", "broken"):
        (tmp_path / name).mkdir()
    with pytest.raises(KeyboardInterrupt):
        fit("broken", stop_at=0.6)
    torch.testing.assert_close(fit("broken"), fit("whole"), rtol=0, atol=0)
    assert calls.count("broken") == 30


def test_held_out_wordings_are_never_trained_on():
    grammar = Grammar()
    trained = " ".join(segment.text for seed in range(5000) for segment in grammar.sentence(seed))
    held_out = [phrase for entry in grammar.signs.values() for phrase in entry["held_out"]]
    assert [phrase for phrase in held_out if phrase in trained] == []


def test_a_refused_film_counts_as_a_miss():
    truth = np.array([True, True, False, False])
    assert auroc(truth, np.array([0.9, 0.8, 0.2, 0.1])) == 1
    assert auroc(truth, np.array([np.nan, 0.8, 0.2, 0.1])) == 0.5
    assert auroc(truth, np.array([0.9, 0.8, np.nan, 0.1])) == 0.5

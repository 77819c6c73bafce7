import csv
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw

import zsdx
from zsdx.config import ModelConfig, PatchNetConfig, Recipe
from zsdx.data.datasets import Box, DataFolder
from zsdx.data.grammar import Grammar
from zsdx.errors import DataError
from zsdx.training import familiarity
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


def test_held_out_wordings_are_never_trained_on():
    grammar = Grammar()
    trained = " ".join(segment.text for seed in range(5000) for segment in grammar.sentence(seed))
    held_out = [phrase for entry in grammar.signs.values() for phrase in entry["held_out"]]
    assert [phrase for phrase in held_out if phrase in trained] == []

"""Training the signs, from films with NIH's labels."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw
from transformers import AutoModel

import zsdx
from zsdx.config import ModelConfig, PatchNetConfig, Recipe
from zsdx.data.importers import import_data
from zsdx.data.sign_table import DEFAULT_TABLE, SignTable
from zsdx.errors import DataError
from zsdx.notices import NoticeKind
from zsdx.training import detectors
from zsdx.training.patches import sign_maps
from zsdx.training.train import train
from zsdx.training.training_set import prepare_films, with_targets
from zsdx.vision import framing

SMALL = ModelConfig(size=64)


def test_every_stage_runs_and_resumes_and_no_held_out_film_is_opened(folder, tmp_path, model):
    out, recipe = tmp_path / "model", Recipe(word_steps=1, survey_steps=2, patch_steps=1)
    config = ModelConfig((PatchNetConfig("resnet18.a1_in1k"), PatchNetConfig()), 64)
    train(folder, out, config, recipe)
    trained = zsdx.load(out)
    revisions = [net.revision for net in trained.config.patch_nets] + [trained.config.survey_revision]
    assert [len(revision) for revision in revisions] == [40] * 3
    assert not torch.equal(trained.image.survey.answers[1].weight, model.image.survey.answers[1].weight)
    train(folder, out, config, recipe)
    assert zsdx.load(out).version == trained.version
    with pytest.raises(DataError, match=r"other settings \(seed\)"):
        train(folder, out, config, replace(recipe, seed=1))
    with pytest.raises(DataError, match="not empty"):
        train(folder, folder, config, recipe)


def test_a_withheld_label_is_never_opened_and_its_sign_is_not_used(folder, tmp_path):
    with (folder / "films.csv").open("a") as file:
        file.write("20,held-out.png,train,Edema|Mass,\n21,held-out.png,val,Fibrosis,\n")
    train(folder, tmp_path / "model", SMALL, Recipe(patch_steps=1, image_only=True, withhold=True))
    edema, haze = zsdx.load(tmp_path / "model").explain("Pulmonary edema. Haze.")
    assert (edema.used, bool(edema.reason), haze.used) == (False, True, True)


def test_a_new_sign_takes_one_row_of_the_table_and_labelled_films(folder, tmp_path):
    row = '[[sign]]\nname = "{}"\ncode = "x"\nlies = "lungs"\nform = "lump"\nchecked = false\nmapped = true\n'
    table = DEFAULT_TABLE.read_text().replace('name = "cavity"', 'name = "hollow"') + row.format("White disc")
    (tmp_path / "signs.toml").write_text(table)
    ImageDraw.Draw(film := Image.open(folder / "film.png")).ellipse((35, 60, 85, 110), 255)
    film.save(folder / "disc.png")
    with (folder / "films.csv").open("a") as file:
        file.write("20,disc.png,train,white_disc,\n21,disc.png,val,White disc,\n")
    with (folder / "boxes.csv").open("a") as file:
        file.write("disc.png,white disc,0.17,0.28,0.25,0.24\n")
    recipe = Recipe(patch_steps=40, image_only=True)
    train(folder, tmp_path / "model", SMALL, recipe, signs=tmp_path / "signs.toml")
    trained = zsdx.load(tmp_path / "model")
    assert (trained.vocabulary.sees("White disc"), trained.vocabulary.sees("cavity")) == (True, False)
    anchors = trained.scorer.anchors
    torch.testing.assert_close(anchors @ anchors.T, torch.eye(24), atol=2e-3, rtol=0)
    maps = trained.scorer.maps(list(trained.see_files([folder / "disc.png", folder / "film.png"], True)))
    with_it, without = trained.scorer.sign(maps, "White disc").logits
    assert with_it > without + 1
    with pytest.raises(DataError, match=r"other settings \(signs\)"):
        train(folder, tmp_path / "model", SMALL, recipe)


def test_a_transformers_backbone_from_a_folder_trains_and_then_loads_without_it(folder, tmp_path, chest):
    stock = AutoModel.from_pretrained("facebook/dinov2-small")
    stock.save_pretrained(tmp_path / "dino")
    config = ModelConfig((PatchNetConfig(str(tmp_path / "dino")),), 64)
    train(folder, tmp_path / "model", config, Recipe(patch_steps=2, image_only=True))
    shutil.rmtree(tmp_path / "dino")
    trained = zsdx.load(tmp_path / "model")
    [net] = trained.image.sign_model.nets
    tuned = net.backbone.model.embeddings.patch_embeddings.projection.weight.cpu()
    started = stock.embeddings.patch_embeddings.projection.weight.half().float()
    assert 0 < (tuned - started).norm() < 0.05 * started.norm()
    seen = trained.see(chest)
    square = torch.from_numpy(net.normalise(framing.cut(chest.pixels, seen.frame, 64, gap=1.5)))
    [as_in_training] = sign_maps(net.cpu(), square[None], trained.scorer.anchors)
    torch.testing.assert_close(seen.patches, as_in_training, atol=0.05, rtol=0)


def test_a_teacher_changes_the_weights_and_not_the_architecture(folder, tmp_path, capsys):
    alone = Recipe(patch_steps=1, image_only=True)
    taught = replace(alone, teachers=("vit_small_patch14_dinov2.lvd142m",), teacher_steps=1, distil_steps=2)
    for name, recipe in (("taught", taught), ("alone", alone)):
        train(folder, tmp_path / name, SMALL, recipe)
    assert "Mean AUROC of teacher-1" in capsys.readouterr().err
    with_teacher, without = (zsdx.load(tmp_path / name) for name in ("taught", "alone"))
    assert with_teacher.config == without.config
    assert with_teacher.scorer.encoder != without.scorer.encoder


def test_nih_as_it_is_distributed_fine_tunes_the_shipped_model(data, tmp_path, chest):
    (images := tmp_path / "nih" / "images_001" / "images").mkdir(parents=True)
    for name in ("Data_Entry_2017_v2020.csv", "BBox_List_2017.csv"):
        shutil.copy(data.root / "tables" / name, tmp_path / "nih")
    boxed = next(r for r in data.split("train") if {box.label for box in r.boxes} == {"Mass"})
    for record in [boxed, *data.split("train")[::100]]:
        shutil.copy(record.path, images / record.original_name)
    [read] = [r for r in import_data(tmp_path / "nih").records if r.path.name == boxed.original_name]
    assert (read.labels, read.boxes[0].x) == (boxed.labels, pytest.approx(boxed.boxes[0].x, abs=1e-3))
    train(tmp_path / "nih", tmp_path / "model", ModelConfig(), Recipe(patch_steps=2))
    model = zsdx.load(tmp_path / "model")
    assert model.read([chest], [model.describe("A", "Masses")])[0].scores["A"] > 0.6


def test_the_detectors_are_fitted_when_there_are_enough_films(data, model, chest, monkeypatch):
    monkeypatch.setattr(detectors, "_MANY", 60)
    people, survey = data.people(), model.image.survey
    children = [r for r in data.to_fit("train") if int(people[r.original_name]["Patient Age"]) < 12]
    films = with_targets(
        SignTable.read(), prepare_films(children[::2][:40] + data.to_fit("train")[::80], survey, 256)
    )
    image = replace(model.image, detectors=detectors.fit_detectors(data, films, survey))
    plain, mirrored, *young = (
        {note.kind for note in seen.notes} - {NoticeKind.UNUSUAL}
        for seen in image.see(
            [chest, replace(chest, pixels=chest.pixels[:, ::-1].copy())]
            + [zsdx.read_film(record.path) for record in children[1::2][:30]],
            any_view=True,
        )
    )
    assert (plain, NoticeKind.MIRRORED in mirrored) == (set(), True)
    assert np.mean([NoticeKind.CHILD in kinds for kinds in young]) > 0.3

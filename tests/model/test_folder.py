import json
import shutil
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file, save_file

import zsdx
from tests.support.models import scores
from tests.support.samples import ROOT
from zsdx.model.folder import SHIPPED
from zsdx.notices import NoticeKind
from zsdx.scoring.classes import TrainedClass

STORED = ROOT / "tests" / "stored"


def edit_config(folder, change):
    config = json.loads((folder / "config.json").read_text())
    change(config)
    (folder / "config.json").write_text(json.dumps(config))


def write_old(version, folder):
    """The shipped weights, as that format held them. Its gate and text reader are left out."""
    shutil.copy(STORED / f"model-{version}.json", folder / "config.json")
    for name in ("patches", "patches-2"):
        shutil.copy(SHIPPED / "patches.safetensors", folder / f"{name}.safetensors")
    shutil.copy(SHIPPED / "anchors.safetensors", folder / "words.safetensors")
    fitted = load_file(SHIPPED / "calibration.safetensors")
    features = fitted.pop("features")
    if version == 1:
        del fitted["normal"]
    if version >= 2:
        fitted |= load_file(STORED / "notices-2.safetensors")
    if version >= 3:
        fitted |= {"traits": features, "classes": torch.empty(0, 384).half()}
    save_file(fitted, folder / "calibration.safetensors")
    return fitted


@pytest.mark.parametrize("version", [3, 4])
def test_the_shipped_weights_in_an_earlier_format_are_the_shipped_model(version, model, tmp_path):
    write_old(version, tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert zsdx.load(tmp_path).version == model.version
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("version", "nets"), [(1, [("ranks", True)]), (2, [("ranks", False), ("levels", True)])]
)
def test_an_early_format_keeps_its_networks_and_gains_the_shipped_gate(version, nets, chest, tmp_path):
    write_old(version, tmp_path)
    old = zsdx.load(tmp_path)
    assert [(net.normalisation, net.flip_average) for net in old.config.patch_nets] == nets
    seen, mirrored = old.seeing([chest, replace(chest, pixels=chest.pixels[:, ::-1].copy())])
    assert seen.patches.shape == (23, 20, 20)
    assert [note.kind for note in mirrored.notes] == [NoticeKind.MIRRORED]
    masses, air = old.describe("A", "Masses in the right lung"), old.describe("B", "Pneumothorax")
    assert scores(old, [seen], masses) > 0.4 > scores(old, [seen], air)
    assert scores(old, [seen], old.refine(air, [seen])) > scores(old, [seen], air) + 0.1


def test_format_4_keeps_its_classes_calibration_and_site_when_saved_again(model, chest, tmp_path):
    fitted, seen = write_old(4, tmp_path), model.see(chest)
    mass, heart = map(model.vocabulary.index, ("mass", "enlarged heart"))
    with_class = [*range(23), mass]
    fitted |= {key: fitted[key][with_class] for key in ("scale", "offset")}
    fitted |= {"signs": fitted["signs"][:, with_class], "classes": model.scorer.anchors[[mass]].half()}
    fitted["offset"][heart] += 2
    save_file(fitted, tmp_path / "calibration.safetensors")
    site = {"traits": fitted["traits"][:60], "odds": torch.full((60, 23), -9.0).half()}
    save_file(site, tmp_path / "site.safetensors")
    edit_config(tmp_path, lambda old: old.update(classes=["lumps"], site="North", untaught=["emphysema"]))
    old = zsdx.load(tmp_path)
    old.save(tmp_path / "again")
    again = zsdx.load(tmp_path / "again")
    assert again.version == old.version
    assert again.version.endswith("adapted to North (60 films)")
    assert [(type(each), each.name) for each in again.trained] == [(TrainedClass, "lumps (trained)")]
    assert not again.explain("Emphysema")[0].used
    ours, theirs = (
        each.scorer.sign_logits(each.scorer.maps([each.see(chest)]))[0] for each in (model, again)
    )
    # The site shows nothing, so it takes the most that a site can from each plain sign.
    assert (theirs - ours)[[mass, heart]].tolist() == pytest.approx([-1, 2 - 1], abs=0.02)
    assert again.see(chest).patches[-1] == pytest.approx(seen.patches[mass], abs=1e-3)


def test_the_version_follows_the_settings_as_well_as_the_weights(model, tmp_path):
    model.save(tmp_path)
    assert (zsdx.load(tmp_path).version, json.loads((tmp_path / "config.json").read_text())) == (
        model.version,
        json.loads((SHIPPED / "config.json").read_text()),
    )
    versions = {model.version}
    for change in (
        lambda config: config["model"]["patch_nets"][0].update(blur=False),
        lambda config: config["signs"][3].update(form="lump"),
    ):
        edit_config(tmp_path, change)
        versions.add(zsdx.load(tmp_path).version)
    assert len(versions) == 3


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda config: config.update(format_version=99), "Upgrade zsdx"),
        (lambda config: config["signs"].pop(), "weights are for other signs"),
        (lambda config: config["signs"][2].update(lies="liver"), "`lies` of consolidation must be one of"),
        (lambda config: config.update(site="North"), r"site\.safetensors"),
    ],
)
def test_a_folder_that_cannot_be_used_says_why(change, cause, tmp_path):
    edit_config(shutil.copytree(SHIPPED, tmp_path / "model"), change)
    with pytest.raises(zsdx.ModelError, match=cause):
        zsdx.load(tmp_path / "model")


def test_an_empty_folder_is_no_model_and_a_used_one_is_not_written_to(model, tmp_path):
    with pytest.raises(zsdx.ModelError, match="not a whole zsdx model folder"):
        zsdx.load(tmp_path)
    with pytest.raises(zsdx.ModelError, match="does not hold the text encoder"):
        zsdx.load(text_encoder=tmp_path)
    (tmp_path / "mine.txt").touch()
    with pytest.raises(zsdx.ModelError, match="not empty"):
        model.save(tmp_path)

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

import zsdx
from tests.support.samples import CHEST, ROOT
from zsdx.model.folder import SHIPPED
from zsdx.scoring.explanation import in_words


def scores(model, films, *texts):
    readings = model.read(films, [model.describe(text, text) for text in texts])
    return np.array([[reading.scores[text] for text in texts] for reading in readings]).T


def films_of(data, wanted, count=25):
    return [zsdx.read_film(record.path) for record in list(filter(wanted, data.split("val")))[:count]]


def test_the_example_shows_its_masses_and_is_not_normal(reading):
    assert reading.scores["Nodule or mass"] > 0.7
    assert reading.scores["Normal"] < 0.2
    assert next(iter(reading.differential)) in ("Nodule or mass", "Lung metastases")
    assert reading.scores["Pneumothorax"] < 0.5


def test_a_reading_has_the_documented_shape(reading, chest):
    assert sum(reading.differential.values()) == pytest.approx(1)
    assert set(reading.differential) == {*reading.scores, "None of these"}
    assert list(reading.scores.values()) == sorted(reading.scores.values(), reverse=True)
    for name, heat in reading.heatmaps.items():
        assert heat.shape[1] / heat.shape[0] == pytest.approx(
            chest.pixels.shape[1] / chest.pixels.shape[0], abs=0.01
        )
        peak = 1 - reading.scores[name] if reading.diseases[name].is_of_absence else reading.scores[name]
        assert (heat.min(), heat.max()) == pytest.approx((0, peak), abs=0.02)


def test_a_score_depends_on_nothing_else(model, chest, library, reading):
    mirrored = replace(chest, pixels=chest.pixels[:, ::-1].copy())
    again = zsdx.load().read([mirrored, chest], [model.describe("Other name", library[2].description)])[1]
    assert again.scores["Other name"] == pytest.approx(reading.scores[library[2].name], abs=1e-5)


def test_a_film_is_seen_the_same_among_any_number_of_others(model, chest):
    films = [replace(chest, pixels=chest.pixels[n * 9 :, n * 5 :].copy()) for n in range(19)]
    for film, seen in zip(films, model.image.see(films), strict=True):
        assert torch.allclose(seen.patches, model.see(film).patches, atol=1e-4)


def test_the_quick_arithmetic_gives_the_plain_networks_scores(model, chest, library, reading, monkeypatch):
    monkeypatch.setattr("zsdx.vision.encoder.for_inference", lambda net, low: net)
    plain = replace(model, image=replace(model.image))
    assert plain.read([chest], library)[0].scores == pytest.approx(reading.scores, abs=0.01)
    # An example that was saved on one processor is still known on another.
    [example] = plain.examples([chest], having=True)
    assert model.examples([chest], True, beside=[example]) == []


def test_reading_leaves_the_callers_torch_its_cores(model, chest, library):
    before = torch.get_num_threads()
    model.read([chest, chest], library)
    with ThreadPoolExecutor() as later:
        assert (torch.get_num_threads(), later.submit(torch.get_num_threads).result()) == (before, before)


def test_a_refusal_among_seen_films_is_raised(model, library, tmp_path):
    (tmp_path / "empty.png").touch()
    with pytest.raises(zsdx.FilmError, match="empty"):
        model.read(model.see_files([CHEST, tmp_path]), library)


def test_negation_turns_the_score_over(model, chest):
    present, absent = scores(model, [chest], "Lung masses.", "No lung masses.")
    assert present + absent == pytest.approx(1, abs=1e-3)


def test_a_side_confines_the_heatmap_to_the_patients_side(model, chest):
    [reading] = model.read(
        [chest], [model.describe(side, f"A mass in the {side} lung") for side in ("left", "right")]
    )
    assert reading.peaks["right"][0] < 0.5 < reading.peaks["left"][0]


def test_a_name_may_clash_with_a_reference_row(model, chest):
    [reading] = model.read([chest], [model.describe(name, "Masses") for name in ("Normal", "None of these")])
    assert len(reading.differential) == 4
    assert sum(reading.differential.values()) == pytest.approx(1)


def test_two_diseases_of_one_name_are_refused(model, chest, library):
    with pytest.raises(zsdx.DescriptionError, match="same name"):
        model.read([chest], [library[0], library[0]])


def test_clear_films_stay_dark_and_read_as_normal(model, library, data):
    readings = model.read(
        films_of(data, lambda r: r.rsna_class == "Normal" and r.labels == {"No Finding"}), library
    )
    for name in ("COVID-19", "Pneumonia", "Tuberculosis", "Pleural effusion"):
        assert np.median([reading.heatmaps[name].max() for reading in readings]) < 0.15
    assert np.mean([next(iter(reading.differential)) == "Normal" for reading in readings]) > 0.7


def test_sides_follow_radiologists_boxes(model, data):
    def one_box_on_the_right(record):
        boxes = [box for box in record.boxes if box.label == "Lung Opacity"]
        return len(boxes) == 1 and boxes[0].x + boxes[0].w / 2 < 0.5

    right, left = scores(
        model, films_of(data, one_box_on_the_right), "Right lung consolidation", "Left lung consolidation"
    )
    assert np.mean(right > left) > 0.8


def test_zones_follow_radiologists_boxes(model, data):
    def lone_box(low):
        return lambda r: (
            [b.label == "Lung Opacity" and (b.y + b.h / 2 > 0.5) == low for b in r.boxes] == [True]
        )

    leads = []
    for low in (False, True):
        upper, lower = scores(model, films_of(data, lone_box(low)), "Upper zone haze", "Lower zone haze")
        leads.append(np.median(upper / lower))
    assert leads[0] > 1.5 * leads[1]


def test_no_large_effusion_denies_less_than_no_effusion(model, data):
    films = films_of(data, lambda record: "Effusion" in record.expert_labels)
    no_large, none = scores(model, films, "No large effusion", "No effusion")
    assert (no_large >= none).all()
    assert np.median(no_large - none) > 0.15


def test_a_pneumothorax_is_flagged_whatever_was_asked(model, data):
    asked, raised = [model.describe("Heart", "Enlarged heart")], {}
    for label in ("Pneumothorax", "No Finding"):
        readings = model.read(films_of(data, lambda r, label=label: label in r.expert_labels), asked)
        raised[label] = np.mean(["Possible pneumothorax" in reading.alerts for reading in readings])
    assert raised["Pneumothorax"] > 0.5
    assert raised["No Finding"] < 0.1


@pytest.mark.parametrize(
    ("right", "left", "words"),
    [
        ([0, 0.02, 0.68], [0, 0, 0.3], "both lower zones, right more than left"),
        ([0, 0, 0.04], [0.9, 0.06, 0], "left upper zone"),
        ([0.15, 0.2, 0.15], [0.15, 0.2, 0.15], "throughout both lungs"),
        ([0.5, 0, 0], [0, 0.2, 0.3], "right upper zone, and left middle and lower zones"),
    ],
)
def test_a_place_is_put_into_words(right, left, words):
    assert in_words({"right": right, "left": left}) == words


def of_format(version, folder):
    """The shipped weights, cut down to what that format held, and with the notices that it had."""
    for name in ("survey.safetensors", "patches.safetensors", "lexicon.txt"):
        shutil.copy(SHIPPED / name, folder)
    shutil.copy(SHIPPED / "patches.safetensors", folder / "patches-2.safetensors")
    shutil.copy(ROOT / "tests" / "stored" / f"model-{version}.json", folder / "config.json")
    words, fitted = (load_file(SHIPPED / f"{name}.safetensors") for name in ("words", "calibration"))
    del fitted["mirrored"]
    fitted |= load_file(ROOT / "tests" / "stored" / "notices-2.safetensors")
    if version <= 2:
        del fitted["classes"], fitted["traits"]
    if version == 1:
        del fitted["normal"], fitted["child"], fitted["usual"]
        for part in ("weight", "bias"):
            del words[f"attributes.6.{part}"]
            words |= {name: words[name][:-1] for name in (f"attributes.1.{part}", f"focus.{part}")}
    save_file(words, folder / "words.safetensors")
    save_file(fitted, folder / "calibration.safetensors")
    return zsdx.load(folder)


def test_a_model_folder_of_format_3_keeps_its_scores_and_notices_when_saved_again(
    chest, library, reading, data, tmp_path
):
    old = of_format(3, tmp_path)
    old.save(tmp_path / "again")
    children = [record.path for record in data.split("external")[::15]]
    for model in (old, zsdx.load(tmp_path / "again")):
        [again] = model.read([chest], library)
        assert (again.scores, again.notes) == (pytest.approx(reading.scores, abs=1e-4), ())
        assert np.mean(["child" in str(seen.notes) for seen in model.see_files(children, True)]) > 0.5


@pytest.mark.parametrize("version", [1, 2])
def test_a_model_folder_of_an_earlier_format_opens(version, model, chest, tmp_path):
    old, text = of_format(version, tmp_path), "Masses in the right lung. No effusion."
    assert [c.to_json() for c in old.explain(text)] == [c.to_json() for c in model.explain(text)]
    looks = [(member.greys, member.mirror) for member in old.config.patch_nets]
    assert looks == ([("ranks", True)] if version == 1 else [("ranks", False), ("levels", True)])
    assert scores(old, [chest], text) > 0.4 > scores(old, [chest], "Pneumothorax")
    mirrored = replace(chest, pixels=chest.pixels[:, ::-1].copy())
    assert (
        0 < old.read([chest], [old.refine(old.describe("A", text), [chest], [mirrored])])[0].scores["A"] < 1
    )


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_gives_the_processors_scores(chest, library, reading):
    [again] = zsdx.load(device="cpu").read([chest], library)
    assert again.scores == pytest.approx(reading.scores, abs=0.01)


def test_a_model_folder_that_cannot_be_used_says_why(tmp_path):
    with pytest.raises(zsdx.ModelError, match="not a whole zsdx model folder"):
        zsdx.load(tmp_path)
    with pytest.raises(zsdx.ModelError, match="does not hold the text encoder"):
        zsdx.load(text_encoder=tmp_path)
    config = json.loads((SHIPPED / "config.json").read_text())
    shutil.copytree(SHIPPED, tmp_path / "newer")
    (tmp_path / "newer" / "config.json").write_text(json.dumps(config | {"format_version": 99}))
    with pytest.raises(zsdx.ModelError, match="Upgrade zsdx"):
        zsdx.load(tmp_path / "newer")

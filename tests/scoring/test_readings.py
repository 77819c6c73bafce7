from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch

import zsdx
from tests.support.samples import CHEST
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


def test_a_film_that_no_description_explains_is_flagged(model, chest):
    heart, masses = model.describe("Heart", "Enlarged heart"), model.describe("Masses", "Masses or nodules")
    assert model.read([chest], [heart])[0].unexplained in ("Mass", "Nodule")
    assert not model.read([chest], [heart, masses])[0].unexplained

"""Examples, adapting to a site, unexplained films and checks, in Python and on the command line."""

import json
import shutil

import numpy as np
import pytest
from safetensors import safe_open

import zsdx
from tests.support import forms
from tests.support.browser import run
from tests.support.pdf import text_of
from tests.support.samples import CHEST, LEG, ROOT
from zsdx.evaluation.check import Case, Check
from zsdx.evaluation.measures import auroc
from zsdx.library import Entry, Library

VAGUE = "Something abnormal in the chest."


def one_each(records):
    return list({record.patient: record for record in records}.values())


@pytest.fixture(scope="module")
def hearts(model, data):
    """Films with an enlarged heart, and abnormal films without one."""
    records = one_each(r for r in data.split("test") if "No Finding" not in r.labels)
    kinds = ([r.path for r in records if ("Cardiomegaly" in r.labels) == it][:45] for it in (True, False))
    return [list(model.see_files(paths, any_view=True)) for paths in kinds]


def scores(model, films, disease):
    return np.array([reading.scores[disease.name] for reading in model.read(films, [disease])])


def test_five_films_mend_a_vague_description_and_spare_a_good_one(model, hearts):
    having, lacking = hearts

    def measured(disease):
        return auroc(np.arange(75) < 30, scores(model, having[15:] + lacking, disease))

    vague, good = model.describe("A", VAGUE), model.describe("A", "Enlarged heart")
    after = [
        np.mean([measured(model.refine(d, having[i : i + 5])) for i in (0, 5, 10)]) for d in (vague, good)
    ]
    assert 1 - after[0] < 0.8 * (1 - measured(vague))
    assert after[1] > measured(good) - 0.02


def test_examples_show_their_evidence_and_leave_clear_films_dark(model, hearts, data):
    refined = model.refine(model.describe("A", VAGUE), hearts[0][:10], hearts[1][:10])
    [reading] = model.read(hearts[0][:1], [refined])
    assert "enlarged heart" in reading.parts["A"][-1].clause.understood()
    assert reading.heatmaps["A"].max() == pytest.approx(reading.scores["A"], abs=1e-3)
    assert "refined by 10 confirmed films and 10 without it" in text_of(zsdx.pdf_report([reading]))
    clear = [r.path for r in data.split("val") if r.rsna_class == "Normal" and r.labels == {"No Finding"}]
    assert np.median(scores(model, model.see_files(clear[:20], any_view=True), refined)) < 0.25


def test_examples_that_cannot_serve_say_why(model, chest):
    disease = model.describe("A", VAGUE)
    assert len(model.refine(disease, [chest, chest]).examples) == 1
    with pytest.raises(zsdx.DataError, match="both as confirmed and as a negative"):
        model.refine(disease, [chest], [chest])
    with pytest.raises(zsdx.DataError, match="at least one confirmed"):
        model.refine(disease, [], [chest])


def test_saved_examples_hold_no_picture_or_name_and_follow_a_rewording(model, chest, tmp_path):
    library, seen = Library(tmp_path), model.see(chest)
    entry = library.save(Entry("Mine", VAGUE))
    assert [library.attach(entry, model, [seen], True) for _ in range(2)] == [1, 0]
    [path] = library.examples(entry)
    assert b"RG1" not in path.read_bytes()
    with safe_open(path, "pt") as file:
        assert max(file.get_tensor(key).shape[-1] for key in file.keys() if key != "traits") < 30  # noqa: SIM118
    entry = library.save(Entry("Renamed", "Haze.", key=entry.key))
    direct = model.refine(model.describe("Renamed", "Haze."), [seen])
    assert scores(model, [seen], Library(tmp_path).disease(entry, model)) == pytest.approx(
        scores(model, [seen], direct)
    )
    library.detach(entry, "confirmed")
    assert not path.exists()


def test_examples_of_format_1_from_another_model_still_count(model, chest, tmp_path):
    """The stored example is of the same film, as an earlier patch network saw it."""
    library = Library(shutil.copytree(ROOT / "tests" / "stored" / "examples-1", tmp_path / "library"))
    refined = library.disease(library.entries["Lumps"], model)
    assert refined.examples[0].encoder != model.scorer.encoder
    assert scores(model, [chest], refined) > scores(
        model, [chest], model.describe("Lumps", "Enlarged heart.")
    )


def test_examples_on_the_command_line(model, hearts, tmp_path):
    (tmp_path / "sure").mkdir()
    for film in hearts[0][:3]:
        shutil.copy(film.film.name, tmp_path / "sure")
    shutil.copy(LEG, tmp_path / "sure")
    asked = ("score", hearts[0][9].film.name, "--format", "jsonl", "--describe", f"Big heart={VAGUE}")
    done = run(*asked, "--examples", f"big heart={tmp_path / 'sure'}")
    refined = model.refine(model.describe("Big heart", VAGUE), hearts[0][:3])
    assert json.loads(done.stdout)["scores"]["Big heart"] == pytest.approx(
        scores(model, hearts[0][9:10], refined)[0], abs=1e-4
    )
    assert "Left out" in done.stderr
    assert "no --describe of that name" in run(*asked, "--examples", f"Typo={tmp_path / 'sure'}").stderr
    assert "no folder or file called nowhere" in run(*asked, "--examples", "Big heart=nowhere").stderr


def test_adapting_is_saved_named_and_leaves_the_shipped_model_alone(model, data, chest, tmp_path):
    paths, site = [record.path for record in data.split("external")[::7]], "St <b>Ö & Co"
    done = run("adapt", *paths, "--site", site, "--out", tmp_path / "site")
    assert done.returncode == 0, done.stderr
    adapted, disease = zsdx.load(tmp_path / "site"), model.describe("A", "Pneumonia")
    seen = list(model.see_files(paths, any_view=True))
    before = scores(model, seen, disease)
    after, unsaved = (scores(each, seen, disease) for each in (adapted, model.adapt(site, seen)))
    assert 0.02 < np.abs(after - before).max() < 0.3
    assert after == pytest.approx(unsaved, abs=0.02)
    assert after[:1] == pytest.approx(scores(adapted, seen[:1], disease), abs=1e-5)
    assert scores(model, seen, disease) == pytest.approx(before)
    [reading] = adapted.read([chest], [disease])
    assert f"adapted to {site}" in text_of(zsdx.pdf_report([reading]))
    assert site in reading.to_json()["model"]
    assert reading.scores["A"] == pytest.approx(scores(model, [chest], disease)[0], abs=0.25)
    assert "not empty" in run("adapt", *paths, "--site", site, "--out", tmp_path / "site").stderr
    with pytest.raises(zsdx.DataError, match="at least 50 different films"):
        model.adapt(site, [seen[0]] * 60)


def test_a_film_that_no_description_explains_is_flagged(model, chest):
    heart, masses = model.describe("Heart", "Enlarged heart"), model.describe("Masses", "Masses or nodules")
    assert model.read([chest], [heart])[0].unexplained in ("Mass", "Nodule")
    assert not model.read([chest], [heart, masses])[0].unexplained


def test_a_threshold_keeps_the_sensitivity_that_was_asked_for():
    having, lacking = [0.98765, 0.8, 0.61239, 0.6, 0.001234], [0.7, 0.612, 0.3, 0.0001]
    cases = [Case(str(s), str(s), s in having, s, 0) for s in having + lacking]
    checked = Check("A", "", tuple(cases), 0)
    found = [checked.threshold(wanted) for wanted in (0.6, 0.61, 1)]
    assert [(t.score, t.sensitivity.value, t.specificity.value) for t in found] == [
        (0.612, 0.6, 0.5),
        (0.599, 0.8, 0.5),
        (0.00123, 1, 0.25),
    ]
    assert checked.auroc.value == pytest.approx(14 / 20)
    assert [checked.worst(kind, 1)[0].score for kind in (True, False)] == [0.001234, 0.7]


def test_a_check_leaves_out_examples_and_agrees_with_the_command_line(model, hearts, tmp_path):
    having, lacking = hearts[0][:12], hearts[1][:12]
    refined = model.refine(model.describe("Heart", "Enlarged heart"), having[:2])
    checked = zsdx.check(model, refined, having, lacking + lacking[:1])
    assert (len(checked.cases), checked.left_out) == (22, 3)
    options = [
        part
        for flag, films in (("--with", having), ("--without", lacking))
        for f in films
        for part in (flag, f.film.name)
    ]
    options += [part for film in having[:2] for part in ("--examples", f"Heart={film.film.name}")]
    done = run(
        "check", "Heart=Enlarged heart", *options, "--format", "json", "--plots", tmp_path / "roc.html"
    )
    assert json.loads(done.stdout)["auroc"] == pytest.approx(checked.auroc.value)
    assert "Sensitivity" in (tmp_path / "roc.html").read_text()
    (tmp_path / "other.png").write_bytes(forms.FORMS["PNG"]())
    assert (
        "Lowest with the disease"
        in run("check", "pneumonia", "--with", CHEST, "--without", tmp_path / "other.png").stdout
    )
    with pytest.raises(zsdx.DataError, match="both with the disease and without"):
        zsdx.check(model, refined, having, having[5:6])

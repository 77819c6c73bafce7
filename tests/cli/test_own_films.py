"""Examples, checks and adapting give on the command line what they give in Python."""

import json
import shutil

import pytest

import zsdx
from tests.support import forms
from tests.support.commands import invoke
from tests.support.models import scores
from tests.support.samples import CHEST, LEG
from zsdx.errors import ZsdxError

VAGUE = "Something abnormal in the chest."


@pytest.fixture(scope="module")
def hearts(model, data):
    """Films with an enlarged heart, and abnormal films without one."""
    records = {r.patient: r for r in data.split("test") if "No Finding" not in r.labels}.values()
    kinds = ([r.path for r in records if ("Cardiomegaly" in r.labels) == it][:12] for it in (True, False))
    return [list(model.see_files(paths, any_view=True)) for paths in kinds]


def test_examples_on_the_command_line(model, hearts, tmp_path):
    (tmp_path / "sure").mkdir()
    for film in hearts[0][:3]:
        shutil.copy(film.film.name, tmp_path / "sure")
    shutil.copy(LEG, tmp_path / "sure")
    asked = ("score", hearts[0][9].film.name, "--format", "jsonl", "--describe", f"Big heart={VAGUE}")
    done = invoke(*asked, "--examples", f"big heart={tmp_path / 'sure'}")
    refined = model.refine(model.describe("Big heart", VAGUE), hearts[0][:3])
    assert json.loads(done.stdout)["scores"]["Big heart"] == pytest.approx(
        scores(model, hearts[0][9:10], refined)[0], abs=1e-4
    )
    assert "Left out" in done.stderr
    with pytest.raises(ZsdxError, match="no --describe of that name"):
        invoke(*asked, "--examples", f"Typo={tmp_path / 'sure'}")
    with pytest.raises(ZsdxError, match="no folder or file called nowhere"):
        invoke(*asked, "--examples", "Big heart=nowhere")


def test_a_check_leaves_out_examples_and_agrees_with_the_command_line(model, hearts, tmp_path):
    having, lacking = hearts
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
    done = invoke(
        "check", "Heart=Enlarged heart", *options, "--format", "json", "--plots", tmp_path / "roc.html"
    )
    assert json.loads(done.stdout)["auroc"] == pytest.approx(checked.auroc.value)
    assert "Share found" in (tmp_path / "roc.html").read_text()
    (tmp_path / "other.png").write_bytes(forms.FORMS["PNG"]())
    assert (
        "Lowest with the disease"
        in invoke("check", "pneumonia", "--with", CHEST, "--without", tmp_path / "other.png").stdout
    )
    with pytest.raises(zsdx.DataError, match="both with the disease and without"):
        zsdx.check(model, refined, having, having[5:6])


def test_adapting_saves_the_model_that_python_makes(model, data, tmp_path):
    paths = [record.path for record in data.split("external")[::8]]
    asked = ("adapt", *paths, "--site", "North", "--out", tmp_path / "site")
    invoke(*asked)
    seen = (film for film in model.see_files(paths) if not isinstance(film, zsdx.FilmError))
    assert zsdx.load(tmp_path / "site").version == model.adapt("North", seen).version
    with pytest.raises(zsdx.ModelError, match="not empty"):
        invoke(*asked)

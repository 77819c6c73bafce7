import json
import os
import shutil

import pytest

from tests.support import forms
from tests.support.browser import run
from tests.support.commands import csv_rows, invoke
from tests.support.samples import CHEST, LEG
from zsdx.language.base import BaseEncoder
from zsdx.library import Entry, Library


def test_score_prints_a_line_per_file_and_agrees_with_python(model, loaded, chest, tmp_path):
    films = tmp_path / "films"
    films.mkdir()
    shutil.copy(CHEST, films / "a")
    shutil.copy(LEG, films / "b.DCM")
    (films / "c.png").touch()
    words = "Round lumps in both lungs. Fever."
    done = invoke(
        "score",
        films,
        tmp_path / "gone",
        "--describe",
        f"=1+1={words}",
        "--format",
        "jsonl",
        "--pdf",
        tmp_path / "r.pdf",
    )
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [line["status"] for line in lines] == ["ok", "refused", "refused", "refused"]
    [reading] = model.read([chest], [model.describe("=1+1", words)])
    assert lines[0]["scores"] == pytest.approx(reading.scores, abs=1e-5)
    assert set(lines[0]["differential"]) == {"=1+1", "Normal", "None of these"}
    assert "'Fever': Not used" in done.stderr
    assert (tmp_path / "r.pdf").read_bytes().startswith(b"%PDF")
    assert done.exit_code == 0


def test_explain(loaded):
    clauses = json.loads(invoke("explain", "Left effusion. No masses. Headache.", "--format", "json").stdout)[
        "clauses"
    ]
    assert [c["used"] for c in clauses] == [True, True, False]
    assert [(c["polarity"], c["side"]) for c in clauses[:2]] == [("present", "left"), ("absent", "any")]


def test_names_that_the_terminal_cannot_show_end_nothing(tmp_path, loaded):
    (films := tmp_path / "films").mkdir()
    for name in (os.fsdecode(b"caf\xe9"), "山田"):
        (films / name).symlink_to(CHEST)
    asked = ("score", films, "--describe", "Œdème=Haze")
    table = invoke(*asked, "--pdf", tmp_path / "r.pdf", "--dicom", tmp_path / "pacs", charset="ascii")
    assert (table.exit_code, r"\u5c71\u7530" in table.stdout, "No DICOM" in table.stderr) == (0, True, False)
    rows = csv_rows(invoke(*asked, "--format", "csv", charset="ascii").stdout_bytes)
    assert [(os.path.basename(row["file"]), "Œdème" in row) for row in rows] == [
        (r"caf\udce9", True),
        ("山田", True),
    ]


def test_score_and_check_print_a_diseases_caution(tmp_path, loaded, monkeypatch):
    monkeypatch.setenv("ZSDX_HOME", str(tmp_path))
    Library().save(Entry("Mine", "Masses", "Not for children."))
    (other := tmp_path / "other.png").write_bytes(forms.picture(forms.resized(300)))
    check = ("check", "Mine", "--with", CHEST, "--without", other)
    for command in (("score", other), ("score", other, "--out", tmp_path / "s.csv"), check):
        assert "Mine: Not for children." in invoke(*command).output
    figures = json.loads(invoke(*check, "--format", "json").stdout)
    assert (figures["cautions"], figures["examples"]) == ({"Mine": ["Not for children."]}, {})


def test_the_csv_names_patients_only_when_asked(loaded):
    command = ("score", CHEST, "--describe", "A=Masses", "--format", "csv")
    [plain], [named] = (csv_rows(invoke(*command, *flag).stdout_bytes) for flag in ([], ["--identity"]))
    assert [plain[key] for key in ("status", "patient", "patient ID", "study date")] == ["ok", "", "", ""]
    assert named["patient ID"] == "9RG1"


def test_a_report_never_overwrites_a_film(tmp_path):
    film = shutil.copy(CHEST, tmp_path)
    done = run("score", "--pdf", film, CHEST)
    assert (done.returncode, "another kind of file" in done.stderr) == (2, True)
    assert os.path.getsize(film) == CHEST.stat().st_size


def test_offline_the_text_encoder_comes_from_a_folder_or_the_message_says_how(tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    done = run("score", CHEST, **offline)
    assert done.returncode == 2
    assert "set ZSDX_TEXT_ENCODER" in done.stderr
    assert "Traceback" not in done.stderr
    done = run("score", CHEST, **offline, ZSDX_TEXT_ENCODER=str(BaseEncoder().find()))
    assert "Tuberculosis" in done.stdout


def test_score_looks_for_the_users_saved_diseases_and_writes_dicom(tmp_path, loaded, monkeypatch):
    monkeypatch.setenv("ZSDX_HOME", str(tmp_path))
    Library(tmp_path / "library").save(Entry("Mine", "Like lung metastases, but on the left."))
    done = invoke("score", CHEST, "--format", "jsonl", "--dicom", tmp_path / "out")
    assert json.loads(done.stdout)["peaks"]["Mine"][0] > 0.5
    assert len(list((tmp_path / "out").glob("*.dcm"))) == 3

"""`zsdx evaluate`, on a few of the labelled films."""

import csv

import pytest
from sklearn.metrics import roc_auc_score

import zsdx
from tests.support.commands import invoke
from zsdx.data.datasets import DataFolder
from zsdx.evaluation import local, measures, notices
from zsdx.evaluation.results import Results, Share
from zsdx.evaluation.terms import Section

EVERY = {"test": 12, "unseen": 15, "external": 4, "gate-test": 10}


@pytest.fixture
def few(data, tmp_path):
    with (data.root / "films.csv").open(newline="") as file:
        films = list(csv.DictReader(file))
    with (tmp_path / "films.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, films[0])
        writer.writeheader()
        for split, stride in EVERY.items():
            writer.writerows([film for film in films if film["split"] == split][::stride])
    for path in data.root.iterdir():
        if path.name not in ("films.csv", "tables"):
            (tmp_path / path.name).symlink_to(path)
    return tmp_path


def test_every_section_is_measured_through_the_products_own_path(few, data, model, monkeypatch):
    for module, name, value in (
        (measures, "_DRAWS", 20),
        (notices, "_MOST_MIRRORED", 4),
        (local, "_DRAWS", 2),
        (local, "_SHOTS", (1, 5)),
        (local, "LEAST_FILMS", 34),
    ):
        monkeypatch.setattr(module, name, value)
    words, saved = data.root.parent / "descriptions.toml", ("--out", few / "rows.json")
    done = invoke("evaluate", "--data", few, "--descriptions", words, *saved, "--plots", few / "plots.html")
    results = Results.from_json((few / "rows.json").read_text("utf-8"))
    assert set(results.sections) == set(Section) - {Section.GENERALISED}
    assert "| - control: lungs blanked out | AUROC |" in done.stdout
    assert "Tuberculosis against normal" in (few / "plots.html").read_text("utf-8")

    expert = [record for record in DataFolder.read(few).split("test") if record.expert_labels]
    films = [zsdx.read_film(record.path) for record in expert]
    scores = [each.scores["A"] for each in model.read(films, [model.describe("A", "Pleural effusion.")])]
    having = ["Effusion" in record.expert_labels for record in expert]
    [row] = (row for row in results.sections[Section.BUILT_IN] if row.words == "Pleural effusion.")
    assert row.value == pytest.approx(roc_auc_score(having, scores))
    [detection] = (each for each in results.detections if each.name == "Pleural effusion")
    flagged = [has for has, score in zip(having, scores, strict=True) if score >= 0.5]
    assert detection.found == Share(sum(flagged), sum(having))
    assert detection.on_normal.count + detection.on_others.count == flagged.count(False)

import numpy as np
import pytest

import zsdx
from tests.support.models import scores
from tests.support.pdf import text_of
from zsdx.evaluation.measures import auroc
from zsdx.reports.wording import standing
from zsdx.scoring.classes import TrainedClass
from zsdx.scoring.examples import unrefined

VAGUE = "Something abnormal in the chest."


@pytest.fixture(scope="module")
def hearts(model, data):
    """Films with an enlarged heart, and abnormal films without one. Each is of another patient."""
    records = {r.patient: r for r in data.split("test") if "No Finding" not in r.labels}.values()
    kinds = ([r.path for r in records if ("Cardiomegaly" in r.labels) == it][:45] for it in (True, False))
    return [list(model.see_files(paths, any_view=True)) for paths in kinds]


def test_a_refined_class_is_still_a_trained_one(model, chest):
    trained = TrainedClass.of("A (trained)", "A", model.scorer.anchors[0])
    refined = model.refine(model.refine(trained, [chest]), [chest])
    assert unrefined(refined) is trained
    assert standing(refined).startswith("Trained on your own films")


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

from dataclasses import replace

import numpy as np
import pytest
import torch

import zsdx
from tests.support.models import scores
from tests.support.pdf import text_of
from zsdx.evaluation.measures import auroc

SITE = "St <b>Ö & Co"


@pytest.fixture(scope="module")
def children(model, data):
    """Another hospital's films, and which of them show pneumonia."""
    records = data.split("external")[::2]
    seen = list(model.see_files([record.path for record in records], any_view=True))
    return seen, np.array(["Pneumonia" in record.labels for record in records])


def test_adapting_to_half_of_a_site_reads_the_other_half_better(model, children):
    seen, having = children
    disease, after = model.describe("A", "Pneumonia"), np.zeros(len(seen))
    before = scores(model, seen, disease)
    for half in (0, 1):
        after[half::2] = scores(model.adapt(SITE, seen[1 - half :: 2]), seen[half::2], disease)
    assert 1 - auroc(having, after) < 0.9 * (1 - auroc(having, before))
    assert scores(model, seen, disease) == pytest.approx(before)


def test_a_sign_is_drawn_towards_the_films_that_look_alike_and_no_further_than_the_limit(model, chest):
    seen, random = model.see(chest), torch.Generator().manual_seed(0)
    heart, mass = map(model.vocabulary.index, ("enlarged heart", "mass"))

    def site_film(distance, heart_change, mass_change):
        patches = seen.patches.clone()
        patches[heart] += heart_change / model.scorer.calibration.scale[heart]
        patches[mass] += mass_change / model.scorer.calibration.scale[mass]
        features = seen.features + distance + 0.01 * torch.randn(len(seen.features), generator=random)
        return replace(seen, patches=patches, features=features)

    films = [site_film(0, 2, -20) for _ in range(30)] + [site_film(1, -5, 5) for _ in range(30)]
    before, after = (m.scorer.sign_logits(m.scorer.maps([seen]))[0] for m in (model, model.adapt("A", films)))
    assert (after - before)[[heart, mass, 0]].tolist() == pytest.approx([0.35 * 2, -1, 0], abs=0.01)


def test_an_adapted_model_is_named_by_its_site_and_its_films(model, children, chest, tmp_path):
    seen, disease = children[0], model.describe("A", "Pneumonia")
    adapted, namesake = model.adapt(SITE, seen[:60]), model.adapt(SITE, seen[1:61])
    assert len({each.version.split(",")[0] for each in (model, adapted, namesake)}) == 3
    adapted.save(tmp_path)
    loaded = zsdx.load(tmp_path)
    assert loaded.version == adapted.version == model.adapt(SITE, seen[59::-1]).version
    assert scores(loaded, seen[:1], disease) == pytest.approx(scores(adapted, seen, disease)[:1], abs=1e-5)
    [reading] = loaded.read([chest], [disease])
    assert f"adapted to {SITE}" in text_of(zsdx.pdf_report([reading]))
    assert SITE in reading.to_json()["model"]


def test_repeats_of_one_film_are_no_site(model, chest):
    with pytest.raises(zsdx.DataError, match="at least 50 different films"):
        model.adapt(SITE, [model.see(chest)] * 60)

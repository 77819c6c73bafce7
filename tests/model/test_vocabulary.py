"""Models with one sign more and one fewer than the shipped one."""

import shutil

import pytest

import zsdx
from tests.support.models import scores, with_signs
from tests.support.samples import ROOT
from zsdx.library import Entry, Library
from zsdx.scoring.batch import Batch


@pytest.fixture(scope="module")
def more(model, tmp_path_factory):
    """The new sign comes early, so that every later one moves."""
    first, *rest = model.vocabulary.names
    return with_signs(model, [first, "calcification", *rest], tmp_path_factory.mktemp("more"))


@pytest.fixture(scope="module")
def fewer(model, tmp_path_factory):
    names = [name for name in model.vocabulary.names if name != "pneumothorax"]
    return with_signs(model, names, tmp_path_factory.mktemp("fewer"))


@pytest.fixture(params=["more", "fewer"])
def other(request):
    return request.getfixturevalue(request.param)


def test_the_signs_that_two_models_share_score_alike(model, other, chest):
    assert abs(len(other.vocabulary) - len(model.vocabulary)) == 1
    assert other.version != model.version
    texts = [
        "Masses in the right lung. No effusion.",
        "Enlarged heart",
        "Hyperinflation",
        "Haze in both lungs",
    ]
    ours, theirs = (each.read([chest], [each.describe(t, t) for t in texts])[0] for each in (model, other))
    assert theirs.scores == pytest.approx(ours.scores, abs=0.005)
    assert dict(theirs.places) == dict(ours.places)


def test_a_new_sign_has_its_own_map(more, chest):
    maps = more.scorer.maps([more.see(chest)])
    new, mass, effusion = (
        float(more.scorer.sign(maps, name).logits) for name in ("calcification", "mass", "pleural effusion")
    )
    assert new == pytest.approx(mass, abs=0.05)
    assert new != pytest.approx(effusion, abs=0.5)


def test_a_sign_that_a_model_lacks_is_never_scored(model, fewer, chest):
    lacking, known = fewer.explain("Pneumothorax. Masses.")
    assert (lacking.used, bool(lacking.reason), known.used) == (False, True, True)
    assert list(model.vocabulary.alerts) == ["pneumothorax", "pleural effusion"]
    assert list(fewer.vocabulary.alerts) == ["pleural effusion"]
    with pytest.raises(zsdx.DescriptionError, match="has no sign pneumothorax"):
        Batch(fewer.scorer, [fewer.see(chest)]).read([model.describe("A", "Pneumothorax")])


def leaning(model, chest, disease):
    return model.read([chest], [disease])[0].parts[disease.name][-1].clause.understood()


def test_saved_examples_keep_their_meaning_under_other_signs(model, other, chest, tmp_path):
    for number, (saver, reader) in enumerate([(model, other), (other, model)]):
        library = Library(tmp_path / str(number))
        entry = library.save(Entry("Mine", "Enlarged heart."))
        library.examples(entry).add(saver, [saver.see(chest)], True)
        own, translated = library.disease(entry, saver), library.disease(entry, reader)
        words_alone = scores(reader, [chest], reader.describe("Mine", "Enlarged heart."))
        assert scores(reader, [chest], translated) > words_alone + 0.2
        assert scores(reader, [chest], translated) == pytest.approx(scores(saver, [chest], own), abs=0.05)
        assert "mass" in leaning(reader, chest, translated)
        assert "calcification" not in leaning(reader, chest, translated)


def test_examples_of_format_1_keep_their_meaning_under_other_signs(model, other, chest, tmp_path):
    library = Library(shutil.copytree(ROOT / "tests" / "stored" / "examples-1", tmp_path / "library"))
    ours, theirs = (library.disease(library.entries["Lumps"], each) for each in (model, other))
    assert leaning(other, chest, theirs) == leaning(model, chest, ours)
    assert scores(other, [chest], theirs) == pytest.approx(scores(model, [chest], ours), abs=0.02)

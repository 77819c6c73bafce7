import shutil

import pytest
from safetensors import safe_open

from tests.support.models import scores
from tests.support.samples import ROOT
from zsdx.library import Entry, Library

VAGUE = "Something abnormal in the chest."


def test_saved_examples_hold_no_picture_or_name_and_follow_a_rewording(model, chest, tmp_path):
    library, seen = Library(tmp_path), model.see(chest)
    entry = library.save(Entry("Mine", VAGUE))
    [path], repeated = (library.examples(entry).add(model, [seen], True) for _ in range(2))
    assert repeated == []
    assert b"RG1" not in path.read_bytes()
    with safe_open(path, "pt") as file:
        assert max(file.get_tensor(key).shape[-1] for key in file.keys() if key != "features") < 30  # noqa: SIM118
    entry = library.save(Entry("Renamed", "Haze.", key=entry.key))
    direct = model.refine(model.describe("Renamed", "Haze."), [seen])
    assert scores(model, [seen], Library(tmp_path).disease(entry, model)) == pytest.approx(
        scores(model, [seen], direct)
    )
    [saved] = library.examples(entry).saved()
    saved.erase()
    assert not path.exists()


def test_examples_of_format_1_from_another_model_still_count(model, chest, tmp_path):
    """The stored example is of the same film, as an earlier patch network saw it."""
    library = Library(shutil.copytree(ROOT / "tests" / "stored" / "examples-1", tmp_path / "library"))
    refined = library.disease(library.entries["Lumps"], model)
    assert refined.examples[0].encoder != model.scorer.encoder
    assert scores(model, [chest], refined) > scores(
        model, [chest], model.describe("Lumps", "Enlarged heart.")
    )

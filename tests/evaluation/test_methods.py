"""Each method, on a small problem whose answer is known."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import torch

from zsdx.errors import DataError
from zsdx.evaluation import measures
from zsdx.evaluation.methods import METHODS, comparison
from zsdx.evaluation.methods.problem import Problem
from zsdx.signs import Vocabulary

NEW = [(0, 1), (2, 3), (4, 5)]


@pytest.mark.parametrize("name", METHODS)
def test_it_names_classes_that_it_never_saw(name):
    """A class is a pair of six signs, and a film is the sum of its signs' looks, with noise."""
    torch.manual_seed(0)
    pairs = [pair for pair in combinations(range(6), 2) if pair not in NEW] + NEW
    attributes = torch.tensor([[float(sign in pair) for sign in range(6)] for pair in pairs])
    labels = torch.arange(len(pairs)).repeat(40)
    features = (attributes[labels] - 1 / 3) @ torch.randn(6, 20) * 0.8 + 0.4 * torch.randn(len(labels), 20)
    seen = labels < 12
    scores = METHODS[name](Problem(features[seen], labels[seen], attributes))(features)
    assert (scores[~seen, 12:].argmax(1) + 12 == labels[~seen]).float().mean() > 0.9
    assert (scores[seen, :12].argmax(1) == labels[seen]).float().mean() > 0.8


def test_hubness():
    assert comparison.hubness(np.arange(30) % 10, 10) == 0
    assert comparison.hubness(np.zeros(30, int), 10) == pytest.approx(8 / 3)


def test_a_description_becomes_attributes(model):
    vector = comparison.attributes(
        model, model.describe("A", "Nodules in both lungs. Maybe a cavity. No effusion.")
    )
    assert sorted(vector[vector > 0].tolist()) == pytest.approx([0.5, 1, 1], abs=0.02)


def test_the_comparison_has_a_row_for_each_method(model, data, monkeypatch):
    words = dict(zip(comparison.WITHHELD, ("Haze", "Consolidation", "Big lungs", "Scarring"), strict=True))
    with pytest.raises(DataError, match="not trained with --withhold"):
        comparison.compare(model, data, words, METHODS)
    signs = tuple(replace(sign, trained=sign.name != "pulmonary edema") for sign in model.vocabulary)
    withheld = replace(model, scorer=replace(model.scorer, vocabulary=Vocabulary(signs)))
    monkeypatch.setattr(measures, "_DRAWS", 20)
    monkeypatch.setattr(comparison, "_MOST_PER_CLASS", 8)
    few = type(data)(data.root, data.split("train") + data.split("val", "test")[::12])
    table = comparison.compare(withheld, few, words, comparison.named(["eszsl"]))
    rows = [line.strip("| ").split(" | ") for line in table.splitlines()[2:]]
    assert [row[0] for row in rows] == [comparison.OURS, "ESZSL"]
    ours, theirs = (float(row[2]) for row in rows)
    assert ours > 0.68
    assert theirs > 0.55

"""Measuring a disease on a user's own films."""

import numpy as np
import pytest
from scipy.stats import binomtest, norm

import zsdx
from zsdx.evaluation.check import Case, Check
from zsdx.language.clause import Disease


def checked(having, lacking, patient=str):
    labelled = [(True, score) for score in having] + [(False, score) for score in lacking]
    cases = (Case(str(score), patient(score), kind, score, 0) for kind, score in labelled)
    return Check(Disease("A", "Haze.", ()), "", tuple(cases), 0)


def test_a_threshold_keeps_the_sensitivity_that_was_asked_for():
    check = checked([0.98765, 0.8, 0.61239, 0.6, 0.001234], [0.7, 0.612, 0.3, 0.0001])
    found = [check.threshold(wanted) for wanted in (0.6, 0.61, 1)]
    assert [(t.score, t.sensitivity.value, t.specificity.value) for t in found] == [
        (0.612, 0.6, 0.5),
        (0.599, 0.8, 0.5),
        (0.00123, 1, 0.25),
    ]
    assert check.auroc.value == pytest.approx(14 / 20)
    assert [check.worst(kind, 1)[0].score for kind in (True, False)] == [0.001234, 0.7]


@pytest.mark.parametrize(("having", "lacking", "right"), [(0.9, 0.1, 1), (0.1, 0.9, 0)])
def test_two_films_say_as_little_as_one_toss_of_a_coin(having, lacking, right):
    check = checked([having], [lacking])
    wilson = binomtest(right, 1).proportion_ci(method="wilson")
    assert (check.auroc.low, check.auroc.high) == pytest.approx(wilson, abs=1e-3)
    assert "Too few patients to rely on: 1 with the disease and 1 without" in " ".join(check.summary(0.9))


def test_many_films_of_two_patients_say_no_more_than_two_films():
    check = checked(np.linspace(0.6, 0.9, 20), np.linspace(0.1, 0.4, 20), lambda score: str(score > 0.5))
    assert check.auroc.low == pytest.approx(checked([0.9], [0.1]).auroc.low)


def test_an_interval_from_few_films_holds_the_truth():
    random, truth = np.random.default_rng(0), 0.9
    apart = norm.ppf(truth) * 2**0.5
    rows = [checked(random.normal(apart, size=4), random.normal(size=4)).auroc for _ in range(40)]
    assert sum(row.low <= truth <= row.high for row in rows) >= 37


def test_examples_and_repeats_are_left_out_and_named(model, data):
    films = list(model.see_files(record.path for record in data.split("val")[:6]))
    having, lacking = films[:4], films[4:]
    refined = model.refine(model.describe("Heart", "Enlarged heart"), having[:2])
    check = zsdx.check(model, refined, having, lacking + lacking[:1])
    assert (len(check.cases), check.left_out) == (4, 3)
    assert "refined by 2 confirmed films" in " ".join(check.summary(0.9))
    with pytest.raises(zsdx.DataError, match="both with the disease and without"):
        zsdx.check(model, refined, having, having[3:])

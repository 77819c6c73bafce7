"""How doubt and stages count in a score."""

from dataclasses import replace

import pytest
import torch

from zsdx.language.clause import Clause
from zsdx.scoring.combine import combine
from zsdx.scoring.evidence import Evidence


def shown(logit, **said):
    logits = torch.tensor([float(logit)])
    return Clause("", **said), Evidence(logits, logits, torch.zeros(1), torch.ones(1, 2, 2))


def score(*found):
    return float(combine(found).score)


@pytest.mark.parametrize(
    ("polarity", "logit"), [("present", -4), ("present", 5), ("possible", 4), ("absent", 4)]
)
def test_a_doubtful_clause_moves_a_score_less_than_half_as_far(polarity, logit):
    main, (clause, evidence) = shown(1), shown(logit, polarity=polarity)
    sure = score(main, (clause, evidence)) - score(main)
    doubtful = score(main, (replace(clause, doubtful=True), evidence)) - score(main)
    assert abs(sure) > 0.05
    assert 0 < doubtful / sure < 0.5


def test_a_doubtful_main_sign_is_not_replaced_by_a_sure_absence():
    assert score(shown(-4, doubtful=True), shown(-4, polarity="absent")) < 0.05


def test_a_film_needs_to_show_only_one_stage():
    early, late = {"stage": "early"}, {"stage": "late"}
    assert score(shown(3, **early), shown(-3, **late)) == pytest.approx(score(shown(3)))
    assert score(shown(-3, **early), shown(3, **late)) == pytest.approx(score(shown(3)))
    assert score(shown(3), shown(-3)) == pytest.approx(0.5)


def test_a_sign_of_every_stage_is_needed_in_each():
    assert score(shown(-3), shown(3, stage="early"), shown(-3, stage="late")) == pytest.approx(0.5)


def test_a_normal_early_film_does_not_make_every_clear_film_fit():
    assert score(shown(-4, polarity="absent", stage="early"), shown(-4, stage="late")) < 0.05

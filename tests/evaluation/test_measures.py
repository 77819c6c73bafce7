import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from zsdx.evaluation.generalised import ausuc, trade_off
from zsdx.evaluation.measures import auroc


def test_a_refused_film_counts_as_a_miss():
    truth = np.array([True, True, False, False])
    assert auroc(truth, np.array([0.9, 0.8, 0.2, 0.1])) == 1
    assert auroc(truth, np.array([np.nan, 0.8, 0.2, 0.1])) == 0.5
    assert auroc(truth, np.array([0.9, 0.8, np.nan, 0.1])) == 0.5


def test_the_trade_off_between_seen_and_new_classes():
    new, truth = np.array([False, True]), np.array([0, 0, 1, 1])
    # The seen class always wins, though by less on the new class's films.
    curve, plain = trade_off(truth, np.array([[5.0, 0], [4, 0], [2, 0], [1, 0]]), new)
    assert (curve[plain].tolist(), ausuc(curve)) == ([1, 0], 1)
    curve, _ = trade_off(truth, np.array([[5.0, 0], [4, 0], [2, 0], [np.nan, np.nan]]), new)
    assert ausuc(curve) == 0.5


def test_tied_scores_count_half():
    random = np.random.default_rng(0)
    truth, scores = random.random(200) < 0.3, random.integers(0, 5, 200).astype(float)
    assert auroc(truth, scores) == pytest.approx(roc_auc_score(truth, scores))
    assert np.isnan(auroc(truth[truth], scores[truth]))

import numpy as np
import pytest
from scipy import special

from zsdx.training.calibration import platt_scaling


def test_evidence_that_points_the_wrong_way_is_put_at_even_odds():
    evidence, having = np.array([-9.0, -8, -5, -4]), np.array([True, True, False, False])
    scale, offset = platt_scaling(evidence, having, np.full(4, 0.25))
    assert scale > 0
    assert special.expit(scale * evidence + offset) == pytest.approx([0.5] * 4, abs=0.04)

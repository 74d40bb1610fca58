import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import log_expit

from timbrel.models.platt import USUAL_SLOPE, fit_sigmoids


@pytest.mark.parametrize("scale", [0.3, 1, 100])
def test_each_column_gets_the_sigmoid_of_least_log_loss_on_its_own_rows(scale):
    random = np.random.default_rng(0)
    signs = random.choice([1, -1, 0], size=(300, 4), p=[0.1, 0.6, 0.3])
    decisions = scale * (signs * [0.2, 0.5, 1, 5] + random.standard_normal(signs.shape) + 1)
    for column, (slope, offset) in enumerate(zip(*fit_sigmoids(decisions, signs), strict=True)):
        s, d = (part[signs[:, column] != 0, column] for part in (signs, decisions / scale))
        t = np.where(s > 0, 1 - 1 / (np.sum(s > 0) + 2), 1 / (np.sum(s < 0) + 2))

        def loss(line, d=d, t=t):
            logits = line[0] * d + line[1]
            return -np.sum(t * log_expit(logits) + (1 - t) * log_expit(-logits))

        best = minimize(loss, [1, 0], bounds=[(0.01 * scale, None), (None, None)])
        assert_allclose([slope * scale, offset], best.x, rtol=0.01, atol=0.01)


def test_a_column_that_lacks_a_sign_gets_the_usual_sigmoid():
    slopes, offsets = fit_sigmoids(np.ones((3, 3)), np.array([[1, -1, 0]] * 3))
    assert (slopes.tolist(), offsets.tolist()) == ([USUAL_SLOPE] * 3, [0] * 3)


def test_misleading_rows_do_not_reverse_a_classifier():
    signs = np.array([[1], [1], [-1], [-1]])
    assert fit_sigmoids(-1.0 * signs, signs)[0] > 0

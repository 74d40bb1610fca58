import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from timbrel.integration.densities import Gaussians
from timbrel.integration.moments import high_zcr_ratio, low_energy_ratio, mean_cov, mean_var


def test_mean_var_and_mean_cov():
    assert_array_equal(mean_var([[1, 2], [3, 6]]), [[2, 4, 1, 4]])
    assert_array_equal(mean_cov([[1, 2], [3, 6]]), [[2, 4, 1, 2, 4]])


def test_the_triangle_runs_column_by_column():
    z = np.random.default_rng(0).standard_normal((50, 3))
    covariance = np.cov(z.T, bias=True)
    assert_allclose(mean_cov(z)[0, 3:], covariance[[0, 0, 1, 0, 1, 2], [0, 1, 1, 2, 2, 2]])
    assert_allclose(Gaussians.from_vectors(mean_cov(z), dims=3).covariances[0], covariance)


def test_a_large_offset_costs_no_precision():
    assert_array_equal(mean_var(np.resize(np.float32([1e6, 1e6 + 2]), (1000, 1))), [[1e6 + 1, 1]])


@pytest.mark.parametrize(
    ("values", "low", "high"), [([0, 0, 0, 4], 0.75, 0.25), ([3] * 4, 0, 0), ([0] * 4, 0, 0)]
)
def test_shares_of_extreme_frames(values, low, high):
    assert low_energy_ratio(np.c_[values]) == [[low]]
    assert high_zcr_ratio(np.c_[values]) == [[high]]

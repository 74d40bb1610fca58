import numpy as np
import pytest
from known_models import COUPLED, OPPOSITE_POLES, random_mar
from numpy.testing import assert_allclose

from timbrel.kernels.recursion import mar_log_ppk
from timbrel.kernels.spectral import mar_spectral_distance


def test_known_distances():
    assert_allclose(mar_spectral_distance(OPPOSITE_POLES)[0, 1], 0.5 * np.log(1.25))
    assert_allclose(mar_spectral_distance(COUPLED, n_frequencies=64)[0, 1], 0.487823975)


@pytest.mark.parametrize("rho", [0.5, 1])
def test_it_is_the_limit_of_the_recursions_step(rho):
    first, second = random_mar(0, count=2, order=3), random_mar(5, count=3, order=1)
    before, after = (mar_log_ppk(first, second, n_frames=n, rho=rho) for n in (100, 101))
    assert_allclose(mar_spectral_distance(first, second, rho=rho), before - after, rtol=1e-5)

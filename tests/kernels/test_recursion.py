import numpy as np
import pytest
from known_models import COUPLED, OPPOSITE_POLES, joint_gaussians, random_gaussians, random_mar
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

from timbrel.errors import InputError
from timbrel.integration.densities import MarModels
from timbrel.kernels.processes import companion, stabilise
from timbrel.kernels.product import gaussian_log_ppk
from timbrel.kernels.recursion import mar_log_ppk


def brute_force(p, q, rho):
    """`p^rho` is a multiple of a Gaussian, and a product of two integrates to a third's density."""
    total = 0
    for model in (p, q):
        mean, covariance = model.means[0], model.covariances[0]
        total += rho * multivariate_normal(mean, covariance).logpdf(mean)
        total -= multivariate_normal(mean, covariance / rho).logpdf(mean)
    both = (p.covariances[0] + q.covariances[0]) / rho
    return total + multivariate_normal(p.means[0], both).logpdf(q.means[0])


@pytest.mark.parametrize("rho", [0.1, 0.5, 1])
@pytest.mark.parametrize(
    ("dims", "orders", "n_frames"),
    [(1, (1, 1), 5), (2, (2, 2), 2), (3, (1, 3), 12), (2, (2, 0), 7), (6, (3, 3), 40)],
)
def test_the_recursion_equals_the_joint_gaussian(dims, orders, n_frames, rho):
    p, q = (random_mar(7 * side, 1, dims, order) for side, order in enumerate(orders))
    joint_p, joint_q = joint_gaussians(p, n_frames), joint_gaussians(q, n_frames)
    expected = brute_force(joint_p, joint_q, rho)
    assert_allclose(mar_log_ppk(p, q, n_frames=n_frames, rho=rho, normalise=False), expected, 1e-9)
    own = brute_force(joint_p, joint_p, rho) + brute_force(joint_q, joint_q, rho)
    assert_allclose(mar_log_ppk(p, q, n_frames=n_frames, rho=rho), expected - own / 2, 1e-9)


@pytest.mark.parametrize(
    ("models", "n_frames", "rho", "expected"),
    [
        (OPPOSITE_POLES, 2, 0.5, -0.143841036),
        (OPPOSITE_POLES, 10, 0.5, -1.036415241),
        (OPPOSITE_POLES, 100, 0.5, -11.077875051),
        (COUPLED, 10, 0.5, -4.913239087),
        (COUPLED, 10, 1, -35.497180704),
    ],
)
def test_known_values(models, n_frames, rho, expected):
    logs = mar_log_ppk(models, n_frames=n_frames, rho=rho, normalise=False)
    assert logs[0, 1] == pytest.approx(expected, abs=1e-9)


def test_white_noise_gives_the_gaussian_kernel_for_each_frame():
    gaussians = random_gaussians(0)
    white = MarModels(gaussians.means, np.zeros((6, 3, 6)), gaussians.covariances)
    assert_allclose(mar_log_ppk(white, n_frames=9), 9 * gaussian_log_ppk(gaussians), atol=1e-12)


def test_stopping_early_changes_little():
    models = random_mar(3)
    exact, early = (mar_log_ppk(models, n_frames=160, tolerance=t) for t in (0, 1e-6))
    assert 0 < np.abs(exact - early).max() < 0.005


def test_only_unstable_models_are_shrunk():
    models = MarModels([[0], [0]], [[[2.5, -1]], [[0.5, 0.1]]], np.ones((2, 1, 1)))
    stable = stabilise(models).coefficients
    assert_allclose(np.sort(np.linalg.eigvals(companion(stable))[0]), [0.99 / 4, 0.99])
    assert_allclose(stable[1], [[0.5, 0.1]])


def test_fewer_frames_than_the_order_are_refused():
    with pytest.raises(InputError, match=r"n_frames \(1\)"):
        mar_log_ppk(random_mar(0), n_frames=1)

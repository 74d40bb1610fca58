import numpy as np
from known_models import NORMALS, OPPOSITE_POLES, joint_gaussians, random_mar, random_mixtures
from numpy.testing import assert_allclose
from scipy.stats import norm

from timbrel.integration.densities import Gaussians
from timbrel.kernels.divergence import gaussian_kl, mar_kl, mixture_kl


def test_known_divergences():
    assert_allclose(gaussian_kl(NORMALS)[0], [0, 4, 1.125])
    assert_allclose(mar_kl(OPPOSITE_POLES)[0, 1], 4 / 3)


def test_the_mar_divergence_is_what_one_more_frame_adds():
    models = random_mar(0, count=3)
    before, after = (gaussian_kl(joint_gaussians(models, n)) for n in (5, 6))
    assert_allclose(mar_kl(models), after - before, atol=1e-5)


def test_monte_carlo_agrees_with_the_closed_form_for_one_component():
    mixtures = random_mixtures(0, components=1)
    gaussians = Gaussians(mixtures.means[:, 0], mixtures.variances * np.eye(3))
    assert_allclose(mixture_kl(mixtures), gaussian_kl(gaussians), rtol=0.1, atol=1e-9)


def test_monte_carlo_agrees_with_the_integral():
    models, x = random_mixtures(1, count=2, dims=1, components=3), np.arange(-15, 15, 0.01)
    p, q = (models.weights[:, None] @ norm.pdf(x, models.means, np.sqrt(models.variances)))[:, 0]
    integral = (p - q) @ np.log(p / q) * 0.01
    assert_allclose(mixture_kl(models, n_draws=50000)[0, 1], integral, rtol=0.05)

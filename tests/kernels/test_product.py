import numpy as np
import pytest
from known_models import NORMALS, random_gaussians, random_mixtures
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

from timbrel.integration.densities import Gaussians, Mixtures
from timbrel.kernels.product import gaussian_log_ppk, mixture_log_ppk

AXIS = np.arange(-25, 25, 0.2)
GRID = np.stack(np.meshgrid(AXIS, AXIS), axis=-1).reshape(-1, 2)


def test_known_affinities():
    assert_allclose(np.exp(gaussian_log_ppk(NORMALS)[0]), [1, np.exp(-0.5), np.sqrt(0.8)])
    own = gaussian_log_ppk(NORMALS, rho=1, normalise=False)[0, 0]
    assert_allclose(np.exp(own), 1 / (2 * np.sqrt(np.pi)))


@pytest.mark.parametrize("rho", [0.3, 0.5, 1])
def test_the_gaussian_kernel_is_the_integral(rho):
    models = random_gaussians(0, count=3, dims=2)
    pairs = zip(models.means, models.covariances, strict=True)
    powers = np.array([multivariate_normal(*pair).pdf(GRID) ** rho for pair in pairs])
    integrals = powers @ powers.T * 0.2**2
    assert_allclose(np.exp(gaussian_log_ppk(models, rho=rho, normalise=False)), integrals, 1e-6)
    own = np.sqrt(np.diag(integrals))
    assert_allclose(np.exp(gaussian_log_ppk(models, rho=rho)), integrals / np.outer(own, own), 1e-6)


def test_the_mixture_kernel_is_the_integral():
    models = random_mixtures(0, count=2, dims=2)
    densities = np.array(
        [
            weights @ [multivariate_normal(*c).pdf(GRID) for c in zip(*components, strict=True)]
            for weights, *components in zip(
                models.weights, models.means, models.variances, strict=True
            )
        ]
    )
    found = np.exp(mixture_log_ppk(models, normalise=False))
    assert_allclose(found, densities @ densities.T * 0.2**2, 1e-6)


@pytest.mark.parametrize("rho", [0.5, 1])
@pytest.mark.parametrize("normalise", [True, False])
def test_one_component_is_a_gaussian(rho, normalise):
    mixtures = random_mixtures(1, components=1)
    gaussians = Gaussians(mixtures.means[:, 0], mixtures.variances * np.eye(3))
    assert_allclose(
        mixture_log_ppk(mixtures, rho=rho, normalise=normalise),
        gaussian_log_ppk(gaussians, rho=rho, normalise=normalise),
        atol=1e-12,
    )


def test_splitting_a_component_changes_nothing():
    whole, twice = random_mixtures(2), [0, 1, 1]
    weights = whole.weights[:, twice] * [1, 0.5, 0.5]
    split = Mixtures(whole.means[:, twice], whole.variances[:, twice], weights)
    assert_allclose(
        mixture_log_ppk(split, whole, normalise=False), mixture_log_ppk(whole, normalise=False)
    )

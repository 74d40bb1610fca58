import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.mixture import GaussianMixture

from timbrel.errors import InputError
from timbrel.integration.densities import Mixtures
from timbrel.integration.mixture import gmm
from timbrel.integration.moments import mean_var

RNG = np.random.default_rng(0)
FRAMES = np.vstack([RNG.normal([0, 5], [1, 2], (300, 2)), RNG.normal([5, 0], [0.5, 1], (700, 2))])


def test_one_component_is_mean_var():
    assert_allclose(gmm(FRAMES, n_components=1)[0], [1, *mean_var(FRAMES)[0]])


def test_the_fit_agrees_with_scikit_learn_and_puts_the_heaviest_first():
    ours = Mixtures.from_vectors(gmm(FRAMES, n_components=2), dims=2)
    theirs = GaussianMixture(2, covariance_type="diag", random_state=0).fit(FRAMES)
    order = np.argsort(-theirs.weights_)
    assert_allclose(ours.weights[0], theirs.weights_[order], atol=1e-3)
    assert_allclose(ours.means[0], theirs.means_[order], atol=1e-2)
    assert_allclose(ours.variances[0], theirs.covariances_[order], atol=1e-2)


def test_the_fit_is_reproducible():
    assert_array_equal(gmm(FRAMES, n_components=5), gmm(FRAMES, n_components=5))


def test_a_constant_gets_the_variance_floor():
    assert_allclose(gmm(np.full((9, 1), 4), n_components=2), [[1, 4, 1e-6, 0, 4, 1e-6]], atol=1e-12)


def test_more_components_than_frames_are_refused():
    with pytest.raises(InputError, match="2 frames is too short for 3 components"):
        gmm(FRAMES[:2])

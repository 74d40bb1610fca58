import numpy as np
import pytest
from numpy.testing import assert_array_equal

from timbrel.errors import InputError
from timbrel.integration.densities import Gaussians, MarModels, Mixtures


def test_models_are_selected():
    models = Gaussians([[0], [1], [2]], [[[1]], [[2]], [[3]]])
    chosen = models[[2, 0, 1]]
    assert_array_equal(chosen.means.ravel(), [2, 0, 1])
    assert_array_equal(chosen.covariances.ravel(), [3, 1, 2])
    assert len(list(models)) == 3


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Gaussians([[0, 0]], [[[1]]]), "covariances has shape"),
        (lambda: Gaussians([[np.nan]], [[[1]]]), "means holds NaN"),
        (lambda: Gaussians.from_vectors(np.ones((1, 12)), dims=6), "no MeanCov vector"),
        (lambda: Mixtures([[[0]]], [[[0]]], [[1]]), "variances"),
        (lambda: Mixtures([[[0]]], [[[1]]], [[2]]), "sum to 1"),
        (lambda: Mixtures.from_vectors(np.ones((1, 12)), dims=6), "no GMM vector"),
        (lambda: MarModels([[0, 0]], np.ones((1, 2, 3)), [np.eye(2)]), "D P"),
        (lambda: MarModels.from_vectors(np.ones((1, 42)), dims=6), "no MAR vector"),
    ],
)
def test_impossible_models_are_named(make, message):
    with pytest.raises(InputError, match=message):
        make()

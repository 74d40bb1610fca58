import numpy as np
import pytest
from known_models import OPPOSITE_POLES, random_mar
from numpy.testing import assert_allclose

from timbrel.errors import InputError
from timbrel.integration.densities import MarModels
from timbrel.kernels.cepstral import CepstralReference, cepstral_embedding
from timbrel.kernels.spectral import mar_spectral_distance


def test_the_cepstrum_of_one_pole():
    first, second = cepstral_embedding(OPPOSITE_POLES, CepstralReference.white(1))
    lags = np.arange(1, 9)
    assert_allclose(first, [0, *(np.sqrt(2) / 4 * 0.5**lags / lags), 0], atol=1e-12)
    assert np.sum((first - second) ** 2) == pytest.approx(0.1259, abs=1e-4)


@pytest.mark.parametrize(("n_lags", "width"), [(8, 315), (3, 135), (0, 27)])
def test_widths(n_lags, width):
    models = random_mar(0, dims=6)
    reference = CepstralReference.fit(models)
    assert cepstral_embedding(models, reference, n_lags=n_lags).shape == (6, width)


@pytest.mark.parametrize("part", range(3))
def test_between_close_models_the_squared_distance_is_the_spectral_one(part):
    one, other = random_mar(0, count=1), random_mar(9, count=1)
    parts = [np.repeat(a, 2, axis=0) for a in (one.means, one.coefficients, one.noise)]
    parts[part][1] += 0.01 * (other.means, other.coefficients, other.noise)[part][0]
    models = MarModels(*parts)
    first, second = cepstral_embedding(models, CepstralReference.fit(models), n_lags=20)
    assert_allclose(np.sum((first - second) ** 2), mar_spectral_distance(models)[0, 1], rtol=1e-3)


def test_a_reference_must_fit_the_models():
    with pytest.raises(InputError, match="reference has 2 dimensions"):
        cepstral_embedding(OPPOSITE_POLES, CepstralReference.white(2))
    with pytest.raises(InputError, match="n_lags"):
        cepstral_embedding(OPPOSITE_POLES, CepstralReference.white(1), n_lags=32)

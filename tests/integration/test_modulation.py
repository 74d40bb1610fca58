import numpy as np
import pytest
from numpy.testing import assert_allclose

from timbrel.errors import InputError
from timbrel.integration.modulation import filterbank_coefficients

SECONDS = np.arange(200)[:, None] / 100


@pytest.mark.parametrize(
    ("hertz", "powers"),
    [
        (5, [9, 0, 2, 0]),
        (1, [9, 2, 0, 0]),
        (2, [9, 2, 0, 0]),
        (2.5, [9, 0, 0, 0]),
        (15, [9, 0, 2, 0]),
        (20, [9, 0, 0, 2]),
        (50, [9, 0, 0, 4]),
    ],
)
def test_a_modulation_lands_in_its_band(hertz, powers):
    z = 3 + 2 * np.cos(2 * np.pi * hertz * SECONDS)
    assert_allclose(filterbank_coefficients(z, rate=100), [powers], atol=1e-12)


def test_dimension_runs_fastest_and_an_empty_band_is_zero():
    assert_allclose(filterbank_coefficients([[1, 2]] * 4, rate=1), [[1, 4, 0, 0, 0, 0, 0, 0]])


def test_reversed_bands_are_refused():
    with pytest.raises(InputError, match="bands"):
        filterbank_coefficients(SECONDS, rate=100, bands=[(5, 1)])

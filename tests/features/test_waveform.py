import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import solve_toeplitz
from scipy.signal import get_window, lfilter

from timbrel.errors import InputError
from timbrel.features.waveform import levinson_durbin, lpc, short_time_energy, zero_crossing_rate

RESONANT = lfilter([1], [1, -1.2, 0.6], np.random.default_rng(0).standard_normal(40000))


def test_the_energy_of_a_constant():
    assert_allclose(short_time_energy(np.full(500, 3)), [[331 * 9]] * 2)


def test_crossing_rates():
    assert_array_equal(zero_crossing_rate(np.resize([1, -1], 500)), [[1], [1]])
    assert_array_equal(zero_crossing_rate(np.resize([1, 0], 500)), [[0], [0]])
    tone = np.sin(2 * np.pi * 1000 * np.arange(5000) / 22050)
    assert_allclose(zero_crossing_rate(tone), 2 * 1000 / 22050, atol=1 / 330)


def test_levinson_durbin():
    assert_allclose(levinson_durbin([[1, 0.5, 0.25], [0, 0, 0]]), [[0.5, 0, 0.75], [0, 0, 0]])


def test_lpc_solves_the_normal_equations_of_each_frame():
    found, window = lpc(RESONANT), get_window("hamming", 331)
    for k in (0, 100, len(found) - 1):
        samples = RESONANT[165 * k :][:331] * window
        lags = np.correlate(samples, samples, "full")[330:343] / (window @ window)
        weights = solve_toeplitz(lags[:-1], lags[1:])
        assert_allclose(found[k], [*weights, lags[0] - weights @ lags[1:]], atol=1e-10)


def test_lpc_recovers_predictor_weights_and_noise():
    assert_allclose(lpc(RESONANT, order=2, frame_length=40000), [[1.2, -0.6, 1]], atol=0.03)


@pytest.mark.parametrize("window", ["hamming", "blackman"])
def test_lpc_of_a_pure_tone_is_finite(window):
    found = lpc(np.sin(0.01 * np.arange(2000), dtype=np.float32), order=24, window=window)
    assert found.dtype == np.float32
    assert np.isfinite(found).all()
    assert (found[:, -1] >= 0).all()


def test_an_order_beyond_the_frame_is_refused():
    with pytest.raises(InputError, match="order"):
        lpc(RESONANT, order=331)

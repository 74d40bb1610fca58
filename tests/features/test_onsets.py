import numpy as np
import pytest

from timbrel.errors import InputError
from timbrel.features.onsets import autocorrelation, onset_strength, without_trend


def test_only_rises_count():
    levels = np.array([[0, 5], [2, 1], [3, 4], [0, 0]], np.float32)
    strength = onset_strength(levels)
    assert strength.tolist() == [2, 4, 0]
    assert strength.dtype == np.float32


def test_nan_is_refused():
    with pytest.raises(InputError, match="NaN"):
        onset_strength([[0.0], [np.nan]])


@pytest.mark.parametrize("length", [1, 2, 64, 101])
@pytest.mark.parametrize("oversample", [1, 4])
def test_autocorrelation_is_the_direct_sum_at_whole_lags(length, oversample):
    x = np.random.default_rng(0).normal(size=(length, 3))
    direct = np.transpose([np.correlate(band, band, "full")[length - 1 :] for band in x.T])
    found = autocorrelation(x, oversample=oversample)
    np.testing.assert_allclose(found[::oversample], direct, atol=1e-10)


def test_the_trend_is_each_bands_own_moving_mean():
    x = np.random.default_rng(0).random((9, 2))
    expected = [x[at] - x[max(0, at - 2) : at + 3].mean(axis=0) for at in range(9)]
    np.testing.assert_allclose(without_trend(x, reach=2), expected)

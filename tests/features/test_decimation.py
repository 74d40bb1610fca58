import numpy as np
import pytest

from timbrel.features.decimation import halve_rate


def tone(cycles_a_sample, length=4001):
    return np.sin(2 * np.pi * cycles_a_sample * np.arange(length) + 0.3)


@pytest.mark.parametrize("share_of_new_rate", [0, 0.05, 0.2, 0.39])
def test_low_tones_keep_their_level_and_phase(share_of_new_rate):
    y = tone(share_of_new_rate / 2)
    np.testing.assert_allclose(halve_rate(y)[10:-10], y[::2][10:-10], atol=3e-3)


@pytest.mark.parametrize("share_of_new_rate", np.linspace(0.61, 1, 14))
def test_what_would_fold_onto_them_is_55_db_down(share_of_new_rate):
    assert np.abs(halve_rate(tone(share_of_new_rate / 2))[10:-10]).max() < 10 ** (-55 / 20)


@pytest.mark.parametrize("length", [0, 1, 31, 32, 33, 47, 48, 49, 63, 64, 1000])
def test_any_length_is_filtered_as_if_silence_followed(length):
    y = np.random.default_rng(length).standard_normal(length, np.float32)
    halved = halve_rate(y)
    assert halved.dtype == np.float32
    np.testing.assert_allclose(halved, halve_rate(np.pad(y, (0, 99)))[: len(y[::2])], atol=1e-6)

import numpy as np
import pytest
from numpy.testing import assert_allclose

from timbrel.errors import InputError
from timbrel.integration import beats


def test_cycles_of_one_hot_frames():
    spectrum = beats.beat_spectrum(np.tile(np.eye(4), (10, 1)), max_lag=12)
    assert_allclose(spectrum[0], np.where(np.arange(13) % 4, -1 / 3, 1))


def test_a_constant_is_like_nothing():
    assert not beats.beat_spectrum(np.full((30, 2), 0.1), max_lag=5).any()


@pytest.mark.parametrize(("hertz", "band"), [(0.5, 0), (1, 1), (2, 3), (4, 4), (8, 5)])
def test_the_summary_counts_a_period_in_one_band(hertz, band):
    spectrum = 5 + 2 * np.cos(2 * np.pi * hertz * np.arange(400) / 100)
    summary = beats.beat_spectrum_summary([spectrum, 2 * spectrum], rate=100)
    assert_allclose(summary, np.outer([2, 8], np.eye(6)[band]), atol=1e-12)


def test_clicks_peak_at_their_tempo_and_at_half_of_it():
    clicks = np.zeros(10 * 22050)
    clicks[::11025] = 1
    features = beats.beat_histogram_features(beats.beat_histogram(clicks))
    assert_allclose(features[3:5], [120, 60], atol=1)


def test_histogram_features_count_peaks_rather_than_bins():
    histogram = np.zeros(161)
    histogram[[80, 81, 20]] = 5, 3, 2
    assert_allclose(beats.beat_histogram_features(histogram), [0.5, 0.2, 0.4, 120, 60, 10])


def test_silence_has_no_beat():
    assert not beats.beat_histogram_features(beats.beat_histogram(np.zeros(70000))).any()


def test_short_input_is_named():
    with pytest.raises(InputError, match="too short: 60000 samples"):
        beats.beat_histogram(np.ones(60000))
    with pytest.raises(InputError, match="too short for lags up to 30"):
        beats.beat_spectrum(np.ones((30, 2)), max_lag=30)

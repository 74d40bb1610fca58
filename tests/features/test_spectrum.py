import numpy as np
import pytest
import scipy.signal
from numpy.testing import assert_allclose, assert_array_equal

from timbrel.errors import InputError
from timbrel.features.spectrum import fft_frequencies, frame, get_window, spectrogram


def test_frames_are_unpadded():
    frames = frame(np.arange(1000), frame_length=400, hop_length=200)
    assert frames.shape == (4, 400)
    assert_array_equal(frames[:, 0], [0, 200, 400, 600])


def test_a_cosine_on_a_bin_gives_half_its_amplitude_times_the_length():
    y = 3 * np.cos(2 * np.pi * 5 * np.arange(64) / 64)
    assert_allclose(
        spectrogram(y, n_fft=64, window="rectangular"), 96 * np.eye(33)[[5]], atol=1e-12
    )
    assert fft_frequencies(sr=6400, n_fft=64)[5] == 500


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("power", [1, 2])
@pytest.mark.parametrize(("n_fft", "length"), [(331, 331), (331, 300), (512, 400), (45, 45)])
def test_the_spectrogram_is_the_defining_sum(n_fft, length, power, dtype):
    rng = np.random.default_rng(0)
    y, window = rng.standard_normal(5000).astype(dtype), rng.random(length)
    S = spectrogram(y, n_fft=n_fft, win_length=length, hop_length=11, window=window, power=power)
    waves = np.exp(-2j * np.pi * np.outer(range(length), range(n_fft // 2 + 1)) / n_fft)
    frames = np.array([y[k : k + length] for k in range(0, len(y) - length + 1, 11)])
    expected = np.abs(frames * window @ waves) ** power
    assert S.dtype == dtype
    assert_allclose(S, expected, atol=(1e-5 if dtype == np.float32 else 1e-11) * expected.max())


@pytest.mark.parametrize("name", ["rectangular", "hann", "hamming", "blackman"])
def test_named_windows_are_periodic(name):
    assert_allclose(get_window(name, 20), scipy.signal.get_window(name, 20), atol=1e-12)


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (np.zeros(330), {}, "too short: 330 samples"),
        (np.zeros((2, 999)), {}, r"shape \(samples\)"),
        (np.full(999, np.nan), {}, "NaN"),
        (np.zeros(999, complex), {}, "real numbers"),
        ([[1, 2], [3]], {}, "ragged"),
        (np.zeros(999), {"hop_length": 0}, "hop_length"),
        (np.zeros(999), {"n_fft": 64.0}, "n_fft"),
        (np.zeros(999), {"win_length": 400}, "win_length"),
        (np.zeros(999), {"window": "kaiser"}, "window must be one of"),
        (np.zeros(999), {"window": np.ones(3)}, "331 weights"),
        (np.zeros(999), {"power": 0}, "power"),
    ],
)
def test_bad_input_is_named(y, options, message):
    with pytest.raises(InputError, match=message):
        spectrogram(y, **options)

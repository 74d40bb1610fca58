import numpy as np
import pytest
from numpy.testing import assert_allclose

from timbrel.errors import InputError
from timbrel.features.preparation import aliased_share, largest_hop, preprocess
from timbrel.features.spectrum import get_window


def sine(sr):
    return np.sin(2 * np.pi * 100 * np.arange(sr) / sr)


def test_mean_and_level_are_removed():
    assert_allclose(preprocess(3 + 5 * sine(22050)), np.sqrt(2) * sine(22050), atol=1e-12)


def test_channels_are_averaged_and_resampled():
    other = np.random.default_rng(0).standard_normal(44100)
    stereo = np.column_stack([sine(44100) + other, sine(44100) - other]).astype(np.float32)
    y = preprocess(stereo, sr=44100)
    assert y.dtype == np.float32
    assert_allclose(y[200:-200], np.sqrt(2) * sine(22050)[200:-200], atol=1e-3)


@pytest.mark.parametrize("level", [0, 0.1])
@pytest.mark.parametrize("sr", [22050, 48000])
def test_silence_stays_zero(level, sr):
    assert not preprocess(np.full(1001, level, np.float32), sr=sr).any()


@pytest.mark.parametrize(
    ("window", "shares"),
    [
        ("rectangular", [0.22, 0.097, 0.069, 0.050]),
        ("hann", [0.40, 0.081, 0.0053, 0.00051]),
        ("hamming", [0.35, 0.055, 0.0024, 0.00037]),
    ],
)
def test_aliased_shares(window, shares):
    ratios = [1, 1 / 2, 1 / 3, 1 / 4]
    found = [aliased_share(ratio, window=window) for ratio in ratios]
    assert_allclose(found, shares, rtol=0.03)
    power = np.abs(np.fft.fft(get_window(window, 331), 1 << 19)) ** 2
    beyond = [power[np.abs(np.fft.fftfreq(1 << 19)) > 0.5 / (331 * r)].sum() for r in ratios]
    assert_allclose(found, beyond / power.sum(), rtol=0.005)


@pytest.mark.parametrize("tolerance", [0.001, 0.02, 0.2])
def test_the_hop_is_the_largest_within_tolerance(tolerance):
    hop = largest_hop(331, tolerance=tolerance)
    assert aliased_share(hop / 331) <= tolerance < aliased_share((hop + 1) / 331)


def test_the_default_hop_follows_from_the_rule():
    assert largest_hop() == 165


@pytest.mark.parametrize(
    ("y", "message"),
    [([], "too short"), (np.ones((2, 999)), "samples, channels"), ([1, np.inf], "infinity")],
)
def test_bad_input_is_named(y, message):
    with pytest.raises(InputError, match=message):
        preprocess(y)

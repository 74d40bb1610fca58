import numpy as np
import pytest
from scipy.ndimage import uniform_filter1d

from timbrel.errors import InputError
from timbrel.features.texture import band_channels, differences, line_channels, ridges, slopes

PICTURE = np.random.default_rng(0).standard_normal((30, 40))


@pytest.mark.parametrize("width", [3, 5, 9, 15, 21])
def test_ridges_are_what_a_moving_mean_leaves(width):
    X, reach = PICTURE[:, 3:], width // 2
    expected = (X - uniform_filter1d(X, width, axis=1))[:, reach:-reach]
    np.testing.assert_allclose(
        ridges(X, width=width), np.pad(expected, [(0, 0), (reach, reach)]), atol=1e-12
    )


@pytest.mark.parametrize("width", [1, 4, 41])
def test_ridges_need_an_odd_width_that_fits(width):
    with pytest.raises(InputError, match="width must be odd"):
        ridges(PICTURE, width=width)


def test_slopes_never_mix_frames():
    assert slopes(np.array([[1.0, 2, 4, 8], [9, 7, 7, 0]])).tolist() == [
        [0, 3, 6, 0],
        [0, -2, -7, 0],
    ]


def test_differences_of_a_parabola():
    X = np.arange(9.0)[:, None] ** 2
    channels = [(X, (0,)), (X, (-2, 0)), (X, (0, 1)), (X, (-1, 0, 1))]
    t = np.arange(2, 8)
    expected = np.array([t**2, 4 * t - 4, 2 * t + 1, -2 + 0 * t])[..., None]
    np.testing.assert_array_equal(differences(channels), expected)
    np.testing.assert_array_equal(differences(channels, step=4), expected[:, ::4])


def test_differences_need_enough_frames():
    with pytest.raises(InputError, match="more than 30 frames"):
        differences([(PICTURE, (-15, 15))])


def test_only_a_moving_line_excites_the_channels_of_change():
    def excited(drift):
        X = np.exp(-((np.arange(40) - 15 - drift * np.arange(30)[:, None]) ** 2) / 2)
        return differences(line_channels(ridges(X, width=9), slopes(X))).std(axis=(1, 2)) > 1e-9

    assert np.flatnonzero(excited(0)).tolist() == [0, 5]
    assert excited(0.3).all()


def test_a_change_of_level_is_no_detail():
    bands = np.repeat(PICTURE[:, :1], 40, axis=1).astype(np.float32)
    responses = differences(band_channels(bands, part=np.s_[::3]))
    assert responses.dtype == np.float32
    np.testing.assert_allclose(responses[:8], 0, atol=1e-6)
    np.testing.assert_allclose(responses[9], np.diff(bands[15:, ::3], axis=0), atol=1e-5)

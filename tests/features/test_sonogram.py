import numpy as np
import pytest
from numpy.testing import assert_allclose

from timbrel.errors import InputError
from timbrel.features.sonogram import masking_db, phon_from_db, sone_from_phon, sonogram


def test_masking_spreads_upwards_more_than_downwards():
    assert_allclose(masking_db(np.array([-1.0, 0, 1])), [-7.908, -0.001, -4.306], atol=6e-4)


@pytest.mark.parametrize(
    ("band", "decibels", "phon"),
    [(8, 60, 60), (8, 0, 3), (8, 130, 130), (0, 24, 3), (0, 44, 30), (23, 120, 110)],
)
def test_phon_follows_the_contours_and_goes_on_above_them(band, decibels, phon):
    assert phon_from_db(np.full((1, 24), float(decibels)))[0, band] == pytest.approx(phon)


def test_sone_doubles_every_ten_phon_above_forty():
    assert_allclose(sone_from_phon(np.array([3.0, 40, 60])), [0.00106638, 1, 4], rtol=5e-6)


def test_silence_is_the_floor_or_more_where_the_lowest_contour_is_below_zero():
    (sone,) = sonogram(np.zeros((1, 513)), sr=44100)
    assert np.flatnonzero(sone > 0.0010664).tolist() == [13, 14, 15, 16, 17]
    assert sone.min() == pytest.approx(0.00106638, rel=5e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_any_number_of_frames_gives_each_its_own_loudness(dtype):
    S = np.random.default_rng(0).exponential(size=(700, 257)).astype(dtype)
    sone = sonogram(S, sr=22050)
    assert (sone.shape, sone.dtype) == ((700, 20), dtype)
    assert_allclose(sonogram(S[5:8], sr=22050), sone[5:8], rtol=1e-5)


@pytest.mark.parametrize(
    ("S", "options", "cause"),
    [
        (np.ones(257), {"sr": 22050}, "shape"),
        (np.full((2, 257), np.nan), {"sr": 22050}, "NaN"),
        (np.ones((2, 1)), {"sr": 22050}, "frame length"),
        (np.ones((2, 257)), {"sr": 16000}, "16000 Hz"),
        (np.ones((2, 257)), {"sr": 22050, "n_bands": 25}, "at most 24"),
    ],
)
def test_bad_input_is_named(S, options, cause):
    with pytest.raises(InputError, match=cause):
        sonogram(S, **options)

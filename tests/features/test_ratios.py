import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from timbrel.errors import InputError
from timbrel.features import ratios

RANDOM = np.random.default_rng(0)
ENERGY, SSD, RP = (RANDOM.uniform(0.5, 2, n) for n in (14, 168, 1440))


def test_a_sine_on_a_bin_has_known_energy_in_its_band_alone():
    y = 0.3 * np.sin(2 * np.pi * 24 * np.arange(44100) / 1024)
    expected = np.zeros(14)
    expected[[3, 10]] = 2 * 0.3, 1.5 * 0.3**2
    assert_allclose(ratios.average_spectral_energy(y, sr=44100), expected, atol=1e-9)


@pytest.mark.parametrize(("sr", "n"), [(44100, 1024), (22050, 512)])
def test_energy_is_the_plain_mean_over_all_frames(sr, n):
    y = np.random.default_rng(1).standard_normal(300_001) * np.linspace(0, 1, 300_001) + 0.1
    window = np.hanning(n + 1)[:-1]
    frames = np.array([y[k : k + n] * window for k in range(0, len(y) - n + 1, n // 2)])
    amplitude, f = 2 * np.abs(np.fft.rfft(frames)) / window.sum(), np.arange(n // 2 + 1) * sr / n
    edges = [-1, 40, 120, 500, 2000, 6000, 11000, 22050]
    bands = [(edges[b] < f) & (f <= edges[b + 1]) for b in range(7)]
    expected = [(amplitude[:, band] ** k).sum(axis=1).mean() for k in (1, 2) for band in bands]
    assert_allclose(ratios.average_spectral_energy(y, sr=sr), expected)


def test_the_published_lengths():
    assert len(ratios.relative_spectral_energy(ENERGY)) == 98
    assert [len(ratios.small_rp_extension(RP[:n])) for n in (1440, 1200)] == [1200, 840]
    assert [len(ratios.large_rp_extension(RP[:n])) for n in (1440, 1200)] == [7320, 7320]
    assert [len(ratios.energy_weighted_ssd(ENERGY, SSD[:n])) for n in (168, 140)] == [4704, 3920]


def test_the_two_energy_matrices_are_reciprocal():
    first, second = ratios.relative_spectral_energy(ENERGY).reshape(2, 7, 7)
    assert_allclose(first * second.T, 1)
    assert first[2, 5] == ENERGY[2] / ENERGY[7 + 5]


@pytest.mark.parametrize(
    ("extension", "n", "u", "e"),
    [(ratios.small_rp_extension, 24, 120, 240), (ratios.large_rp_extension, 60, 48, 96)],
)
def test_the_extensions_of_a_constant_pattern(extension, n, u, e):
    expected = np.repeat([u, e, 0.5, 2], [n, n, n * n, n * n])
    assert_array_equal(extension(np.full(1440, 2)), expected)


def test_the_extensions_sum_by_band_and_by_modulation_frequency():
    small, large = ratios.small_rp_extension(RP), ratios.large_rp_extension(RP)
    assert_allclose(small[48 + 3 * 24 + 5], RP[3::24].sum() / np.sum(RP[5::24] ** 2))
    assert_allclose(large[120 + 3600 + 60 + 2], np.sum(RP[24:48] ** 2) / RP[48:72].sum())


def test_the_four_matrices_of_the_energy_weighted_ssd():
    constant = ratios.energy_weighted_ssd(np.repeat([2, 4], 7), np.ones(168))
    assert_array_equal(constant, np.tile(np.repeat([2, 4, 0.5, 0.25], 49), 24))
    a, p, s = ENERGY[2], ENERGY[7 + 2], SSD[5 * 24 + 11]
    found = ratios.energy_weighted_ssd(ENERGY, SSD).reshape(24, 4, 7, 7)[11, :, 2, 5]
    assert_allclose(found, [a / s, p / s, s / a, s / p])


def test_a_tiny_denominator_is_moved_out_and_keeps_its_sign():
    found = ratios.relative_spectral_energy([1] * 7 + [0, -0.0, 1e-12, -1e-12, -1e-9, 1, 1])
    assert_allclose(found[:5], [1e10, 1e10, 1e10, -1e10, -1e9])


def test_the_signed_logarithm_is_odd():
    assert_allclose(ratios.signed_log(np.array([1 - np.e, 0, np.e**2 - 1])), [-1, 0, 2])


def test_vectors_of_the_wrong_length_are_named():
    with pytest.raises(InputError, match="energy must hold 14"):
        ratios.energy_weighted_ssd(SSD, ENERGY)
    with pytest.raises(InputError, match="rp must hold a multiple of 60"):
        ratios.small_rp_extension(SSD)

import numpy as np
import pytest
import rhythm_oracle as oracle
from numpy.testing import assert_allclose

from timbrel.errors import AudioError, InputError
from timbrel.features.rhythm_analysis import RhythmAnalysis, segment_numbers

NAMES = ("rp", "ssd", "mvd", "rh", "tssd", "trh")
N = np.arange(2**18)
TONE = np.sin(2 * np.pi * 1000 * N / 44100)


@pytest.mark.parametrize(
    ("sr", "seconds", "level", "options"),
    [
        (44100, 19, 0.1, {}),
        (22050, 24, 0.001, {}),
        (22050, 19, 30, {}),  # above the highest contour
        (22050, 19, 0.1, {"n_bands": 24}),
        (11025, 60, 0.1, {"skip": 2, "step": 2}),
    ],
)
def test_every_descriptor_equals_the_step_by_step_oracle(sr, seconds, level, options):
    y = oracle.pulsing_noise(seconds, sr, seed=seconds, level=level)
    expected = oracle.descriptors(y, sr, **options)
    for dtype, tolerance in (np.float64, 1e-10), (np.float32, 1e-4):
        analysis = RhythmAnalysis(y.astype(dtype), sr=sr, **options)
        for name in NAMES:
            found = analysis.per_clip(name)
            assert found.dtype == dtype
            assert oracle.relative_error(found, expected[name]) < tolerance, name


@pytest.mark.parametrize(
    ("sr", "lengths"),
    [(44100, [1440, 168, 420, 60, 1176, 420]), (22050, [1200, 140, 420, 60, 980, 420])],
)
def test_the_published_lengths(sr, lengths):
    analysis = RhythmAnalysis(np.zeros(12 * sr), sr=sr)
    assert [len(analysis.per_clip(name)) for name in NAMES] == lengths
    assert [analysis.per_segment(name).shape for name in NAMES[:4]] == [(2, n) for n in lengths[:4]]


def test_the_loudness_of_a_full_scale_tone_is_that_of_rp_extract():
    (sone,) = RhythmAnalysis(TONE, sr=44100).sonograms
    assert sone.shape == (511, 24)
    assert_allclose(sone.mean(axis=0)[7:10], [16.4045, 28.3588, 21.0439], atol=6e-5)


def test_a_tremolo_peaks_where_and_as_high_as_in_rp_extract():
    analysis = RhythmAnalysis(0.25 * (1 + np.cos(2 * np.pi * 24 * N / 2**18)) * TONE, sr=44100)
    rp, rh = analysis.per_clip("rp"), analysis.per_clip("rh")
    assert (rp.argmax(), rh.argmax()) == (560, 23)
    assert_allclose([rp.max(), rh.max()], [4.114482, 29.012537], atol=1e-6)


def test_silence_is_finite_and_not_zero():
    analysis = RhythmAnalysis(np.zeros(2**18, np.float32), sr=44100)
    assert_allclose(analysis.per_clip("rh"), 0.000223, atol=5e-7)
    assert all(np.isfinite(analysis.per_clip(name)).all() for name in NAMES)
    assert not analysis.per_clip("ssd")[24:96].any()


@pytest.mark.parametrize(
    ("seconds", "skip", "step", "numbers"),
    [
        (5.95, 1, 1, [0]),
        (30, 1, 1, [0, 1, 2, 3, 4]),
        (44.9, 3, 2, [0, 1, 2, 3, 4, 5, 6]),
        (45, 1, 1, [1, 2, 3, 4, 5]),
        (60, 0, 3, [0, 3, 6, 9]),
        (60, 2, 5, [2, 7]),
    ],
)
def test_which_segments_are_used(seconds, skip, step, numbers):
    found = segment_numbers(round(seconds * 22050), sr=22050, skip=skip, step=step)
    assert found.tolist() == numbers


@pytest.mark.parametrize(("given", "used"), [(8000, 11025), (16000, 22050), (48000, 44100)])
def test_other_rates_are_resampled_to_a_published_one(given, used):
    def analysed(sr):
        t = np.arange(6 * sr) / sr
        return RhythmAnalysis((0.3 + 0.2 * np.sin(25 * t)) * np.sin(4000 * t), sr=sr)

    assert analysed(given).sr == used
    assert (
        oracle.relative_error(analysed(given).per_clip("rp"), analysed(used).per_clip("rp")) < 1e-2
    )


def test_too_little_audio_says_how_much_is_needed():
    with pytest.raises(AudioError, match=r"5\.94 s, and rhythm features need 5\.95 s$"):
        RhythmAnalysis(np.zeros(2**18 - 1), sr=44100)
    with pytest.raises(AudioError, match=r"need 53\.50 s with skip=4"):
        RhythmAnalysis(np.zeros(50 * 11025), sr=11025, skip=4)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: RhythmAnalysis(np.zeros((2**18, 2)), sr=44100), "shape"),
        (lambda: RhythmAnalysis(np.float32(TONE * np.nan), sr=44100), "NaN"),
        (lambda: RhythmAnalysis(TONE, sr=0), "sr"),
        (lambda: RhythmAnalysis(TONE, sr=44100, skip=-1), "skip"),
        (lambda: RhythmAnalysis(TONE, sr=44100, step=0), "step"),
        (lambda: RhythmAnalysis(TONE, sr=44100).per_segment("tssd"), "not 'tssd'"),
        (lambda: RhythmAnalysis(TONE, sr=44100).per_clip("rh", smooth=True), "only rp"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call()

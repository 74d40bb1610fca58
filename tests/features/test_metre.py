import numpy as np
import pytest

from timbrel.features.metre import BEATS, LAG_SECONDS, metrical_profile, pulse_clarity, repetition

RATE = 86.0


def strokes(bpm, within_beat=(0,)):
    """One band of onsets for 10 s."""
    beats = np.arange(10 * RATE)[:, None] / RATE * bpm / 60
    seconds_off = ((beats - within_beat + 0.5) % 1 - 0.5) * 60 / bpm
    return np.exp(-((seconds_off / 0.02) ** 2)).sum(axis=1, keepdims=True)


def profile(onsets):
    return metrical_profile(repetition(onsets, rate=RATE))[:, 0]


def test_each_band_repeats_at_its_own_period():
    repeats = repetition(np.hstack([strokes(100), strokes(80)]), rate=RATE)
    near = (LAG_SECONDS > 0.2) & (LAG_SECONDS < 1)
    periods = LAG_SECONDS[near][repeats[near, :2].argmax(axis=0)]
    assert periods == pytest.approx([0.6, 0.75], abs=0.006)
    assert repeats[0] == pytest.approx(1, abs=0.15)  # a little under: the floor on the deviation


@pytest.mark.parametrize("bpm", [95, 110, 128])
def test_the_profile_tells_swing_from_straight_at_any_tempo(bpm):
    swung, straight = profile(strokes(bpm, (0, 2 / 3))), profile(strokes(bpm, (0, 1 / 2)))
    third, half, beat = (np.isclose(BEATS, at) for at in (1 / 3, 1 / 2, 1))
    assert min(swung[beat], straight[beat], straight[half]) > 0.7
    assert swung[third] > 0.25
    assert max(swung[half], straight[third]) < 0


def test_clarity_summarises_each_octave_of_lag():
    repeats = repetition(strokes(100), rate=RATE)
    octave = repeats[(LAG_SECONDS > 0.4639) & (LAG_SECONDS < 0.9279)]
    expected = [octave.max(axis=0), octave.std(axis=0), octave.min(axis=0)]
    np.testing.assert_allclose(pulse_clarity(repeats)[2], expected)


def test_a_ripple_is_no_rhythm():
    assert np.abs(repetition(1 + 1e-3 * strokes(100), rate=RATE)[:, 0]).max() < 0.01

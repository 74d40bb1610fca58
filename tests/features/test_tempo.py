import numpy as np
import pytest

from timbrel.errors import InputError
from timbrel.features.spectrum import spectrogram
from timbrel.features.tempo import autocorrelation_tempo, estimate_tempo, tempo_evidence
from timbrel.notation import fold_bpm

SR = 22050
T = np.arange(4000) / SR
KICK = np.sin(2 * np.pi * (50 * T + 3 * (1 - np.exp(-40 * T)))) * np.exp(-25 * T)
SNARE = 0.3 * np.random.default_rng(0).normal(size=len(T)) * np.exp(-30 * T)
HAT = 0.2 * np.diff(SNARE, 2)


def strokes(sound, bpm, beats, seconds=12):
    """`sound` on the given beats of every bar of four."""
    y = np.zeros((seconds + 1) * SR, np.float32)
    times = np.add.outer(4 * np.arange(20), beats).ravel() * 60 / bpm
    for start in np.rint(times[times < seconds] * SR).astype(int):
        y[start : start + len(sound)] += sound
    return y[: seconds * SR]


def house(bpm):
    beats = np.arange(4)
    return strokes(KICK, bpm, beats) + strokes(SNARE, bpm, [1, 3]) + strokes(HAT, bpm, beats + 0.5)


def tempo_of(*windows, hop_length=512):
    options = {"n_fft": 2048, "hop_length": hop_length}
    spectrograms = (spectrogram(y, window="hann", **options) for y in windows)
    return estimate_tempo(sum(tempo_evidence(S, sr=SR, **options) for S in spectrograms))


@pytest.mark.parametrize("bpm", [100, 120, 140])
def test_the_plain_method_recovers_clicks(bpm):
    assert autocorrelation_tempo(strokes([1], bpm, range(4))) == pytest.approx(bpm, abs=2)


@pytest.mark.parametrize("y", [np.zeros(5 * SR), np.ones(400), SNARE])
def test_the_plain_method_finds_no_tempo_where_nothing_repeats(y):
    assert autocorrelation_tempo(y) is None


@pytest.mark.parametrize("bpm", [104.3, 118, 123.05, 128, 133.33, 140, 150, 160.7])
def test_a_steady_beat_is_found_to_a_tenth(bpm):
    found, confidence = tempo_of(house(bpm))
    assert found == pytest.approx(bpm, abs=0.1)
    assert confidence > 0.4


@pytest.mark.parametrize("bpm", [90, 172, 174])
def test_a_broken_beat_is_right_once_folded(bpm):
    y = strokes(KICK, bpm, [0, 2.5]) + strokes(SNARE, bpm, [1, 3])
    y += strokes(HAT, bpm, np.arange(8) / 2)
    assert fold_bpm(tempo_of(y)[0], 88, 175) == pytest.approx(bpm, abs=0.1)


def test_windows_need_share_neither_phase_nor_length_nor_level():
    y = house(126)
    windows = [y[:SR], 1e-4 * y[5000 : 9 * SR], np.zeros(SR), y[12345:]]
    assert tempo_of(*windows)[0] == pytest.approx(126, abs=0.1)


@pytest.mark.parametrize("hop_length", [256, 1024])
def test_other_hops(hop_length):
    assert tempo_of(house(126), hop_length=hop_length)[0] == pytest.approx(126, abs=0.2)


@pytest.mark.parametrize("seconds", [1, 3, 12])
@pytest.mark.parametrize("sound", ["silence", "noise", "chord"])
def test_sound_without_a_beat_gets_a_tempo_but_little_confidence(sound, seconds):
    t = np.arange(seconds * SR) / SR
    y = {
        "silence": 0 * t,
        "noise": np.random.default_rng(1).normal(size=len(t)),
        "chord": sum(np.sin(2 * np.pi * hertz * t) for hertz in (261.6, 329.6, 392)),
    }[sound]
    bpm, confidence = tempo_of(y)
    assert 39 < bpm < 255
    assert 0 <= confidence < 0.35


def test_one_frame_is_no_evidence():
    assert tempo_of(KICK[:2048]) == (120, 0)


@pytest.mark.parametrize(
    ("S", "cause"), [(np.ones((40, 257)), "n_fft"), (np.full((40, 1025), np.nan), "NaN")]
)
def test_a_wrong_spectrogram_is_refused(S, cause):
    with pytest.raises(InputError, match=cause):
        tempo_evidence(S, sr=SR, n_fft=2048, hop_length=512)

import numpy as np
import pytest

from timbrel.errors import InputError
from timbrel.features.key import estimate_key, key_evidence
from timbrel.features.spectrum import spectrogram
from timbrel.notation import key_name

SR = 22050
MAJOR = [(0, 4, 7), (5, 9, 12), (7, 11, 14), (0, 4, 7)]
MINOR = [(0, 3, 7), (5, 8, 12), (7, 11, 14), (0, 3, 7)]
AEOLIAN = [(0, 3, 7), (8, 12, 15), (10, 14, 17), (0, 3, 7)]


def play(chords, tonic):
    """A second of each chord over its root, in tones with four harmonics."""
    t = np.arange(SR, dtype=np.float32) / SR

    def tone(note):
        hertz = 440 * 2 ** ((tonic + note - 21) / 12)
        return sum(np.sin(2 * np.pi * h * hertz * t) / h for h in range(1, 5))

    return np.concatenate([sum(map(tone, (chord[0] - 12, *chord))) for chord in chords])


def key_of(*windows, hop_length=512):
    options = {"n_fft": 2048, "hop_length": hop_length}
    spectrograms = (spectrogram(y, window="hann", **options) for y in windows)
    return estimate_key(sum(key_evidence(S, sr=SR, **options) for S in spectrograms))


@pytest.mark.parametrize(("chords", "first"), [(MAJOR, 0), (MINOR, 12), (AEOLIAN, 12)])
def test_cadences_in_every_key(chords, first):
    assert [key_of(play(chords, tonic))[0] - first for tonic in range(12)] == list(range(12))


@pytest.mark.parametrize("cents", [-45, -30, 20, 45])
def test_detuning_costs_neither_the_key_nor_confidence(cents):
    key, confidence = key_of(play(MINOR, 9 + cents / 100))
    assert key_name(key) == "Am"
    assert confidence == pytest.approx(key_of(play(MINOR, 9))[1], abs=0.1)


def test_windows_on_either_side_of_a_quarter_tone_agree():
    key, confidence = key_of(play(MAJOR, 7.44), play(MAJOR, 7.56))
    assert key_name(key) in ("G", "G#")
    assert confidence == pytest.approx(key_of(play(MAJOR, 7))[1], abs=0.1)


def test_level_and_hop_do_not_matter():
    y = play(MAJOR, 2)
    assert key_of(y * 1e-4, hop_length=1024) == pytest.approx(key_of(y), abs=1e-3)


def test_confidence_falls_with_the_evidence():
    noise = np.random.default_rng(0).normal(size=10 * SR)
    assert key_of(play(MAJOR, 0))[1] > 0.7
    assert key_of(play(MAJOR, 0), play(MAJOR, 6))[1] < 0.5
    assert key_of(noise)[1] < 0.1
    assert key_of(noise[:SR])[1] < 0.1
    assert key_of(np.zeros(SR)) == (0, 0)


def test_a_spectrogram_of_another_size_is_refused():
    with pytest.raises(InputError, match="n_fft"):
        key_evidence(np.ones((40, 257)), sr=SR, n_fft=2048, hop_length=512)

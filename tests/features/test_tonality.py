import numpy as np
import pytest

from timbrel.features.salience import LOWEST_HERTZ, STEPS_AN_OCTAVE, pitch_salience
from timbrel.features.spectrum import spectrogram
from timbrel.features.tonality import band_means, prominence, tonality

SR = 11025
TIME = np.arange(4 * SR) / SR
NOISE = np.random.default_rng(0).standard_normal(len(TIME))


def peaks(y):
    return prominence(spectrogram(y, n_fft=1024, hop_length=512, window="hann"), floor=0.01)


def note(hertz, harmonics=range(1, 9)):
    phase = 2 * np.pi * np.cumsum(np.broadcast_to(hertz, TIME.shape)) / SR
    return sum(np.sin(h * phase) / h for h in harmonics) + 0.01 * NOISE


def measures(y):
    return tonality(peaks(y), edges=(10, 150)).mean(axis=0)[:, 0]


def test_band_means():
    assert (np.arange(6.0) @ band_means((1, 3, 6), 6)).round(5).tolist() == [1.5, 4]


def test_prominence_ignores_the_outline():
    S = np.exp(-0.05 * np.arange(60))[None]
    S[0, 30] *= np.exp(3)
    np.testing.assert_allclose(prominence(S, floor=0)[0], 2.8 * (np.arange(60) == 30), atol=1e-9)


def test_a_note_is_peaky_and_holds_and_noise_does_neither():
    peakiness, *holds, _ = measures(note(220))
    noise_peakiness, _, noise_hold, _ = measures(NOISE)
    assert peakiness > noise_peakiness + 2
    assert min(holds) > 0.9
    assert abs(noise_hold) < 0.03


def test_vibrato_glides():
    wavering = note(220 * (1 + 0.01 * np.sin(2 * np.pi * 5 * TIME)))
    assert measures(wavering)[3] > 5 * measures(note(220))[3]


@pytest.mark.parametrize("step", [15, 40, 63, 90, 108])
@pytest.mark.parametrize("first_harmonic", [1, 2])
def test_salience_finds_the_fundamental_even_when_it_is_missing(step, first_harmonic):
    y = note(LOWEST_HERTZ * 2 ** (step / STEPS_AN_OCTAVE), range(first_harmonic, 9))
    assert pitch_salience(peaks(y)[:, :300], bin_hertz=SR / 1024).mean(axis=0).argmax() == step

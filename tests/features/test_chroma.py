import numpy as np
import pytest

from timbrel.features.chroma import fine_chroma, semitone_chroma, tuning
from timbrel.features.spectrum import spectrogram


def chroma_of(y, sr=22050):
    S = spectrogram(y.astype(np.float32), n_fft=2048, hop_length=2048, window="hann")
    return fine_chroma(S, sr=sr, n_fft=2048)


@pytest.mark.parametrize("sr", [2000, 22050, 44100])
@pytest.mark.parametrize(("note", "offset"), [(69, 0), (60, -0.3), (59, 0.4), (76, 0.2)])
def test_a_tone_gives_its_class_and_tuning(sr, note, offset):
    hertz = 440 * 2 ** ((note + offset - 69) / 12)
    fine = chroma_of(np.sin(2 * np.pi * hertz * np.arange(8192) / sr), sr)
    assert (fine.shape, fine.dtype) == ((4, 120), np.float32)
    assert tuning(fine.sum(axis=0)) == pytest.approx(offset, abs=0.06)
    classes = semitone_chroma(fine, offset=offset)
    assert (classes[:, note % 12] > 0.9 * fine.sum(axis=1)).all()


def test_silence_has_no_pitch():
    assert not chroma_of(np.zeros(4096)).any()


def test_a_flat_topped_peak_lies_between_its_bins():
    S = np.zeros((1, 1025), np.float32)
    S[0, 40:42] = 1
    note = 69 + 12 * np.log2(40.5 * 22050 / 2048 / 440)
    assert np.flatnonzero(fine_chroma(S, sr=22050, n_fft=2048)) == [round(10 * note) % 120]

"""The pictures of one window that the default description is made from, each computed once."""

from functools import cached_property

import numpy as np

from timbrel.arrays import Floats
from timbrel.features.chroma import fine_chroma, semitone_chroma, tuning
from timbrel.features.decimation import halve_rate
from timbrel.features.metre import repetition
from timbrel.features.mfcc import mel_filters
from timbrel.features.onsets import rises
from timbrel.features.spectrum import spectrogram
from timbrel.features.tonality import band_means, prominence, tonality
from timbrel.systems.families import SAMPLE_RATE

# Both spectrograms have Hann windows. The long one has frames of 93 ms and bins of 10.8 Hz.
LONG_RATE, LONG_FFT, SHORT_FFT, HOP = SAMPLE_RATE // 2, 1024, 512, 256
BIN_HERTZ = LONG_RATE / LONG_FFT
_LONG_BINS = 404  # up to 4.3 kHz, below where halving the rate leaves its mark
_TONAL_EDGES = (8, 16, 32, 58, 100, 170, 270, 396)
_ONSET_EDGES = (0, 2, 10, 28, 40)
_PEAK_FLOOR = 0.003  # 50 dB under white noise of the window's level
_FRAMES_A_CHROMA = 4
# The top two of 42 bands are left out: above 9.6 kHz, resamplers and encoders differ.
_MEL = (mel_filters(sr=SAMPLE_RATE, n_fft=SHORT_FFT, n_mels=42)[:, :40] / 12).astype(np.float32)


class Views:
    """Everything is relative to the window's own level."""

    def __init__(self, y: Floats) -> None:
        self.y = np.subtract(y, y.mean(), dtype=np.float32)
        self.y *= 1 / (np.sqrt(self.y @ self.y / len(y)) + 1e-9)

    @cached_property
    def magnitudes(self) -> Floats:
        """The long spectrogram, scaled so that white noise has a mean square of 1."""
        low = halve_rate(self.y)
        low *= (2 / (0.375 * LONG_FFT)) ** 0.5
        return spectrogram(low, n_fft=LONG_FFT, hop_length=HOP, window="hann")

    @cached_property
    def roots(self) -> Floats:
        """Only the tempo gains from all the long frames; this and `peaks` take every second one."""
        return np.sqrt(self.magnitudes[::2, :_LONG_BINS])

    @cached_property
    def peaks(self) -> Floats:
        return prominence(self.magnitudes[::2, :_LONG_BINS], floor=_PEAK_FLOOR)

    @cached_property
    def tonal_measures(self) -> Floats:
        """(frames, 5, 7): `tonality` and then the level, scaled to vary about equally."""
        measures = tonality(self.peaks, edges=_TONAL_EDGES)
        level = np.log(self.roots[-len(measures) :] @ band_means(_TONAL_EDGES, _LONG_BINS) + 0.02)
        scales = np.array([1, 2, 2, 6, 2], np.float32)[:, None]
        return np.asarray(np.concatenate([measures, level[:, None]], axis=1) * scales)

    @cached_property
    def fine_chroma(self) -> Floats:
        return fine_chroma(self.magnitudes[::_FRAMES_A_CHROMA], sr=LONG_RATE, n_fft=LONG_FFT)

    @cached_property
    def chroma(self) -> Floats:
        return semitone_chroma(self.fine_chroma, offset=tuning(self.fine_chroma.sum(axis=0)))

    @cached_property
    def bands(self) -> Floats:
        """The fourth root of the short spectrogram's power in 40 mel bands, close to loudness."""
        S = spectrogram(self.y, n_fft=SHORT_FFT, hop_length=HOP, window="hann", power=2)
        return np.sqrt(np.sqrt(S @ _MEL))

    @cached_property
    def repeats(self) -> Floats:
        onsets = rises(self.bands, lag=2) @ band_means(_ONSET_EDGES, _MEL.shape[1])
        return repetition(onsets, rate=SAMPLE_RATE / HOP)

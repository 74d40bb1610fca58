"""The Rhythm Patterns family beside the transform that it cannot do without, on one core."""

from collections.abc import Iterator

import numpy as np
from measure import Options, Row, best_seconds
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from threadpoolctl import threadpool_limits

from timbrel.features.rhythm_analysis import SAMPLE_RATE, SEGMENT_DESCRIPTORS, RhythmAnalysis

SEGMENT, N_FFT = 2**18, 1024
REPEATS = 9


def rows(options: Options) -> Iterator[Row]:
    noise = np.random.default_rng(0).standard_normal(240 * SAMPLE_RATE, dtype=np.float32)
    y = noise * np.resize(np.geomspace(0.3, 0.003, 20000, dtype=np.float32), len(noise))
    window = np.hanning(N_FFT).astype(np.float32)
    windowed = np.empty((2 * SEGMENT // N_FFT - 1, N_FFT), np.float32)

    def descriptors() -> None:
        analysis = RhythmAnalysis(y, sr=SAMPLE_RATE, skip=0)
        for name in SEGMENT_DESCRIPTORS:
            analysis.per_clip(name)

    def transform() -> None:
        """A segment at a time into one buffer: page faults would slow the floor severalfold."""
        for segment in sliding_window_view(y, SEGMENT)[::SEGMENT]:
            frames = sliding_window_view(segment, N_FFT)[:: N_FFT // 2]
            fft.rfft(np.multiply(frames, window, out=windowed))

    with threadpool_limits(1):
        yield Row(
            "RP, SSD, MVD and RH of four minutes at 44.1 kHz",
            best_seconds(descriptors, repeats=REPEATS),
            "windowed `scipy.fft.rfft` of the same frames",
            best_seconds(transform, repeats=REPEATS),
            target=0.5,
        )

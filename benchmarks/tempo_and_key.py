"""What tempo and key add to a scan, beside the spectrogram that they read."""

from collections.abc import Iterator

import numpy as np
from measure import Options, Row, best_seconds
from threadpoolctl import threadpool_limits

from timbrel.features.key import estimate_key, key_evidence
from timbrel.features.spectrum import SAMPLE_RATE, spectrogram
from timbrel.features.tempo import estimate_tempo, tempo_evidence

FRAMING = {"n_fft": 2048, "hop_length": 512}


def rows(options: Options) -> Iterator[Row]:
    # Noise has the most spectral peaks, which makes it the dearest input.
    windows = np.random.default_rng(0).standard_normal((4, 12 * SAMPLE_RATE), np.float32)

    def transform() -> list[np.ndarray]:
        return [spectrogram(y, window="hann", **FRAMING) for y in windows]

    spectrograms = transform()

    def estimate() -> None:
        estimate_tempo(sum(tempo_evidence(S, sr=SAMPLE_RATE, **FRAMING) for S in spectrograms))
        estimate_key(sum(key_evidence(S, sr=SAMPLE_RATE, **FRAMING) for S in spectrograms))

    with threadpool_limits(1):
        ours, floor = (best_seconds(work, repeats=20) for work in (estimate, transform))
    yield Row("Tempo and key of 48 s", ours, "the spectrogram they read", floor, target=2)

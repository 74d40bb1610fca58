"""The default description of a track: its windows in, one short vector for each family out."""

from collections.abc import Collection, Iterable

import numpy as np

from timbrel.arrays import Floats
from timbrel.features.fingerprint import fingerprint
from timbrel.features.mfcc import cepstrum, log_mel
from timbrel.features.spectrum import spectrogram
from timbrel.systems.families import (
    ESTIMATES,
    FAMILIES,
    SAMPLE_RATE,
    WINDOW_SECONDS,
    WINDOWS,
    Family,
)

__all__ = [
    "ESTIMATES",
    "FAMILIES",
    "SAMPLE_RATE",
    "WINDOWS",
    "WINDOW_SECONDS",
    "Family",
    "describe",
]


def describe(windows: Iterable[Floats], names: Collection[str]) -> dict[str, Floats]:
    """A finite float16 vector for each family named, from mono windows at `SAMPLE_RATE`."""
    sums = dict.fromkeys(names, 0.0)
    samples = 0
    for y in windows:
        values = _describe_window(y)
        for name in names:
            sums[name] += len(y) * values[name]
        samples += len(y)
    return {
        name: fingerprint(total) if name == "fingerprint" else (total / samples).astype(np.float16)
        for name, total in sums.items()
    }


def _describe_window(y: Floats) -> dict[str, Floats]:
    y = (y - y.mean()) / (y.std() + 1e-9)
    S = spectrogram(y, n_fft=512, hop_length=256, window="hann")
    bands = log_mel(S + 0.03, sr=SAMPLE_RATE, n_fft=512, n_mels=42)[:, :40]
    cepstra = cepstrum(bands, n_mfcc=20)
    variances, axes = np.linalg.eigh(np.cov(cepstra.T))
    levels = np.percentile(bands[:, ::2], [2, 10, 30, 50, 70, 90, 98], axis=0)
    return {
        "fingerprint": spectrogram(y, n_fft=2048, hop_length=512, window="hann").sum(axis=0),
        "envelope": cepstra.mean(axis=0),
        "timbre": ((axes * np.log(variances + 1e-3)) @ axes.T)[np.triu_indices(20)],
        "loudness": levels.ravel(),
    }

"""The tempo of a track: sum `tempo_evidence` over its windows, then call `estimate_tempo`."""

import numpy as np

from timbrel.arrays import Floats
from timbrel.features.onsets import autocorrelation, rises

_LAGS = np.arange(0, 8, 0.005)  # seconds
_CANDIDATES = 40 * 2 ** np.arange(0, 2.65, 1 / 200)  # BPM
_PRIOR = np.exp(-0.5 * (np.log2(_CANDIDATES / 120) / 1.2) ** 2)


def tempo_evidence(S: Floats, *, sr: float, n_fft: int, hop_length: int) -> Floats:
    """What one window's magnitudes (frames, bins) say about the tempo, as an array to be summed."""
    rate = sr / hop_length
    hertz = np.arange(0, min(2750, sr / 2), sr / n_fft)
    onsets = rises(np.sqrt(S[:, : len(hertz)])) @ (1 / (1 + hertz / 700)).astype(S.dtype)
    t = np.arange(len(onsets))
    reach = round(0.75 * rate)
    start, stop = np.maximum(t - reach, 0), np.minimum(t + reach + 1, len(t))
    total = np.concatenate([[0], np.cumsum(onsets, dtype=np.float64)])
    pulse = onsets - (total[stop] - total[start]) / (stop - start)
    if not pulse.any():
        return np.zeros((2, len(_LAGS)))
    found = autocorrelation(pulse, exponent=1.5, oversample=8)
    found = np.interp(_LAGS, np.arange(len(found)) / (8 * rate), found / found[0], right=0)
    seconds = len(t) / rate
    return np.stack([seconds * found, np.maximum(seconds - _LAGS, 0)])


def estimate_tempo(evidence: Floats) -> tuple[float, float]:
    """The tempo in beats a minute and a confidence from 0 to 1."""
    products, overlap = evidence
    if overlap[0] <= 0:
        return 120.0, 0.0
    correlation = products / np.maximum(overlap, overlap[0] / 3)
    salience = np.interp(np.outer(60 / _CANDIDATES, [1, 2, 3, 4]), _LAGS, correlation).mean(axis=1)
    best = (salience * _PRIOR).argmax()
    near = _CANDIDATES[best] * np.linspace(0.99, 1.01, 201)
    beats = np.arange(1, int(_LAGS[-1] * near[0] / 60) + 1)
    bpm = near[np.interp(np.outer(60 / near, beats), _LAGS, products).sum(axis=1).argmax()]
    return float(bpm), float(np.clip(2 * salience[best], 0, 1))

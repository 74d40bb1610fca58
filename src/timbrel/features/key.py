"""The key of a track: sum `key_evidence` over its windows, then call `estimate_key`."""

import numpy as np

from timbrel.arrays import Floats
from timbrel.features.chroma import fine_chroma, semitone_chroma, tuning

_FRAME_SECONDS = 0.093  # notes last longer than this, so closer frames add only cost

# A note scores 1 for each level it belongs to: tonic, chord, core of the scale, scale.
_MAJOR = ((0,), (0, 4, 7), (0, 2, 4, 5, 7, 9, 11), (0, 2, 4, 5, 7, 9, 11))
_MINOR = ((0,), (0, 3, 7), (0, 2, 3, 5, 7, 8, 10), (0, 2, 3, 5, 7, 8, 10))
_BLUES = ((0,), (0, 7), (0, 3, 4, 5, 7, 10), (0, 2, 3, 4, 5, 7, 9, 10))


def _unit(x: Floats) -> Floats:
    centred = x - x.mean()
    return np.asarray(centred / (np.linalg.norm(centred) or 1))


_TEMPLATES = np.array(
    [
        [np.roll(_unit(np.bincount(sum(levels, ()), minlength=12) * 1.0), t) for t in range(12)]
        for levels in (_MAJOR, _MINOR, _BLUES)
    ]
)


def key_evidence(S: Floats, *, sr: float, n_fft: int, hop_length: int) -> Floats:
    """What one window's magnitudes (frames, bins) say about the key, as a vector to be summed."""
    step = max(1, round(_FRAME_SECONDS * sr / hop_length))
    fine = fine_chroma(S[::step], sr=sr, n_fft=n_fft)
    weights = 1 / np.sqrt(fine.sum(axis=1) + 1e-12)
    return np.asarray(weights @ fine, np.float64)


def estimate_key(evidence: Floats) -> tuple[int, float]:
    """The key (an index of `timbrel.notation`) and a confidence from 0 to 1."""
    major, minor, blues = _TEMPLATES @ _unit(semitone_chroma(evidence, offset=tuning(evidence)))
    scores = np.concatenate([major, np.maximum(minor, blues)])
    odds = np.exp(15 * (scores - scores.max()))
    return int(scores.argmax()), float(1 / odds.sum())

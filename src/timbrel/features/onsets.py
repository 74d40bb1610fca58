"""Onset strength: how much new sound each frame brings, and how that repeats."""

import numpy as np
from numpy.typing import ArrayLike

from timbrel.arrays import Floats
from timbrel.features.checks import finite_array


def rises(levels: Floats) -> Floats:
    """`max(0, x[t + 1] - x[t])` for compressed levels (frames, bands); one frame fewer."""
    change = levels[1:] - levels[:-1]
    np.maximum(change, 0, out=change)
    return change


def onset_strength(levels: ArrayLike) -> Floats:
    """The rises of `levels` (frames, bands), such as log mel outputs, summed over the bands."""
    return np.asarray(rises(finite_array(levels, "levels", "frames", "bands")).sum(axis=1))


def autocorrelation(x: Floats, *, exponent: float = 2, oversample: int = 1) -> Floats:
    """`sum_t x[t] x[t + lag]` along the first axis, at `oversample` lags to a frame.

    It is the inverse transform of `|X| ** exponent`; an exponent under 2 sharpens the peaks.
    """
    n_fft = 1 << (2 * len(x) - 1).bit_length()
    spectrum = np.abs(np.fft.rfft(x, n_fft, axis=0)) ** exponent
    if oversample > 1:
        spectrum[-1] /= 2  # the longer transform counts this bin twice
    return np.fft.irfft(spectrum, n_fft * oversample, axis=0)[: len(x) * oversample] * oversample

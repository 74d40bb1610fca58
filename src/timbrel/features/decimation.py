"""Halving the sample rate, so that a long spectrogram of the low frequencies costs half."""

import numpy as np

from timbrel.arrays import Floats
from timbrel.features.spectrum import frame

_REACH = 16  # taps on each side of the filter's centre
_BLOCK = 32  # samples in, for each row of the product


def _filter_bank() -> Floats:
    """A Kaiser-windowed half-band filter, one column for each sample out of a block."""
    taps = np.sinc(np.arange(-_REACH, _REACH + 1) / 2) * np.kaiser(2 * _REACH + 1, 5.5)
    columns = [np.pad(taps, (at, _BLOCK - 1 - at)) for at in range(0, _BLOCK, 2)]
    return np.stack(columns, axis=1) / taps.sum()


_BANK = _filter_bank()


def halve_rate(y: Floats) -> Floats:
    """Every second sample of `y` after a low-pass filter that delays nothing.

    Frequencies up to 0.39 of the new rate keep their level, and what folds onto them is 55 dB
    down. That suffices for analysis, at a tenth of the cost of a general resampler.
    """
    padded = np.zeros(len(y) + 2 * _REACH + _BLOCK, y.dtype)
    padded[_REACH:][: len(y)] = y
    blocks = np.ascontiguousarray(frame(padded, frame_length=len(_BANK), hop_length=_BLOCK))
    return (blocks @ _BANK.astype(y.dtype)).ravel()[: (len(y) + 1) // 2]

"""How onsets repeat: in beats, whatever the tempo, and in seconds."""

import numpy as np

from timbrel.arrays import Floats
from timbrel.features.onsets import autocorrelation
from timbrel.features.tempo import _without_trend

LAG_SECONDS = np.arange(1000) * 0.0058
BEATS = np.array([3, 4, 6, 8, 9, 12, 16, 18, 24, 30, 32, 36, 42, 48, 60, 72, 96, 144]) / 24
_OVERSAMPLE = 2
_TREND_SECONDS = 0.75
_STEADY = 0.01  # onsets that vary less are not magnified into a rhythm
_PERIODS = 60 / np.geomspace(170, 70, 128)
_AT = np.rint(np.outer(_PERIODS, BEATS) / LAG_SECONDS[1]).astype(np.intp)
_DUPLE = np.isin(BEATS, (0.5, 1, 2, 4))
_PERIOD_SHARPNESS = 30
_OCTAVES = np.searchsorted(LAG_SECONDS, 0.116 * 2 ** np.arange(6))


def repetition(onsets: Floats, *, rate: float) -> Floats:
    """Autocorrelation at `LAG_SECONDS` of each band of onsets (frames, bands), then of their mean.

    `rate` is in frames a second. The shape is (1000, bands + 1).
    """
    reach = round(_TREND_SECONDS / 2 * rate)
    pulses = np.array([_without_trend(x, reach=reach) for x in onsets.T], onsets.dtype).T
    pulses /= pulses.std(axis=0) + _STEADY
    together = pulses.mean(axis=1)
    pulses = np.column_stack([pulses, together / (together.std() + _STEADY)])
    products = autocorrelation(pulses, oversample=_OVERSAMPLE)
    lags = np.arange(len(products)) / _OVERSAMPLE
    # Dividing by the whole overlap would magnify lags that rest on little audio.
    products /= (len(pulses) - 0.8 * lags)[:, None]
    return np.column_stack([np.interp(LAG_SECONDS * rate, lags, x, right=0) for x in products.T])


def metrical_profile(repeats: Floats) -> Floats:
    """A `repetition` read at `BEATS`, from an eighth of a beat to six, shape (18, bands + 1).

    Swing, triple time and a backbeat each leave their mark. Tempi from 70 to 170 BPM are averaged
    by how well they fit, so that the profile does not jump when two fit equally.
    """
    profiles = repeats[_AT]
    fit = profiles[:, _DUPLE, -1].mean(axis=1)
    weights = np.exp(_PERIOD_SHARPNESS * (fit - fit.max()))
    return np.asarray(np.tensordot(weights / weights.sum(), profiles, 1))


def pulse_clarity(repeats: Floats) -> Floats:
    """A `repetition`'s peak, deviation and trough by octave of lag, shape (6, 3, bands + 1)."""
    octaves = np.split(repeats.T, _OCTAVES, axis=1)[1:]
    return np.array([[x.max(axis=1), x.std(axis=1), x.min(axis=1)] for x in octaves])

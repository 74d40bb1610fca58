"""Platt scaling (Platt 1999): a sigmoid for each of many columns of decision values, at once."""

import numpy as np
from scipy.special import expit

from timbrel.arrays import Floats, Ints

USUAL_SLOPE = 2.0  # puts an SVM's margin at a probability of 0.88
_LEAST_SLOPE = 0.1
_PULL = 1e-3  # towards the usual sigmoid; it settles a fit to one or two distinct values
_MOST_STEPS = 100
_LONGEST_STEP = 2.0


def fit_sigmoids(decisions: Floats, signs: Ints) -> tuple[Floats, Floats]:
    """For each column, the slope and offset of `P(sign = 1) = expit(slope decision + offset)`.

    Both arrays are (rows, columns), and a sign of 0 leaves that row out. The log loss is taken
    against Platt's softened targets. A column without rows of both signs gets `USUAL_SLOPE`.
    Slopes stay positive: a few unlucky held-out rows must not turn a classifier upside down.
    """
    positives, negatives = (signs > 0).sum(axis=0), (signs < 0).sum(axis=0)
    counted = (signs != 0) & (positives > 0) & (negatives > 0)
    targets = np.where(signs > 0, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    slopes, offsets = np.full(len(positives), USUAL_SLOPE), np.zeros(len(positives))
    for _ in range(_MOST_STEPS):  # Newton's method, in steps of bounded length
        p = expit(slopes * decisions + offsets)
        errors, weights = (p - targets) * counted, np.maximum(p * (1 - p), 1e-4) * counted
        by_slope = (errors * decisions).sum(axis=0) + _PULL * (slopes - USUAL_SLOPE)
        by_offset = errors.sum(axis=0) + _PULL * offsets
        weighted = weights * decisions
        ss = (weighted * decisions).sum(axis=0) + _PULL
        so, oo = weighted.sum(axis=0), weights.sum(axis=0) + _PULL
        slope_step = (so * by_offset - oo * by_slope) / (ss * oo - so * so)
        slope_step = np.maximum(slope_step, _LEAST_SLOPE - slopes)
        offset_step = -(by_offset + so * slope_step) / oo
        sizes = np.hypot(slope_step, offset_step)
        share = 1 / (1 + sizes / _LONGEST_STEP)
        slopes += share * slope_step
        offsets += share * offset_step
        if sizes.max(initial=0) < 1e-5:
            break
    return slopes, offsets

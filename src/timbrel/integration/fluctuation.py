"""How far, and how lopsidedly, a sequence moves at several time scales."""

from collections.abc import Sequence

import numpy as np

from timbrel.arrays import Floats


def fluctuation(frames: Floats, *, spans: Sequence[int], floor: float) -> Floats:
    """Size and lean of the steps between the means of adjacent spans, shape (2, spans, D).

    The size is `ln(mean |step| + floor)`. The lean, `mean(step |step|) / mean(step ** 2)`, nears 1
    for sudden rises with slow falls and -1 for the reverse. A span that does not fit twice is
    shortened.
    """
    totals = np.cumulative_sum(frames - frames.mean(axis=0), axis=0, include_initial=True)
    found = np.empty((2, len(spans), frames.shape[1]), frames.dtype)
    for index, wanted in enumerate(spans):
        span = min(wanted, len(frames) // 2)
        sums = totals[span:] - totals[:-span]
        steps = sums[span:] - sums[:-span]
        sizes = np.abs(steps)
        mean = np.full(len(steps), 1 / len(steps) / span, frames.dtype)
        found[0, index] = np.log(mean @ sizes + floor)
        found[1, index] = mean @ (steps * sizes) / (mean @ (steps * steps) + span * floor**2)
    return found

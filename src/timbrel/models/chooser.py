"""Which tracks are most worth labelling next."""

import numpy as np

from timbrel.arrays import Floats, Ints
from timbrel.models.neighbours import directions
from timbrel.models.rows import sample


def choose(vectors: Floats, labelled: Ints, n: int, *, probabilities: Floats | None = None) -> Ints:
    """Indices of at most `n` unlabelled tracks, the most useful first."""
    free = np.setdiff1d(np.arange(len(vectors)), labelled)
    pool = free[sample(len(free), max(n, 2000))]
    points = directions(vectors[pool])
    likeness = points @ points.T
    known = directions(vectors[labelled[sample(len(labelled), 5000)]])
    covered = (points @ known.T).max(axis=1, initial=0)
    need = np.ones(len(pool)) if probabilities is None else 1 - probabilities[pool].max(axis=1)
    chosen: list[int] = []
    for _ in range(min(n, len(pool))):
        gain = np.maximum(likeness - covered, 0) @ need
        gain[chosen] = -1
        chosen.append(int(gain.argmax()))
        covered = np.maximum(covered, likeness[chosen[-1]])
    return pool[chosen]

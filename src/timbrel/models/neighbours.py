"""Exact nearest neighbours under a locally scaled cosine distance.

A track with the unit direction `u`, whose neighbours lie about `s` away, is held as the vector
`(u, 1) / s`. The distance `(1 - u.v) / (s t)` between two tracks (Zelnik-Manor and Perona 2004) is
then one dot product with a sign turned. It is zero for copies, and a track in a crowd is no
nearer to everyone than a track on the fringe.
"""

import numpy as np

from timbrel.arrays import Floats, Ints
from timbrel.models.rows import chunks


def directions(vectors: Floats) -> Floats:
    """The unit directions within `vectors`, for methods that expect Euclidean points."""
    return vectors[:, :-1] / vectors[:, -1:]


def distances(queries: Floats, vectors: Floats) -> Floats:
    """Every distance, (queries, vectors)."""
    turned = -queries
    turned[:, -1] = queries[:, -1]
    return np.maximum(turned @ vectors.T, 0)


def nearest(
    queries: Floats, vectors: Floats, n: int, *, skip: Ints | None = None
) -> tuple[Ints, Floats]:
    """Indices and distances, both (queries, at most n), of each query's nearest `vectors`.

    `skip` names for each query one index to leave out: its own.
    """
    n = max(0, min(n, len(vectors) - (skip is not None)))
    indices = np.zeros((len(queries), n), np.int64)
    found = np.zeros((len(queries), n), np.float32)
    for part in chunks(len(queries) if n else 0, max(1, 2**24 // max(1, len(vectors)))):
        block = distances(queries[part], vectors)
        if skip is not None:
            block[np.arange(len(block)), skip[part]] = np.inf
        best = np.argpartition(block, n - 1, axis=1)[:, :n]
        order = np.argsort(np.take_along_axis(block, best, 1), axis=1, kind="stable")
        indices[part] = np.take_along_axis(best, order, 1)
        found[part] = np.take_along_axis(block, indices[part], 1)
    return indices, found

"""Synthetic descriptor rows with genres, artists and a family of pure noise."""

from typing import NamedTuple

import numpy as np

from timbrel.systems.families import Family

FAMILIES = {"telling": Family(1, 24, 1.0, 1.0), "noise": Family(1, 24, 1.0, 1.0)}


class Collection(NamedTuple):
    rows: np.ndarray
    targets: np.ndarray
    groups: np.ndarray


def collection(count, *, labels=3, per_artist=4, genre=0.6, artist=0.5, seed=0):
    """`genre` and `artist` are the spreads of their centres, beside a track's own spread of 1."""
    rng = np.random.default_rng(seed)
    groups = np.arange(count) // per_artist
    rows = rng.normal(size=(count, 48)) + artist * rng.normal(size=(count, 48))[groups]
    rows[:, :24] += genre * rng.normal(size=(labels, 24))[groups % labels]
    return Collection(rows.astype(np.float16), np.eye(labels, dtype=bool)[groups % labels], groups)


class LazyRows:
    """Rows as the store gives them: only by ascending indices. Notes the largest request."""

    def __init__(self, rows):
        self.rows, self.largest_read = rows, 0

    def __len__(self):
        return len(self.rows)

    def __getitem__(self, indices):
        assert (np.diff(indices) > 0).all()
        self.largest_read = max(self.largest_read, len(indices))
        return self.rows[indices]

"""Tracks that are the same recording."""

import numpy as np

from timbrel.arrays import Ints
from timbrel.library.descriptions import Described


def same_recording(rows: Described, among: Ints) -> Ints:
    """Pairs (pairs, 2) of places in `among` that are enough to connect all copies."""
    _, first, which = np.unique(rows.description_ids[among], return_index=True, return_inverse=True)
    return np.column_stack([np.arange(len(among)), first[which]])


def components(count: int, links: Ints) -> Ints:
    """A number from 0 for each of `count` items, shared by those that `links` connect."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(links), bool), tuple(links.T)), shape=(count, count))
    numbers: Ints = connected_components(graph, directed=False)[1]
    return numbers

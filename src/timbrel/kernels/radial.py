"""Distances and the radial basis kernel between two sets of points, by one matrix product."""

import numpy as np

from timbrel.arrays import Floats


def squared_distances(points: Floats, others: Floats) -> Floats:
    squares = points @ others.T
    squares *= -2
    squares += np.einsum("ij,ij->i", points, points)[:, None]
    squares += np.einsum("ij,ij->i", others, others)
    return squares


def radial_kernel(points: Floats, others: Floats) -> Floats:
    """`exp(-|a - b|^2)` for every pair."""
    values = squared_distances(points, others)
    np.exp(np.negative(values, out=values), out=values)
    return values

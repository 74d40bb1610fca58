"""Kernel ridge regression, and its predictions for groups that it has not seen.

The kernel is `1 + exp(-|a - b|^2)`; the constant stands for the intercept. Scores are
`kernel(points, landmarks) @ coefficients`.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.linalg import cho_factor, cho_solve, get_lapack_funcs

from timbrel.arrays import Bools, Floats, Ints
from timbrel.models.rows import chunks

_JITTER = 1e-4  # keeps the equations solvable when landmarks coincide


def squared_distances(points: Floats, others: Floats) -> Floats:
    squares = points @ others.T
    squares *= -2
    squares += np.einsum("ij,ij->i", points, points)[:, None]
    squares += np.einsum("ij,ij->i", others, others)
    return squares


def kernel(points: Floats, others: Floats) -> Floats:
    values = squared_distances(points, others)
    np.exp(np.negative(values, out=values), out=values)
    values += 1
    return values


def inverse(matrix: Floats, ridge: float = 0.0) -> Floats:
    """The inverse of a positive definite matrix with `ridge` added to its diagonal."""
    factor = _factor(matrix, ridge)[0]
    lower = np.tril(get_lapack_funcs("potri", (factor,))(factor, lower=True, overwrite_c=True)[0])
    return np.asarray(lower + np.tril(lower, -1).T)


def solve(matrix: Floats, right: Floats | Bools, ridge: float = 0.0) -> Floats:
    """`inverse(matrix, ridge) @ right`, with less work."""
    return np.asarray(cho_solve(_factor(matrix, ridge), right, check_finite=False))


def _factor(matrix: Floats, ridge: float) -> tuple[Floats, bool]:
    shifted = matrix.copy()
    shifted.flat[:: len(shifted) + 1] += ridge
    return cho_factor(shifted.T, lower=True, overwrite_a=True, check_finite=False)[0], True


def unheard_scores(
    gram: Floats, targets: Bools, groups: Ints, asked: Bools, ridge: float
) -> Floats:
    """The scores of the `asked` rows (whole groups), each from a fit to all other groups.

    With `H` the inverse of `gram + ridge I`, leaving out group `g` gives the residuals
    `inverse(H[g, g]) (H y)[g]`, so one inverse serves every group.
    """
    precision = inverse(gram, ridge)[asked]
    same = groups[asked, None] == groups[asked]
    return targets[asked] - solve(precision[:, asked] * same, precision @ targets)


def fit_by_landmarks(
    points_at: Callable[[Ints], Floats],
    landmarks: Floats,
    targets: Bools,
    folds: Ints,
    ridge: float,
) -> tuple[Floats, Floats]:
    """Coefficients, and out-of-fold scores, in two passes over any number of points.

    Nystrom's approximation: with `K` the kernel between points and landmarks and `L` that among
    landmarks, solve `(K'K + ridge L) c = K'y`. A fold is left out by subtracting its sums.
    """

    def blocks(fold: int) -> Iterator[tuple[Ints, Floats]]:
        members = np.flatnonzero(folds == fold)
        for part in chunks(len(members)):
            yield members[part], kernel(points_at(members[part]), landmarks)

    count, size = int(folds.max()) + 1, len(landmarks)
    products = np.zeros((count, size, size))
    moments = np.zeros((count, size, targets.shape[1]))
    for fold in range(count):
        for members, block in blocks(fold):
            exact = block.astype(np.float64)  # K'K squares the condition number
            products[fold] += exact.T @ exact
            moments[fold] += exact.T @ targets[members]
    exact = landmarks.astype(np.float64)
    product, moment = products.sum(axis=0) + ridge * kernel(exact, exact), moments.sum(axis=0)
    scores = np.empty(targets.shape, np.float32)
    for fold in range(count):
        coefficients = solve(product - products[fold], moment - moments[fold], _JITTER)
        for members, block in blocks(fold):
            scores[members] = block @ coefficients
    return solve(product, moment, _JITTER), scores

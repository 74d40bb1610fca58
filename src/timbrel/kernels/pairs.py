"""What kernels between density models share: tiles of pairs, and algebra on sums of matrices.

Every kernel takes two collections and returns shape (len(first), len(second)). Without `second`
it compares `first` with itself, in half the time, and the result is exactly symmetric.
"""

import math
from collections.abc import Callable, Sized
from typing import TypeVar

import numpy as np

from timbrel.arrays import Floats, Hermitian
from timbrel.errors import InputError
from timbrel.integration.densities import Densities

_Prepared = TypeVar("_Prepared")
_Models = TypeVar("_Models", bound=Densities)

_LEAST_VARIANCE = 1e-12
_LEAST_CORRELATION_EIGENVALUE = 1e-6


def check_kind(models: object, kind: type[Densities]) -> None:
    if not isinstance(models, kind):
        raise InputError(
            f"this kernel compares {kind.__name__}, not {type(models).__name__}; "
            f"see {kind.__name__}.from_vectors"
        )


def prepare_both(
    prepare: Callable[[_Models], _Prepared],
    kind: type[_Models],
    first: _Models,
    second: _Models | None,
) -> tuple[_Prepared, _Prepared]:
    """Check that two collections can be compared, and do each model's own work once."""
    for models in (first, first if second is None else second):
        check_kind(models, kind)
        if models.dims != first.dims:
            raise InputError(f"models of {first.dims} and {models.dims} dimensions do not compare")
    prepared = prepare(first)
    return prepared, prepared if second is None else prepare(second)


def tiled(
    tile: Callable[[slice, slice], Floats], first: Sized, second: Sized | None, *, pairs: int
) -> Floats:
    """Fill a matrix about `pairs` entries at a time; without `second` it is symmetric."""
    symmetric, n_rows = second is None, len(first)
    matrix = np.zeros((n_rows, n_rows if second is None else len(second)))
    height = max(1, min(n_rows, math.isqrt(pairs) // 2))
    width = max(height, pairs // height)
    for top in range(0, n_rows, height):
        rows = slice(top, top + height)
        for left in range(top if symmetric else 0, matrix.shape[1], width):
            columns = slice(left, left + width)
            matrix[rows, columns] = tile(rows, columns)
    if symmetric:
        for row in range(1, n_rows):
            matrix[row, :row] = matrix[:row, row]
    return matrix


def definite(covariances: Floats) -> Floats:
    """Covariances made invertible whatever their units; well-conditioned ones stay as they are.

    Silence and repeated dimensions give singular ones, so variances are floored at 1e-12 and the
    eigenvalues of the correlation matrix at 1e-6.
    """
    deviations = np.sqrt(np.maximum(np.diagonal(covariances, 0, -2, -1), _LEAST_VARIANCE))
    scales = deviations[..., :, None] * deviations[..., None, :]
    correlations = covariances / scales
    values, vectors = np.linalg.eigh(correlations)
    if values.min() < -1e-2 or not np.allclose(correlations, correlations.mT, atol=1e-4):
        raise InputError("a covariance matrix is not symmetric positive semi-definite")
    lift = np.maximum(_LEAST_CORRELATION_EIGENVALUE - values, 0)
    constant = np.diagonal(correlations, 0, -2, -1) < 1 - 1e-9
    lifted = correlations + (vectors * lift[..., None, :]) @ vectors.mT
    np.einsum("...ii->...i", lifted)[constant] = 1
    return np.asarray(lifted * scales)


def log_det(matrices: Hermitian) -> Floats:
    return np.asarray(np.linalg.slogdet(matrices)[1])


def entries_first(matrices: Hermitian) -> Hermitian:
    """(models, ..., D, D) as (D, D, models, ...), the layout that `sum_terms` takes."""
    return np.ascontiguousarray(np.moveaxis(matrices, (-2, -1), (0, 1)))


def sum_terms(
    first: Hermitian, second: Hermitian, difference: Floats | None = None
) -> tuple[Floats, Floats]:
    """`ln|M|` and `d' M^-1 d` with `M = first[i] + second[j]`, for all pairs: (rows, columns, ...).

    `difference` holds each pair's `d`, shape (D, rows, columns), and is overwritten. The LDL'
    elimination runs across all pairs at once, which for small matrices is far faster than LAPACK.
    """
    dims = len(first)
    lower = [first[k:, k, :, None] + second[k:, k, None] for k in range(dims)]
    logs = np.zeros(lower[0].shape[1:])
    quadratic = np.zeros_like(logs)
    for k, column in enumerate(lower):
        pivot = np.ascontiguousarray(column[0].real)
        logs += np.log(pivot)
        ratios = column[1:].conj() * (1 / pivot)
        for step, ratio in enumerate(ratios, 1):
            lower[k + step] -= column[step:] * ratio
        if difference is not None:
            quadratic += difference[k] ** 2 / pivot
            difference[k + 1 :] -= ratios * difference[k]
    return logs, quadratic


def differences(first: Floats, second: Floats) -> Floats:
    """Each pair's difference of means, shape (D, rows, columns)."""
    return np.subtract(first.T[:, :, None], second.T[:, None, :], order="C")

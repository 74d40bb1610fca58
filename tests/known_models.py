"""Density models for the kernels' tests."""

import numpy as np

from timbrel.integration.densities import Gaussians, MarModels, Mixtures

# N(0, 1), N(2, 1) and N(0, 4).
NORMALS = Gaussians([[0], [2], [0]], [[[1]], [[1]], [[4]]])
OPPOSITE_POLES = MarModels([[0], [0]], [[[0.5]], [[-0.5]]], [[[1]], [[1]]])
_COUPLINGS = np.array([[[0.5, 0.2], [-0.1, 0.3]], [[0.1, 0], [0.4, -0.6]]])
# Their intercepts are (1, 0) and (0, 1).
COUPLED = MarModels(
    np.linalg.solve(np.eye(2) - _COUPLINGS, np.eye(2)[..., None])[..., 0],
    _COUPLINGS,
    [[[1, 0.3], [0.3, 2]], np.eye(2)],
)


def random_gaussians(seed, count=6, dims=3):
    rng = np.random.default_rng(seed)
    roots = rng.standard_normal((count, dims, 3 * dims))
    return Gaussians(rng.standard_normal((count, dims)), roots @ roots.mT / dims)


def random_mixtures(seed, count=6, dims=3, components=2):
    rng, shape = np.random.default_rng(seed), (count, components, dims)
    weights = rng.dirichlet(np.ones(components), count)
    return Mixtures(rng.standard_normal(shape), rng.uniform(0.3, 2, shape), weights)


def random_mar(seed, count=6, dims=3, order=2):
    """Stable, because each row of coefficients sums to less than 1 in absolute value."""
    coefficients = np.random.default_rng(seed + 1).standard_normal((count, dims, dims * order))
    coefficients *= 0.9 / np.maximum(1, np.abs(coefficients).sum(axis=2, keepdims=True))
    noise = random_gaussians(seed, count, dims)
    return MarModels(noise.means, coefficients, noise.covariances)


def joint_gaussians(models, n_frames):
    """Each MAR model's distribution over `n_frames`, from a long run of its impulse response."""
    dims, covariances = models.dims, []
    for lags, noise in zip(models.lag_matrices, models.noise, strict=True):
        response = [np.linalg.cholesky(noise)]
        for _ in range(600):
            pairs = zip(lags, reversed(response), strict=False)
            response.append(sum((a @ h for a, h in pairs), np.zeros((dims, dims))))
        row = np.hstack(response[::-1])
        mixing = np.vstack(
            [np.pad(row, ((0, 0), (t * dims, (n_frames - t) * dims))) for t in range(n_frames)]
        )
        covariances.append(mixing @ mixing.T)
    return Gaussians(np.tile(models.means, n_frames), covariances)

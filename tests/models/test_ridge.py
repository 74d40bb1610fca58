import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge

from timbrel.models.ridge import fit_by_landmarks, kernel, unheard_scores
from timbrel.models.weighing import unheard_loss

rng = np.random.default_rng(0)
POINTS = rng.normal(size=(40, 6)) / 3
TARGETS = rng.random((40, 3)) < 0.4
GROUPS = rng.integers(0, 12, 40)
GRAM = 1 + np.exp(-cdist(POINTS, POINTS, "sqeuclidean"))
RIDGE = 0.1


def refitted_without(groups):
    scores = np.empty(TARGETS.shape)
    for group in np.unique(groups):
        kept = groups != group
        model = KernelRidge(alpha=RIDGE, kernel="precomputed")
        model.fit(GRAM[kept][:, kept], TARGETS[kept].astype(float))
        scores[~kept] = model.predict(GRAM[~kept][:, kept])
    return scores


def test_unheard_scores_equal_a_refit_without_each_group():
    asked = GROUPS % 2 == 0
    found = unheard_scores(kernel(POINTS, POINTS), TARGETS, GROUPS, asked, RIDGE)
    np.testing.assert_allclose(found, refitted_without(GROUPS)[asked], atol=1e-9)


def test_with_every_point_a_landmark_the_approximation_is_exact():
    folds = GROUPS % 3
    coefficients, scores = fit_by_landmarks(POINTS.__getitem__, POINTS, TARGETS, folds, RIDGE)
    np.testing.assert_allclose(scores, refitted_without(folds), atol=0.02)
    exact = np.linalg.solve(GRAM + RIDGE * np.eye(40), TARGETS)
    np.testing.assert_allclose(GRAM @ coefficients, GRAM @ exact, atol=0.02)


def test_the_tuned_loss_is_that_of_refits_and_its_gradient_is_its_slope():
    squares = np.array([cdist(part, part, "sqeuclidean") for part in np.hsplit(POINTS, 2)])
    given = squares, TARGETS.astype(float), (GROUPS[:, None] == GROUPS).astype(float)
    settings = np.array([1, 1, RIDGE])
    loss, gradient = unheard_loss(settings, *given)
    assert loss == pytest.approx(20 * np.log(((refitted_without(GROUPS) - TARGETS) ** 2).sum()))
    slope = approx_fprime(settings, lambda at: unheard_loss(at, *given)[0], 1e-7)
    np.testing.assert_allclose(gradient, slope, rtol=1e-4)

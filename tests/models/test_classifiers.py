import numpy as np
import pytest
from scipy.special import expit, softmax
from scipy.stats import norm
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

from timbrel.errors import InputError
from timbrel.models.classifiers import (
    CLASSIFIERS,
    GaussianClassifier,
    LateFusionClassifier,
    MixtureClassifier,
    make_classifier,
)


@parametrize_with_checks([GaussianClassifier(), MixtureClassifier(n_components=2)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_linear_outputs_are_the_least_squares_ones():
    x = np.array([[-3.0], [0.2], [1.0]])
    model = make_classifier("linear", alpha=0).fit([[-1.0], [1.0]], [0, 1])
    assert (model.decision_function(x) + 1) / 2 == pytest.approx((1 + x[:, 0]) / 2)


def test_glm_on_constant_input_gives_the_class_frequencies():
    model = make_classifier("glm").fit(np.ones((10, 2)), [0] * 5 + [1] * 3 + [2] * 2)
    assert model.predict_proba([[1, 1]])[0] == pytest.approx([0.5, 0.3, 0.2], abs=1e-3)


def test_gaussian_posterior():
    model = GaussianClassifier().fit([[-1], [1], [1], [3]], [0, 0, 1, 1])
    x = np.linspace(-2, 4, 7)
    assert model.predict_proba(x[:, None])[:, 1] == pytest.approx(expit(2 * x - 2), abs=1e-5)


def test_one_component_is_the_diagonal_gaussian():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 3)) @ rng.normal(size=(3, 3)), np.repeat([0, 1], [40, 20])
    joint = [
        norm(X[y == c].mean(0), X[y == c].std(0)).logpdf(X).sum(1) + np.log(np.mean(y == c))
        for c in (0, 1)
    ]
    for model in MixtureClassifier(n_components=1), GaussianClassifier(shrinkage=1):
        assert pytest.approx(softmax(joint, axis=0), abs=1e-4) == model.fit(X, y).predict_proba(X).T


def test_svc_on_two_points():
    model = make_classifier("svc", kernel="linear", C=0.5).fit([[-1.0], [1.0]], [0, 1])
    assert np.abs(model[-1].dual_coef_[0]) == pytest.approx([0.5, 0.5])
    assert model.decision_function([[0.3], [-2]]) == pytest.approx([0.3, -2])


def noisy_clips(seed):
    rng = np.random.default_rng(seed)
    y = np.arange(60) % 3
    return [0.8 * np.eye(3)[c] + rng.normal(size=(rng.integers(40, 50), 3)) for c in y], y


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_accuracy_grows_with_decision_time(name):
    model = LateFusionClassifier(make_classifier(name)).fit(*noisy_clips(0))
    X, y = noisy_clips(1)
    assert np.mean(model.predict(X, first=1) == y) < 0.8 < 0.9 < model.score(X, y)


def test_the_rule_can_be_searched():
    search = GridSearchCV(LateFusionClassifier(), {"rule": ["max", "sum"]}, cv=2)
    assert search.fit(*noisy_clips(0)).best_params_ == {"rule": "sum"}


def test_bad_input_is_named():
    with pytest.raises(InputError, match="label for each of 2"):
        LateFusionClassifier().fit([np.ones((3, 2))] * 2, [0])
    with pytest.raises(InputError, match="linear, glm"):
        make_classifier("forest")

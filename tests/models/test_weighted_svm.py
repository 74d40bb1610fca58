import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from timbrel.errors import InputError
from timbrel.models import weighted_svm
from timbrel.models.weighted_svm import WeightedPairwiseSVC, weighted_votes

X, Y = make_blobs(120, n_features=12, centers=5, cluster_std=6, random_state=0)
X /= 20


def test_correctors_can_change_the_winner():
    pairwise = np.array([0.9, 0.9, 0.8])
    assert_allclose(weighted_votes(pairwise, 1, n_classes=3), [1.8, 0.9, 0.3])
    trust = np.array([0.2, 0.1, 1])
    assert_allclose(weighted_votes(pairwise, trust, n_classes=3), [0.27, 0.82, 0.21])


def test_perfect_classifiers_give_every_vote_to_the_true_class():
    first, second = np.triu_indices(6, 1)
    truth = np.arange(6)[:, None]
    pairwise = np.where(first == truth, 1, np.where(second == truth, 0, 0.37))
    trust = (first == truth) | (second == truth)
    assert_array_equal(weighted_votes(pairwise, trust, n_classes=6), 5 * np.eye(6))


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_plain_hard_voting_is_that_of_libsvm(kernel):
    options = {"C": 2, "kernel": kernel, "gamma": 0.5}
    ours = WeightedPairwiseSVC(votes="hard", weighted=False, **options).fit(X[:60], Y[:60])
    assert_array_equal(ours.predict(X[60:]), SVC(**options).fit(X[:60], Y[:60]).predict(X[60:]))


def test_each_corrector_is_an_svm_of_its_pair_against_the_rest():
    model = WeightedPairwiseSVC().fit(X, Y)
    expected = SVC(kernel="linear").fit(X, np.isin(Y, [1, 3])).decision_function(X)
    assert_allclose(model.correctors_.decisions(X @ X.T)[:, 5], expected, atol=1e-2)
    pairwise, trust = (bank.probabilities(X @ X.T) for bank in (model.pairs_, model.correctors_))
    assert_allclose(model.vote_scores(X), weighted_votes(pairwise, trust, n_classes=5))


def test_all_the_svms_share_one_gram_matrix(monkeypatch):
    made = []
    monkeypatch.setattr(
        weighted_svm, "pairwise_kernels", lambda a, b, metric: made.append(metric) or a @ b.T
    )
    model = WeightedPairwiseSVC().fit(X, Y)
    assert made == ["linear"]
    given = WeightedPairwiseSVC(kernel="precomputed").fit(X @ X.T, Y)
    assert_allclose(given.predict_proba(X[:9] @ X.T), model.predict_proba(X[:9]))


def test_with_two_classes_the_pair_alone_decides():
    weighted, plain = (WeightedPairwiseSVC(weighted=w).fit(X, Y > 1) for w in (True, False))
    assert_array_equal(weighted.predict_proba(X), plain.predict_proba(X))


def test_confidence_comes_from_unheard_groups():
    """Labels are arbitrary, but each artist's tracks are alike: only a leak would look sure."""
    random = np.random.default_rng(0)
    artists = np.arange(40).repeat(4)
    rows = random.standard_normal((40, 200))[artists] / 10
    leaky = WeightedPairwiseSVC().fit(rows, artists % 2).predict_proba(rows)
    honest = WeightedPairwiseSVC().fit(rows, artists % 2, artists).predict_proba(rows)
    assert leaky.max(axis=1).mean() > 0.95
    assert honest.max(axis=1).mean() < 0.8


@pytest.mark.parametrize("groups", [None, [0, 1, 1, 2, 2, 2], [0] * 6])
def test_a_class_of_one_row_or_one_group_is_still_learned(groups):
    labels = np.array(["a", "b", "b", "c", "c", "c"])
    rows = 3.0 * (labels[:, None] == ["a", "b", "c"])
    assert_array_equal(WeightedPairwiseSVC().fit(rows, labels, groups).predict(rows), labels)


@pytest.mark.parametrize(
    "wrong", [{"C": 0}, {"kernel": "poly"}, {"votes": "loud"}, {"n_folds": 1}, {"gamma": -1}]
)
def test_a_wrong_parameter_is_named(wrong):
    with pytest.raises(InputError, match=f"^{next(iter(wrong))} must"):
        WeightedPairwiseSVC(**wrong).fit(X, Y)


@parametrize_with_checks([WeightedPairwiseSVC(), WeightedPairwiseSVC(kernel="precomputed")])
def test_scikit_learn_s_checks(estimator, check):
    check(estimator)

import numpy as np
from collections_of_rows import FAMILIES, collection
from sklearn.utils.estimator_checks import parametrize_with_checks

from timbrel.systems.default_estimator import DefaultClassifier

_ROUNDING = {"check_methods_sample_order_invariance": "asks 1e-7 of float32 arithmetic"}


@parametrize_with_checks(
    [DefaultClassifier()], expected_failed_checks=lambda _: _ROUNDING, xfail_strict=False
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_names_and_groups_reach_the_learner():
    rows, targets, groups = collection(120, genre=0, artist=2)
    names = np.array(["jazz", "pop", "rock"])[targets.argmax(axis=1)]
    fitted = DefaultClassifier(FAMILIES).fit(rows, names, groups=groups.astype(str))
    assert (fitted.predict(rows) == names).all()
    assert (fitted.out_of_fold_.argmax(axis=1) == targets.argmax(axis=1)).mean() < 0.6

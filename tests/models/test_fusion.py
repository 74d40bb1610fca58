import numpy as np
import pytest

from timbrel.errors import InputError
from timbrel.models.fusion import RULES, fuse, fuse_runs


@pytest.mark.parametrize(
    ("rule", "winner"), [("vote", 0), ("median", 0), ("sum", 1), ("product", 1), ("max", 1)]
)
def test_the_rules_disagree_as_they_should(rule, winner):
    assert fuse([[0.6, 0.4], [0.6, 0.4], [0.1, 0.9]], rule=rule).argmax() == winner


def test_a_tied_vote_goes_to_the_sum_rule_and_then_to_the_first():
    assert fuse([[0.6, 0.4], [0.1, 0.9]], rule="vote").argmax() == 1
    assert fuse([[0.75, 0.25], [0.25, 0.75]], rule="vote").argmax() == 0


@pytest.mark.parametrize("rule", RULES)
def test_labels_of_a_multi_label_field_are_fused_apart(rule):
    p = np.random.default_rng(0).random((9, 3))
    apart = [fuse(np.column_stack([1 - column, column]), rule=rule)[1] for column in p.T]
    assert fuse(p, rule=rule, multi_label=True) == pytest.approx(apart)


@pytest.mark.parametrize("rule", RULES)
def test_runs_equal_single_clips_and_sum_to_one(rule):
    p = np.vstack([np.random.default_rng(0).dirichlet([1, 1, 1], 9), np.tile(np.eye(3), (400, 1))])
    fused = fuse_runs(p, np.array([4, 1, 4, 1200]), rule=rule)
    assert fused == pytest.approx(np.array([fuse(c, rule=rule) for c in np.split(p, [4, 5, 9])]))
    assert fused.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("bad", [np.empty((0, 2)), [[-0.1, 1.1]], [[np.nan, 1]], [0.5, 0.5]])
def test_what_is_no_posterior_is_refused(bad):
    with pytest.raises(InputError, match="posteriors"):
        fuse(bad)

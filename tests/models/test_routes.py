from itertools import combinations

import numpy as np
import pytest

from timbrel.models.routes import rising_paths, short_tour


def length(costs, path):
    return costs[path[:-1], path[1:]].sum()


def test_points_on_a_line_are_visited_without_needless_turns():
    x = np.array([0.0, 1, 2, 9, -1.5, 4])
    assert x[short_tour(np.abs(x[:, None] - x))].tolist() == [0, -1.5, 1, 2, 4, 9]


@pytest.mark.parametrize("seed", range(5))
def test_paths_equal_the_best_of_all_choices(seed):
    costs = np.random.default_rng(seed).random((8, 8))
    paths = rising_paths(costs, 20)
    assert [len(path) for path in paths] == list(range(2, 9))
    for path in paths:
        choices = ([0, *middle, 7] for middle in combinations(range(1, 7), len(path) - 2))
        assert path == min(choices, key=lambda choice: length(costs, choice))

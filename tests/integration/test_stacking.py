import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA

from timbrel.errors import InputError
from timbrel.integration.stacking import fit_dynamic_pca, simple_pca, stack

RNG = np.random.default_rng(0)
SEQUENCES = [RNG.standard_normal((n, 3)).cumsum(axis=0) * [1, 10, 100] for n in (30, 50)]


def test_frames_stack_oldest_first():
    assert_array_equal(stack([[1, 2], [3, 4]]), [[1, 2, 3, 4]])


@pytest.mark.parametrize("length", [2, 25])  # more rows than columns, then fewer
def test_with_all_rows_drawn_it_is_ordinary_pca(length):
    frames = np.vstack(SEQUENCES)
    standard = [(z - frames.mean(axis=0)) / frames.std(axis=0) for z in SEQUENCES]
    rows = np.vstack([stack(z, length=length, hop=1) for z in standard])
    pca = fit_dynamic_pca(SEQUENCES, length=length, hop=1, n_components=4)
    found = np.vstack([pca.project(z, hop=1) for z in SEQUENCES])
    assert_allclose(found, PCA(4).fit_transform(rows), atol=1e-8)


def test_few_draws_span_few_directions():
    basis = fit_dynamic_pca(SEQUENCES, length=10, hop=1, n_draws=5).basis
    assert_allclose(basis.T @ basis, np.eye(4), atol=1e-8)


def test_bad_input_is_named():
    with pytest.raises(InputError, match="two different rows"):
        simple_pca(np.ones((5, 3)))
    with pytest.raises(InputError, match="fitted to 3 dimensions, not 2"):
        fit_dynamic_pca(SEQUENCES, length=2).project(np.ones((9, 2)))

import numpy as np
import pytest
from collections_of_rows import FAMILIES, LazyRows, collection

from timbrel.errors import InputError
from timbrel.models import space
from timbrel.models.neighbours import nearest
from timbrel.models.scaling import Scaler
from timbrel.models.space import Space, fit_space
from timbrel.models.whitening import principal_axes, whitening
from timbrel.systems.families import Family

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(params=[2000, 150], ids=["all anchors", "a sample"])
def most_anchors(request, monkeypatch):
    monkeypatch.setattr(space, "_MOST_ANCHORS", request.param)
    return request.param


def neighbours(rows, n, families=FAMILIES):
    vectors = fit_space(rows, families).embed(rows)
    return nearest(vectors, vectors, n, skip=np.arange(len(rows)))


def test_neighbours_share_a_genre_and_none_is_a_hub_or_an_orphan(most_anchors):
    rows, targets, _ = collection(450, per_artist=1, genre=1.1)
    near = neighbours(rows, 10)[0]
    genre = targets.argmax(axis=1)
    assert (genre[near] == genre[:, None]).mean() > 0.9
    listed = np.bincount(near.ravel(), minlength=450)
    assert listed.max() <= 35
    assert (listed == 0).mean() <= 0.02


@pytest.mark.parametrize("count", [2, 5, 300])
@pytest.mark.parametrize("noise", [0, 0.1])
def test_copies_come_first(most_anchors, count, noise):
    rows = collection(count).rows
    copies = rows + noise * np.random.default_rng(1).normal(size=rows.shape)
    near, gaps = neighbours(np.vstack([rows, copies.astype(np.float16)]), 1)
    np.testing.assert_array_equal(near[:count, 0], count + np.arange(count))
    assert noise or gaps.max() < 1e-4


def test_a_saved_space_embeds_one_row_as_the_fitted_one_did_among_all(most_anchors):
    rows = collection(300).rows
    fitted = fit_space(lazy := LazyRows(rows), FAMILIES)
    alone = Space.from_arrays(fitted.to_arrays()).embed(rows[7:8])
    assert alone.dtype == np.float32
    np.testing.assert_allclose(alone[0], fitted.embed(rows)[7], atol=1e-4)
    assert lazy.largest_read <= most_anchors


def test_a_family_without_weight_has_no_say():
    rows = collection(100).rows
    families = FAMILIES | {"noise": Family(1, 24, 1.0, 0.0)}
    shuffled = np.c_[rows[:, :24], rows[::-1, 24:]]
    np.testing.assert_allclose(
        neighbours(rows, 3, families)[1], neighbours(shuffled, 3, families)[1], atol=1e-3
    )


@pytest.mark.parametrize("count", [1, 2, 30])
def test_a_library_of_one_recording_has_no_distances(count):
    gaps = neighbours(np.repeat(collection(1).rows, count, axis=0), 5)[1]
    assert gaps.shape == (count, min(5, count - 1))
    assert (gaps < 1e-4).all()


def test_an_empty_library_is_refused():
    with pytest.raises(InputError, match="at least one track"):
        fit_space(np.zeros((0, 48), np.float16), FAMILIES)


def test_scaling_ignores_units_and_bounds_outliers():
    values = np.random.default_rng(0).normal(size=(200, 1))
    block = np.c_[values, 1000 * values + 5, np.full(200, 7)]
    scaler = Scaler.fit(block)
    scaled = scaler(block)
    np.testing.assert_allclose(scaled[:, 0], scaled[:, 1], atol=1e-5)
    np.testing.assert_allclose(scaler(np.array([[1e4, -1e9, 8]])), [[1, -1, 0]], atol=0.05)


@pytest.mark.parametrize("shape", [(30, 8), (8, 30)])
def test_principal_axes_are_the_singular_vectors(shape):
    points = np.random.default_rng(0).normal(size=shape)
    overlap = np.linalg.svd(points)[2][:5] @ principal_axes(points, 5)
    np.testing.assert_allclose(np.abs(overlap), np.eye(5), atol=1e-8)


def test_whitening_shrinks_the_axis_on_which_partners_differ():
    points = np.array([[1.0, 1], [1, -1], [-1, 1], [-1, -1]])
    matrix = whitening(points, np.array([[1], [0], [3], [2]]))
    shared, differing = np.linalg.norm(matrix, axis=1)
    assert shared / differing == pytest.approx((1.25 / 0.25) ** 0.5)

import numpy as np
import pytest
from scipy.linalg import logm

from timbrel.integration.densities import unpack_triangle
from timbrel.integration.log_covariance import log_covariance, rectified_log_covariance


def test_it_is_the_matrix_logarithm():
    rng = np.random.default_rng(0)
    frames = rng.standard_normal((200, 4)) @ rng.standard_normal((4, 4)) + 5
    expected = logm(np.cov(frames.T, bias=True) + 0.01 * np.eye(4))
    found = unpack_triangle(log_covariance(frames, floor=0.01), 4)
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_constant_frames_give_the_floor():
    np.testing.assert_allclose(log_covariance(np.ones((5, 2)), floor=np.e), [1, 0, 1])


@pytest.mark.parametrize("frames", [3, 1024, 2500])
def test_rectifying_splits_each_response_into_its_two_parts(frames):
    responses = np.random.default_rng(frames).gumbel(size=(3, frames, 8)).astype(np.float32)
    samples = responses.reshape(3, -1).T.astype(np.float64)
    parts = np.maximum(np.hstack([samples, -samples]), 0)
    np.testing.assert_allclose(
        rectified_log_covariance(responses, floor=1e-3),
        log_covariance(parts, floor=1e-3),
        atol=1e-3,
    )

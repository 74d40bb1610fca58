import numpy as np

from timbrel.integration.fluctuation import fluctuation


def test_a_ramp_moves_more_over_longer_spans_and_a_flicker_not_at_all():
    frames = np.column_stack([np.arange(20.0), np.arange(20) % 2])
    sizes = np.exp(fluctuation(frames, spans=(1, 2, 4, 50), floor=0.5)) - 0.5
    np.testing.assert_allclose(sizes, [[1, 1], [2, 0], [4, 0], [10, 0]], atol=1e-9)

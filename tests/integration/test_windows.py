"""What holds for every integrator."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

from timbrel.errors import InputError
from timbrel.integration.autoregressive import dar, mar
from timbrel.integration.beats import beat_spectrum
from timbrel.integration.mixture import gmm
from timbrel.integration.modulation import filterbank_coefficients
from timbrel.integration.moments import high_zcr_ratio, low_energy_ratio, mean_cov, mean_var
from timbrel.integration.stacking import stack
from timbrel.integration.windows import frame_count

WIDTHS = {
    stack: 600,
    mean_var: 12,
    mean_cov: 27,
    partial(filterbank_coefficients, rate=100): 24,
    dar: 42,
    mar: 135,
    gmm: 39,
    low_energy_ratio: 6,
    high_zcr_ratio: 6,
    partial(beat_spectrum, max_lag=9): 10,
}
FRAMES = np.random.default_rng(0).standard_normal((1000, 6))
every_integrator = pytest.mark.parametrize("integrator", WIDTHS)


@every_integrator
@pytest.mark.parametrize("hop", [2, 27, 97, 130])
def test_each_row_depends_on_its_window_alone(integrator, hop):
    rows = integrator(FRAMES, length=100, hop=hop)
    assert rows.shape == (900 // hop + 1, WIDTHS[integrator])
    for k in (0, len(rows) // 2, len(rows) - 1):
        assert_allclose(rows[k], integrator(FRAMES[k * hop :][:100])[0], atol=1e-9)


@every_integrator
def test_float32_stays_float32_and_integrators_chain(integrator):
    chained = mean_var(integrator(FRAMES.astype(np.float32), length=100))
    assert (chained.shape, chained.dtype) == ((1, 2 * WIDTHS[integrator]), np.float32)


@every_integrator
@pytest.mark.parametrize("level", [0, -21.9, 1e8])
def test_silence_within_a_clip_gives_finite_values(integrator, level):
    frames = np.vstack([FRAMES[:200], np.full((200, 6), level)])
    assert np.isfinite(integrator(frames, length=100, hop=50)).all()


@every_integrator
@pytest.mark.parametrize(
    ("frames", "options", "message"),
    [
        (FRAMES[:99], {"length": 100}, "too short: 99 frames"),
        (FRAMES[:0], {}, "empty"),
        (FRAMES[:, 0], {}, r"shape \(frames, D\)"),
        (FRAMES * np.nan, {}, "NaN"),
        (FRAMES, {"length": 1.2}, "window length"),
        (FRAMES, {"length": 100, "hop": 0}, "window hop"),
    ],
)
def test_bad_input_is_named(integrator, frames, options, message):
    with pytest.raises(InputError, match=message):
        integrator(frames, **options)


def test_durations_round_to_the_nearest_frame():
    assert [frame_count(seconds, rate=22050) for seconds in (0.015, 0.0075)] == [331, 165]
    with pytest.raises(InputError, match="less than one frame"):
        frame_count(0.001, rate=100)

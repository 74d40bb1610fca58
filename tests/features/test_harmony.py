import numpy as np
import pytest

from timbrel.features.harmony import chord_changes, interval_content, melodic_steps


def played(*chords, frames):
    return np.repeat([np.isin(np.arange(12), notes) for notes in chords], frames, axis=0) * 1.0


@pytest.mark.parametrize("statistic", [chord_changes, interval_content, melodic_steps])
def test_key_and_level_do_not_matter(statistic):
    chroma = np.random.default_rng(0).random((60, 12)) ** 4
    moved = 7 * np.roll(chroma, 5, axis=1)
    np.testing.assert_allclose(statistic(moved), statistic(chroma), atol=1e-6)


def test_c_major_to_a_minor():
    changes = chord_changes(played((0, 4, 7), (9, 0, 4), frames=12))
    assert changes.sum() == pytest.approx(1)
    commonest = np.argwhere(changes > 0.1).tolist()
    assert commonest == [[0, 0, 0], [0, 1, 9], [1, 1, 0]]


def test_steps_of_a_rising_major_scale():
    steps = melodic_steps(played(*[(note,) for note in (0, 2, 4, 5, 7, 9, 11, 0)], frames=3))
    np.testing.assert_allclose(steps, [2 / 7, 5 / 7] + [0] * 9, atol=1e-6)


@pytest.mark.parametrize(
    ("notes", "term"), [((0, 4, 8), 3), ((0, 3, 6, 9), 4), ((0, 2, 4, 5, 7, 9, 11), 5)]
)
def test_each_term_answers_to_its_scale(notes, term):
    size, deviation, _, *held = interval_content(played(notes, frames=50))
    assert size.round(6).argmax() + 1 == term
    np.testing.assert_allclose(deviation, 0, atol=1e-9)
    np.testing.assert_allclose(np.array(held)[:, term - 1], 1, atol=1e-4)

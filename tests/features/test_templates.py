import numpy as np
import pytest
import synth
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import find_peaks
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline

from timbrel.errors import AudioError, InputError
from timbrel.features import templates
from timbrel.features.template_estimator import TemplateDescriptors


def noise(n, seed=0):
    return np.random.default_rng(seed).standard_normal(n)


def noise_templates(count, length):
    return templates.draw_templates([lambda: noise(50 * length)], n_templates=count, length=length)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_ten_copies_in_silence(dtype):
    drawn = noise_templates(2, 1024)
    y = np.tile(np.pad(2 * drawn[0], (0, 11025 - 1024)), 10).astype(dtype)
    found = templates.template_descriptors(y, drawn, sr=22050, threshold=0.3)
    assert_allclose(found, [10 / 5, 2, 0, 0.5, 0] + [0] * 5 + [0, 0, 1], atol=1e-5)


def test_identical_templates_overlap_wholly():
    found = templates.template_descriptors(noise(9000, 1), noise_templates(1, 128).repeat(2, 0))
    assert_array_equal(found[-3:], [1, 1, 2])


def test_overlap_falls_with_the_distance_to_the_nearest_onset():
    positions = [np.array([0, 1000]), np.array([25, 500, 950, 1075]), np.array([], int)]
    expected = [[1, (0.75 + 0.5) / 2, 0], [(0.75 + 0 + 0.5 + 0.25) / 4, 1, 0], [0, 0, 0]]
    assert_allclose(templates.overlaps(positions, length=100), expected)


@pytest.mark.parametrize("n", [100, 701, 702, 5000])
def test_onsets_equal_a_direct_correlation_and_scipy_s_peaks(n):
    y, drawn = noise(n, 2) * np.linspace(1, 3, n), noise_templates(3, 100)
    for template, onsets in zip(drawn, templates.find_onsets(y, drawn, threshold=0.1), strict=True):
        amplitudes = np.correlate(y, template)
        scores = amplitudes / np.sqrt(np.correlate(y**2, np.ones(100)))
        expected = find_peaks(np.r_[-1, scores, -1], height=0.1, distance=100)[0] - 1
        assert_array_equal(onsets.positions, expected)
        assert_allclose(onsets.amplitudes, amplitudes[expected])


def test_templates_are_sounding_pieces_of_different_clips():
    def unreadable():
        raise AudioError("not audio")

    clips = [np.r_[np.zeros(6400), noise(128, seed) + 3, np.zeros(6400)] for seed in range(4)]
    signals = [unreadable, lambda: np.ones(999), lambda: noise(5), *(clip.copy for clip in clips)]
    drawn = templates.draw_templates(signals, n_templates=4)
    assert_allclose(drawn.mean(axis=1), 0, atol=1e-12)
    assert_allclose(np.linalg.norm(drawn, axis=1), 1)
    pieces = [[clip[k : k + 128] for k in (6336, 6400, 6464)] for clip in clips]
    fits = np.array([np.corrcoef(drawn, own)[:4, 4:].max(axis=1) for own in pieces])
    assert np.isclose(fits, 1).sum(axis=1).tolist() == [1, 1, 1, 1]


def test_only_the_clips_drawn_are_read():
    read = []
    templates.draw_templates([lambda: read.append(1) or noise(999)] * 500)
    assert len(read) == 16


def test_silence_gives_zeros():
    silent = templates.draw_templates([lambda: np.zeros(999)])
    assert_array_equal(templates.template_descriptors(noise(999), silent), np.zeros(321))
    assert not templates.template_descriptors(np.zeros(999), noise_templates(16, 128)).any()


def test_the_transformer_draws_at_fit_and_reproducibly(tmp_path):
    clips = [synth.music("Rock"), synth.write(tmp_path / "a.wav", synth.music("Folk"))]
    with pytest.raises(NotFittedError):
        TemplateDescriptors().transform(clips)
    fitted = TemplateDescriptors().fit(clips)
    table = fitted.transform(clips)
    assert table.shape == (2, 321)
    assert_array_equal(fitted.transform(clips[1:]), table[1:])
    assert_array_equal(TemplateDescriptors().fit(clips).templates_, fitted.templates_)
    assert (TemplateDescriptors(random_state=1).fit(clips).templates_ != fitted.templates_).any()


@pytest.mark.filterwarnings("ignore:self.within_class_std_dev_")
def test_templates_tell_genres_apart_in_a_pipeline():
    genres = ["Ambient", "Techno"] * 6
    clips = [synth.music(genre, artist // 2) for artist, genre in enumerate(genres)]
    pipeline = make_pipeline(TemplateDescriptors(), NearestCentroid())
    assert cross_val_score(pipeline, clips, genres, cv=3).mean() > 0.8


@pytest.mark.parametrize(
    ("options", "clips", "cause"),
    [
        ({}, [np.zeros(9999)], "no clip holds readable sound"),
        ({}, "song.flac", "give a list"),
        ({}, [noise(9999), noise(80)], "clip 1: the audio is too short"),
        ({}, [noise(9999), noise(9999) * np.nan], "clip 1: the signal holds NaN"),
        ({"threshold": 2}, [noise(9999)], "threshold"),
        ({"sr": 0}, [noise(9999)], "sr must"),
        ({"n_templates": 0}, [noise(9999)], "n_templates"),
    ],
)
def test_bad_input_is_named(options, clips, cause):
    with pytest.raises(InputError, match=cause):
        TemplateDescriptors(**options).fit_transform(clips)

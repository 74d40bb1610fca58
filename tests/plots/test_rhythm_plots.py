import numpy as np
import pytest
import synth
from numpy.testing import assert_allclose, assert_array_equal
from rhythm_oracle import pulsing_noise

from timbrel.errors import InputError
from timbrel.features.rhythm_analysis import RhythmAnalysis
from timbrel.plots import rhythm as plots

SEGMENT = 2**16 / 11025


def test_a_pattern_s_peak_is_drawn_at_its_band_and_frequency():
    (image,) = plots.plot_rhythm_pattern(np.eye(1440)[560]).axes[0].images
    left, right, bottom, top = image.get_extent()
    (band,), (column,) = np.nonzero(image.get_array())
    assert (band, bottom, top, image.origin) == (8, 0, 24, "lower")
    assert left + (column + 0.5) * (right - left) / 60 == pytest.approx(24 / SEGMENT)
    assert image.axes.get_xlabel() == "Modulation frequency (Hz)"
    assert [tick.get_text() for tick in image.axes.get_yticklabels()][:3] == ["0", "400", "920"]


def test_each_statistic_has_a_labelled_panel():
    skewness = plots.plot_ssd(np.arange(140)).axes[2]
    assert skewness.get_xlabel() == "Skewness"
    assert [bar.get_width() for bar in skewness.patches] == list(range(40, 60))


def test_the_histogram_has_a_bar_for_each_frequency():
    bars = plots.plot_rhythm_histogram(np.arange(60)).axes[0].patches
    assert_allclose([bar.get_center()[0] for bar in bars], np.arange(1, 61) / SEGMENT)
    assert [bar.get_height() for bar in bars] == list(range(60))


def test_the_sonogram_keeps_true_time_and_leaves_unused_segments_blank():
    analysis = RhythmAnalysis(pulsing_noise(46, 11025), sr=11025, step=4)
    (image,) = plots.plot_analysis(analysis, ["sonogram"], start=10).axes[0].images
    assert_allclose(image.get_extent()[:2], [10 + SEGMENT, 10 + 6 * SEGMENT])
    assert image.get_array().mask[0, ::512].tolist() == [False, True, True, True, False]
    assert_array_equal(image.get_array()[:, 4 * 512 : -1].T, analysis.sonograms[1])


@pytest.mark.parametrize(
    "plot",
    [plots.plot_sonogram, plots.plot_rhythm_pattern, plots.plot_ssd, plots.plot_rhythm_histogram],
)
def test_a_wrong_shape_is_refused(plot):
    with pytest.raises(InputError, match="not"):
        plot(np.ones(100))


def test_the_command_draws_all_four_and_shows_any_file_name_as_text(run, tmp_path):
    song = synth.write(tmp_path / "$^^$ 音.wav", synth.music(seconds=6.0))
    assert run("plot", song, "-o", tmp_path / "out.svg").status == 0
    drawn = (tmp_path / "out.svg").read_text(encoding="utf-8")
    for text in song.name, "Time (s)", "Rhythm Pattern", "Kurtosis", "Rhythm Histogram":
        assert text in drawn


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (
            ["-o", "out.png"],
            1,
            "a.wav: the audio is too short: 4.00 s, and rhythm features need 5.95",
        ),
        (["-o", "a.wav"], 2, "must end in .png"),
        (["-o", "out.png", "--features", "mfcc"], 2, "sonogram, rp, ssd, rh"),
        (["-o", "out.png", "--start", 5, "--end", 2], 2, "before --end"),
    ],
)
def test_a_call_that_fails_says_why_and_writes_nothing(
    run, tmp_path, monkeypatch, arguments, status, message
):
    monkeypatch.chdir(tmp_path)
    before = synth.write("a.wav").read_bytes()
    ran = run("plot", "a.wav", *arguments)
    assert (ran.status, message in ran.err) == (status, True), ran.err
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]

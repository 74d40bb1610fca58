import io
import wave

import numpy as np
import pytest
from synth import FORMATS

from timbrel.audio.encode import write_audio
from timbrel.audio.transcode import HEADER_BYTES, Wave


def sweep(sr, seconds=4):
    """Left rises from 200 Hz by 200 Hz a second, so its pitch tells the time. Right is 3 kHz."""
    t = np.arange(seconds * sr) / sr
    return 0.4 * np.sin(2 * np.pi * np.column_stack([200 * t + 100 * t**2, 3000 * t]))


def read(sound, first=0, stop=None):
    return b"".join(sound.read(first, sound.size if stop is None else stop))


def samples(data):
    return np.frombuffer(data, "<i2").reshape(-1, 2) / 2**15


def pitches_at(sound, seconds):
    first = HEADER_BYTES + 4 * round((seconds - 0.05) * sound.sr)
    y = samples(read(sound, first, first + 4 * (sound.sr // 10)))
    return np.abs(np.fft.rfft(y, sound.sr, axis=0)).argmax(axis=0)


@pytest.fixture
def flac(tmp_path):
    write_audio(tmp_path / "a.flac", sweep(44100), sr=44100)
    return str(tmp_path / "a.flac")


@pytest.mark.parametrize("name", FORMATS)
def test_an_offset_is_a_time_in_every_format(name, tmp_path):
    suffix, codec, sr = FORMATS[name]
    path = str(tmp_path / f"a{suffix}")
    write_audio(path, sweep(sr), sr=sr, codec=codec, bit_rate=160_000)
    slack = 20 if name == "wma" else 2  # 2 Hz are 10 ms; WMA's own times are up to 93 ms out
    assert pitches_at(Wave.of(path, 0, 4), 2.5) == pytest.approx([700, 3000], abs=slack)
    assert pitches_at(Wave.of(path, 1, 3), 0.5) == pytest.approx([500, 3000], abs=slack)


def test_a_cue_entry_is_a_valid_wav_with_exactly_its_samples(flac):
    with wave.open(io.BytesIO(read(Wave.of(flac, 1, 3)))) as file:
        assert (file.getframerate(), file.getnchannels(), file.getnframes()) == (44100, 2, 88200)
        found = samples(file.readframes(88200))
    assert np.abs(found - sweep(44100)[44100:132300]).max() < 1e-4


def test_ranges_cut_anywhere_join_up(flac):
    sound = Wave.of(flac, 0, 4)
    cuts = [0, 1, 43, 44, 47, 100_001, 400_002, sound.size - 1, sound.size]
    assert b"".join(map(read, [sound] * 8, cuts, cuts[1:])) == read(sound)


def test_a_file_that_ends_early_is_filled_with_silence(flac):
    sound = Wave.of(flac, 0, 9)
    data = read(sound)
    assert len(data) == sound.size
    assert not samples(data[HEADER_BYTES:])[4 * 44100 :].any()


def test_rates_that_browsers_or_the_header_cannot_hold_are_lowered(tmp_path, flac):
    write_audio(tmp_path / "high.wav", sweep(192_000, 2), sr=192_000)
    high = Wave.of(str(tmp_path / "high.wav"), 0, 2)
    assert (high.sr, *pitches_at(high, 1)) == pytest.approx((48000, 400, 3000), abs=1)
    assert Wave.of(flac, 0, 10 * 3600).sr == 22050


@pytest.mark.parametrize("scale", [1, 2**15])
def test_mono_floats_keep_their_level_on_either_scale(tmp_path, scale):
    y = sweep(22050, 1)[:, 0]
    write_audio(tmp_path / "a.wav", scale * y, sr=22050, codec="pcm_f32le")
    found = samples(read(Wave.of(str(tmp_path / "a.wav"), 0, 1), HEADER_BYTES))
    assert np.abs(found - y[:, None]).max() < 1e-4


def test_a_centre_channel_reaches_both_ears(tmp_path):
    y = np.outer(sweep(44100, 1)[:, 1], [0, 0, 1, 0, 0, 0])
    write_audio(tmp_path / "a.flac", y, sr=44100, layout="5.1")
    assert pitches_at(Wave.of(str(tmp_path / "a.flac"), 0, 1), 0.5).tolist() == [3000, 3000]


def test_a_chained_ogg_is_entered_at_the_right_place(tmp_path):
    links = [tmp_path / "1.opus", tmp_path / "2.opus"]
    for link, y in zip(links, np.split(sweep(48000), 2), strict=True):
        write_audio(link, y, sr=48000, codec="libopus")
    (tmp_path / "a.opus").write_bytes(b"".join(link.read_bytes() for link in links))
    assert pitches_at(Wave.of(str(tmp_path / "a.opus"), 0, 4), 3)[0] == pytest.approx(800, abs=10)

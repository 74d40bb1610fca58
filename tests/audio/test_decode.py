import struct

import numpy as np
import pytest
import synth
from scipy.io import wavfile

from timbrel.audio.decode import load
from timbrel.audio.encode import write_audio
from timbrel.errors import AudioError, InputError

SR = 22050


def sine(hz, seconds=2.0, sr=SR):
    return 0.5 * np.sin(2 * np.pi * hz * np.arange(round(seconds * sr)) / sr)


def assert_is_sine(y, hz, amplitude=0.5):
    middle = y[SR // 2 :][:SR]
    spectrum = 2 * np.abs(np.fft.rfft(middle)) / SR
    assert spectrum.argmax() == hz
    assert spectrum.max() == pytest.approx(amplitude, rel=0.06)


@pytest.mark.parametrize("name", synth.FORMATS)
def test_every_format_gives_the_tone_it_holds(tmp_path, name):
    y = load(synth.write_as(name, tmp_path / "tone", sine(440)), sr=SR)
    assert y.dtype == np.float32
    assert len(y) / SR == pytest.approx(2, abs=0.1)
    assert_is_sine(y, 440)


@pytest.mark.parametrize(
    ("dtype", "scale", "zero"),
    [("u1", 2**7, 128), ("i2", 2**15, 0), ("i4", 2**31, 0), ("f8", 1, 0)],
)
def test_samples_are_the_mean_of_the_channels(tmp_path, dtype, scale, zero):
    stored = (np.column_stack([sine(440), sine(1000)]) * scale + zero).astype(dtype)
    wavfile.write(tmp_path / "a.wav", SR, stored)
    expected = (stored.astype(float) - zero).mean(axis=1) / scale
    np.testing.assert_allclose(load(tmp_path / "a.wav", sr=SR), expected, atol=1e-6)


@pytest.mark.parametrize("rate", [8000, 48000, 192000])
def test_any_rate(tmp_path, rate):
    assert_is_sine(load(synth.write(tmp_path / "a.flac", sine(440, sr=rate), sr=rate), sr=SR), 440)


def test_opposed_channels_do_not_cancel(tmp_path):
    path = synth.write(tmp_path / "a.flac", np.column_stack([sine(440), -sine(440)]))
    assert_is_sine(load(path, sr=SR), 440)


def test_surround_with_only_a_centre(tmp_path):
    write_audio(tmp_path / "a.flac", np.outer(sine(440), np.eye(6)[2]), sr=SR, layout="5.1")
    assert_is_sine(load(tmp_path / "a.flac", sr=SR), 440, 0.5 / 6)


def test_the_first_of_two_audio_streams_is_used(tmp_path):
    import av

    with av.open(tmp_path / "two.mka", "w") as container:
        streams = [container.add_stream("flac", SR, layout="mono") for _ in range(2)]
        for stream, hz in zip(streams, (440, 880), strict=True):
            frame = av.AudioFrame.from_ndarray(sine(hz)[None].astype("f4"), "fltp", "mono")
            frame.sample_rate, frame.pts = SR, 0
            container.mux([*stream.encode(frame), *stream.encode(None)])
    assert_is_sine(load(tmp_path / "two.mka", sr=SR), 440)


@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e30])
def test_impossible_samples_become_zero(tmp_path, bad):
    y = sine(440).astype(np.float32)
    y[1000] = bad
    wavfile.write(tmp_path / "a.wav", SR, y)
    y[1000] = 0
    np.testing.assert_array_equal(load(tmp_path / "a.wav", sr=SR), y)


@pytest.mark.parametrize("name", ["mp3", "flac", "aac", "opus", "wav", "wavpack", "alac"])
def test_a_stretch_equals_that_part_of_the_whole(tmp_path, name):
    path = synth.write_as(name, tmp_path / "a", synth.music("Folk"))
    sr = synth.FORMATS[name][2]
    part, expected = load(path, sr=sr, start=2, end=3), load(path, sr=sr)[2 * sr : 3 * sr]
    assert np.linalg.norm(part - expected) < 0.03 * np.linalg.norm(expected)


def test_the_rate_may_change_midway(tmp_path):
    parts = [synth.write(tmp_path / f"{r}.mp3", sine(440, sr=r), sr=r) for r in (44100, 32000)]
    (tmp_path / "both.mp3").write_bytes(b"".join(part.read_bytes() for part in parts))
    y = load(tmp_path / "both.mp3", sr=SR)
    assert len(y) / SR == pytest.approx(4, abs=0.2)
    assert_is_sine(y, 440)
    assert_is_sine(y[-2 * SR :], 440)


def test_damage_costs_only_its_packets(tmp_path):
    path = synth.write_as("mp3", tmp_path / "a")
    data = bytearray(path.read_bytes())
    data[30_000:34_000] = np.random.default_rng(0).bytes(4000)
    path.write_bytes(data)
    assert 3.6 < len(load(path, sr=SR)) / SR <= 4.1


def test_a_name_is_never_a_protocol_and_a_script_is_never_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    synth.write("x.flac", sine(880))
    synth.write("concat:x.flac", sine(440))
    assert_is_sine(load("concat:x.flac", sr=SR), 440)
    (tmp_path / "script.mp3").write_text("ffconcat version 1.0\nfile x.flac\n")
    with pytest.raises(AudioError, match=r"script\.mp3: not audio"):
        load("script.mp3", sr=SR)


def test_a_tag_that_is_not_utf8_does_not_stop_decoding(tmp_path):
    path = synth.write(tmp_path / "a.wav", sine(440))
    info = b"INFOIART" + struct.pack("<I", 4) + b"Zo\xeb\0"
    path.write_bytes(path.read_bytes() + b"LIST" + struct.pack("<I", len(info)) + info)
    assert_is_sine(load(path, sr=SR), 440)


def test_errors_name_the_cause(tmp_path):
    with pytest.raises(AudioError, match=r"gone\.mp3: No such file"):
        load(tmp_path / "gone.mp3", sr=SR)
    with pytest.raises(InputError, match="start < end"):
        load(synth.write(tmp_path / "a.wav"), sr=SR, start=2, end=1)

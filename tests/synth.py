"""Synthetic music in any format, for tests."""

from functools import cache
from pathlib import Path

import numpy as np
import soxr

from timbrel.audio.encode import write_audio
from timbrel.demo import SAMPLE_RATE, synthesise

# Name -> (suffix, codec, sample rate).
FORMATS = {
    "mp3": (".mp3", "libmp3lame", 44100),
    "flac": (".flac", "flac", 44100),
    "aac": (".m4a", "aac", 44100),
    "alac": (".m4a", "alac", 44100),
    "vorbis": (".ogg", "vorbis", 44100),
    "opus": (".opus", "libopus", 48000),
    "wav": (".wav", "pcm_s16le", 44100),
    "aiff": (".aiff", "pcm_s16be", 44100),
    "au": (".au", "pcm_s16be", 44100),
    "wma": (".wma", "wmav2", 44100),
    "wavpack": (".wv", "wavpack", 44100),
}


@cache
def music(genre="Rock", artist=0, track=0, seconds=4.0):
    """Mono samples at SAMPLE_RATE. Genres: Ambient, Folk, Rock and Techno."""
    y = synthesise(genre, artist=artist, track=track, seconds=seconds).astype(np.float32)
    y.flags.writeable = False
    return y


def write(path, y=None, *, sr=SAMPLE_RATE, **tags):
    """Write samples as they are, in the format of the suffix."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_audio(path, music() if y is None else y, sr=sr, tags=tags)
    return path


def write_as(name, stem, y=None, **tags):
    """Write samples at SAMPLE_RATE as a stereo file in one of FORMATS."""
    suffix, codec, sr = FORMATS[name]
    y = soxr.resample(music() if y is None else y, SAMPLE_RATE, sr)
    path = Path(f"{stem}{suffix}")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_audio(path, np.column_stack([y, y]), sr=sr, tags=tags, codec=codec, bit_rate=160_000)
    return path

"""Writing samples as an audio file, in the format that the name's suffix implies."""

import os
from collections.abc import Mapping

import av
import numpy as np

from timbrel.arrays import Floats


def write_audio(
    path: str | os.PathLike[str],
    y: Floats,
    *,
    sr: int,
    tags: Mapping[str, str] = {},
    codec: str | None = None,
    bit_rate: int | None = None,
    layout: str | None = None,
) -> None:
    """`y` is (samples,) or (samples, channels), in [-1, 1]."""
    planes = np.ascontiguousarray(np.atleast_2d(y.T), np.float32)
    layout = layout or ("mono", "stereo")[len(planes) - 1]
    with av.open(f"file:{os.fspath(path)}", "w") as container:
        container.metadata.update(tags)
        stream = container.add_stream(codec or container.default_audio_codec, sr, layout=layout)
        assert isinstance(stream, av.AudioStream)
        stream.codec_context.options = {"strict": "experimental"}  # allows FFmpeg's own Vorbis
        if bit_rate:
            stream.codec_context.bit_rate = bit_rate
        frame = av.AudioFrame.from_ndarray(planes, "fltp", layout)
        frame.sample_rate, frame.pts = sr, 0
        container.mux(stream.encode(frame))
        container.mux(stream.encode(None))

"""The stretches of a track that are analysed: a few windows or all of it, without silence."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from timbrel.arrays import Floats
from timbrel.audio.decode import AudioFile, joined
from timbrel.errors import AudioError

SHORTEST_SECONDS = 1.0
_SILENT_SWING = 5e-4  # peak to peak: 16 steps of 16-bit audio, well above dither
_CELL_SECONDS = 0.05
_LONGEST_REST_SECONDS = 2.0  # shorter silences are part of the music
_LEAST_SOUND_IN_WINDOW = 0.6
_QUALITY = "MQ"


@dataclass(frozen=True)
class Excerpts:
    """How to excerpt a track: `count` windows of `seconds` at `sr` Hz, or the whole in such."""

    sr: int
    count: int
    seconds: float
    whole: bool = False

    def of(self, file: AudioFile, start: float, end: float) -> Iterator[Floats]:
        """Mono windows from between two times. Raises AudioError if they hold too little sound."""
        if self.whole or end - start <= self.count * self.seconds:
            return self._all(file, start, end)
        return iter(self._by_seeking(file, start, end) or self._by_thinning(file, start, end))

    def _sound(self, file: AudioFile, start: float, end: float) -> Iterator[Floats]:
        blocks = file.blocks(sr=self.sr, start=start, end=end, quality=_QUALITY)
        return without_silence(blocks, sr=self.sr)

    def _all(self, file: AudioFile, start: float, end: float) -> Iterator[Floats]:
        length = round(self.seconds * self.sr)
        held: deque[Floats] = deque()
        held_samples = 0
        for block in self._sound(file, start, end):
            held.append(block)
            held_samples += len(block)
            # Enough is held back that the last windows come out nearly full, not as a stub.
            while held_samples > self.count * length:
                yield _take(held, length)
                held_samples -= length
        if held_samples < SHORTEST_SECONDS * self.sr:
            short = held_samples or end - start < SHORTEST_SECONDS
            raise AudioError("too short: under a second of sound" if short else "silent")
        yield from np.array_split(joined(held), math.ceil(held_samples / length))

    def _by_seeking(self, file: AudioFile, start: float, end: float) -> list[Floats] | None:
        if not file.seekable:
            return None
        windows = []
        for index in range(self.count):
            at = start + (end - start) * (index + 0.5) / self.count - self.seconds / 2
            windows.append(joined(self._sound(file, at, at + self.seconds)))
            if len(windows[-1]) < _LEAST_SOUND_IN_WINDOW * self.seconds * self.sr:
                return None
        return windows

    def _by_thinning(self, file: AudioFile, start: float, end: float) -> list[Floats]:
        """Evenly spread windows of the sound, whose length is not known until it ends."""
        kept: list[Floats] = []
        stride = 1
        for index, window in enumerate(self._all(file, start, end)):
            if index % stride == 0:
                kept.append(window)
            if len(kept) == 8 * self.count:
                kept, stride = kept[::2], 2 * stride
        if len(kept) <= 2 * self.count - 1:
            return kept
        return [kept[int(len(kept) * (index + 0.5) / self.count)] for index in range(self.count)]


def _take(blocks: deque[Floats], samples: int) -> Floats:
    parts = []
    while len(blocks[0]) < samples:
        parts.append(blocks.popleft())
        samples -= len(parts[-1])
    parts.append(blocks[0][:samples])
    blocks[0] = blocks[0][samples:]
    return joined(parts)


def without_silence(blocks: Iterable[Floats], *, sr: int) -> Iterator[Floats]:
    """The same samples less leading and trailing silence, and silences of two seconds or more."""
    cell, longest_rest = round(_CELL_SECONDS * sr), _LONGEST_REST_SECONDS * sr
    partial = np.empty(0, np.float32)
    rest: list[Floats] = []
    rest_samples = math.inf  # so that leading silence is dropped, however short
    for block in blocks:
        y = np.concatenate([partial, block])
        y, partial = np.split(y, [len(y) - len(y) % cell])
        if not len(y):
            continue
        sounding = np.ptp(y.reshape(-1, cell), axis=1) > _SILENT_SWING
        changes = np.flatnonzero(sounding[1:] != sounding[:-1]) + 1
        for run, sounds in zip(np.split(y, changes * cell), sounding[[0, *changes]], strict=True):
            if sounds:
                yield from rest
                yield run
                rest, rest_samples = [], 0
            else:
                rest_samples += len(run)
                rest = [*rest, run] if rest_samples < longest_rest else []

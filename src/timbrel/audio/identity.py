"""A recording's true length, and a name for it that ignores tags and file names."""

import hashlib
import os
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from timbrel.audio.decode import AudioFile, opened
from timbrel.errors import AudioError

_READ_WHOLE_BELOW_SECONDS = 60
_PLACES, _PACKETS_PER_PLACE = 8, 3
_OGG_LONGEST_PAGE = 65307
_OGG_SERIAL = slice(14, 18)


@dataclass(frozen=True)
class Identity:
    recording: str  # a hash of the length and of audio packets from across the file
    seconds: float


def identify(file: AudioFile) -> Identity:
    """Measures the file rather than trust its header, and notes in it whether seeking works."""
    if file.container.format.name == "ogg" and _is_chained(file.path):
        file.seekable = False
    long = file.stated_seconds >= _READ_WHOLE_BELOW_SECONDS
    found = (_by_sampling(file) if long else None) or _by_reading_all(file)
    if found.seconds <= 0:
        raise AudioError("no audio that can be decoded")
    return found


def recording_id(path: str | os.PathLike[str]) -> str:
    with opened(path) as file:
        return identify(file).recording


def _by_sampling(file: AudioFile) -> Identity | None:
    if not file.seek(file.stated_seconds - 1):
        return None
    ends = (p.pts + (p.duration or 0) for p in file.packets() if p.pts is not None)
    last_tick = max(ends, default=None)
    # A header's estimate moves with the size of the tags, so only the true length may decide.
    if last_tick is None or file.seconds_at(last_tick) < _READ_WHOLE_BELOW_SECONDS:
        return None
    seconds = file.seconds_at(last_tick)
    digest = hashlib.sha256(f"{seconds:.3f}".encode())
    for place in range(_PLACES):
        at = seconds * (place + 0.5) / _PLACES
        if not file.seek(at):
            return None
        later = (p for p in file.packets() if p.pts is not None and file.seconds_at(p.pts) >= at)
        for packet in islice(later, _PACKETS_PER_PLACE):
            digest.update(packet)
    return Identity(digest.hexdigest()[:32], seconds)


def _by_reading_all(file: AudioFile) -> Identity:
    file.seek(0)
    digest, held = hashlib.sha256(), b""
    ticks, end = 0, None
    for packet in file.packets():
        if packet.size:
            digest.update(held)  # all but the last packet, to which a trailing tag may cling
            held = bytes(packet)
            # Vorbis durations do not add up, and times start anew in each link of a chain.
            start = (end or 0) if packet.pts is None else packet.pts
            if end is not None and abs(start - end) * file.tick < 1:
                ticks += start - end
            ticks += packet.duration or 0
            end = start + (packet.duration or 0)
    digest.update(str(ticks).encode())
    return Identity(digest.hexdigest()[:32], ticks * file.tick or file.stated_seconds)


def _is_chained(path: str) -> bool:
    """Whether an Ogg file ends in another stream than it starts with, which defeats seeking."""
    with Path(path).open("rb") as file:
        first_page = file.read(_OGG_SERIAL.stop)
        file.seek(max(0, file.seek(0, os.SEEK_END) - _OGG_LONGEST_PAGE))
        tail = file.read()
    return tail[tail.rfind(b"OggS\0") :][_OGG_SERIAL] != first_page[_OGG_SERIAL]

"""All that a scan does with one file. This runs in a worker and never touches the store."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from timbrel.arrays import Floats
from timbrel.audio.find import Found
from timbrel.errors import AudioError
from timbrel.library.descriptions import Span
from timbrel.library.recipe import Recipe

if TYPE_CHECKING:
    from timbrel.audio.cue import CueEntry
    from timbrel.audio.tags import Tags

LONGEST_HOURS = 24
_SKETCH_BITS = 1 << 17


@dataclass(frozen=True)
class Job:
    file: Found
    recipe: Recipe
    entries: tuple["CueEntry", ...] = ()
    known: bytes = b""  # a sketch of the recordings that need no describing
    only: dict[Span, list[str]] | None = None  # what is lacking, where that has been looked up


@dataclass(frozen=True)
class Analysis:
    recording: str
    seconds: float
    tags: "Tags"
    spans: list[Span]  # one for each cue entry, or the whole file
    described: dict[Span, dict[str, Floats] | str]  # values, or why there are none


def sketch(recordings: Iterable[str]) -> bytes:
    """A Bloom filter small enough to go with every job. A false hit costs a second job."""
    bits = bytearray(_SKETCH_BITS // 8)
    for recording in recordings:
        byte, mask = _bit(recording)
        bits[byte] |= mask
    return bytes(bits)


def _bit(recording: str) -> tuple[int, int]:
    byte, bit = divmod(int(recording[:8], 16) % _SKETCH_BITS, 8)
    return byte, 1 << bit


def analyse(job: Job) -> Analysis:
    from timbrel.audio.decode import AudioFile
    from timbrel.audio.identity import identify
    from timbrel.audio.tags import read_tags

    if job.file.size == 0:
        raise AudioError("an empty file")
    with AudioFile(job.file.path) as file:
        tags = read_tags(file.path, file.metadata)
        identity = identify(file)
        seconds = round(identity.seconds, 3)
        if seconds > LONGEST_HOURS * 3600:
            raise AudioError(f"longer than {LONGEST_HOURS} hours, the limit for one file")
        spans = [
            (entry.start, max(entry.start, min(entry.end or seconds, seconds)))
            for entry in job.entries
        ] or [(0.0, seconds)]
        byte, mask = _bit(identity.recording)
        wanted = job.only or dict.fromkeys(spans, list(job.recipe.versions))  # noqa: RUF024
        described: dict[Span, dict[str, Floats] | str] = {}
        if not (job.known and job.known[byte] & mask):
            for span in filter(wanted.__contains__, spans):
                try:
                    described[span] = job.recipe.describe(file, *span, wanted[span])
                except AudioError as error:
                    described[span] = str(error)
    return Analysis(identity.recording, seconds, tags, spans, described)

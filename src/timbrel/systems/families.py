"""What the default description of a track consists of. Imports nothing heavy: queries read it."""

from dataclasses import dataclass

SAMPLE_RATE = 22050
WINDOWS = 4
WINDOW_SECONDS = 12.0


@dataclass(frozen=True)
class Family:
    """A group of values that is computed, stored, versioned and weighted as one."""

    version: int  # raised at every change of the values, so that a scan recomputes them
    size: int
    weight: float  # its share of the distance when a field is learned, before any labels are seen
    similarity_weight: float


FAMILIES: dict[str, Family] = {
    "envelope": Family(version=1, size=20, weight=0.5, similarity_weight=1.0),
    "timbre": Family(version=1, size=210, weight=1.0, similarity_weight=1.0),
    "loudness": Family(version=1, size=140, weight=1.0, similarity_weight=1.0),
}

# The versions of the values that are estimated beside the description.
ESTIMATES: dict[str, int] = {"fingerprint": 1}

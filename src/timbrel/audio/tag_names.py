"""Which kind of tag a file holds, and what each kind calls each field."""

from collections.abc import Mapping
from typing import BinaryIO, Literal

from timbrel.audio.id3_bytes import tag_size

Container = Literal["mpeg", "wave", "aiff", "dsf", "flac", "ogg", "mp4", "asf", "ape"]
Scheme = Literal["id3", "vorbis", "mp4", "asf", "ape"]

SCHEMES: Mapping[Container, Scheme] = {
    "mpeg": "id3",
    "wave": "id3",
    "aiff": "id3",
    "dsf": "id3",
    "flac": "vorbis",
    "ogg": "vorbis",
    "mp4": "mp4",
    "asf": "asf",
    "ape": "ape",
}
MARK = "TIMBREL_"
MP4_FREEFORM = "----:com.apple.iTunes:"
CUSTOM_PREFIX: Mapping[Scheme, str] = {
    "id3": "TXXX:",
    "vorbis": "",
    "mp4": MP4_FREEFORM,
    "asf": "",
    "ape": "",
}

# The first name is the one written; all are read, in any letter case. FFmpeg's own names for
# what it finds in any container are among the Vorbis ones.
NAMES: Mapping[Scheme, Mapping[str, tuple[str, ...]]] = {
    "id3": {
        "artist": ("TPE1",),
        "album_artist": ("TPE2",),
        "album": ("TALB",),
        "title": ("TIT2",),
        "genre": ("TCON",),
        "mood": ("TMOO", "TXXX:MOOD"),
        "bpm": ("TBPM", "TXXX:BPM"),
        "key": ("TKEY", "TXXX:INITIALKEY"),
    },
    "vorbis": {
        "artist": ("ARTIST",),
        "album_artist": ("ALBUMARTIST", "ALBUM ARTIST", "ALBUM_ARTIST"),
        "album": ("ALBUM",),
        "title": ("TITLE",),
        "genre": ("GENRE",),
        "mood": ("MOOD",),
        "bpm": ("BPM",),
        "key": ("INITIALKEY", "KEY", "INITIAL_KEY"),
    },
    "mp4": {
        "artist": ("©ART",),
        "album_artist": ("aART",),
        "album": ("©alb",),
        "title": ("©nam",),
        "genre": ("©gen",),
        "mood": (f"{MP4_FREEFORM}MOOD",),
        "bpm": ("tmpo", f"{MP4_FREEFORM}BPM"),
        "key": (f"{MP4_FREEFORM}initialkey", f"{MP4_FREEFORM}KEY"),
    },
    "asf": {
        "artist": ("Author",),
        "album_artist": ("WM/AlbumArtist",),
        "album": ("WM/AlbumTitle",),
        "title": ("Title",),
        "genre": ("WM/Genre",),
        "mood": ("WM/Mood",),
        "bpm": ("WM/BeatsPerMinute",),
        "key": ("WM/InitialKey",),
    },
    "ape": {
        "artist": ("Artist",),
        "album_artist": ("Album Artist", "AlbumArtist", "Album_Artist"),
        "album": ("Album",),
        "title": ("Title",),
        "genre": ("Genre",),
        "mood": ("Mood",),
        "bpm": ("BPM",),
        "key": ("INITIALKEY", "Key"),
    },
}

_SIGNATURES: tuple[tuple[int, bytes, Container], ...] = (
    (0, b"fLaC", "flac"),
    (0, b"OggS", "ogg"),
    (4, b"ftyp", "mp4"),
    (8, b"WAVE", "wave"),
    (8, b"AIF", "aiff"),
    (0, b"DSD ", "dsf"),
    (0, b"\x30\x26\xb2\x75", "asf"),
    (0, b"wvpk", "ape"),
    (0, b"MAC ", "ape"),
    (0, b"MPCK", "ape"),
    (0, b"MP+", "ape"),
    (0, b"TTA1", "ape"),
)


def container_of(file: BinaryIO) -> Container | None:
    """Tells by content, since names lie. None for a format with no tags that mutagen knows."""
    file.seek(0)
    head = file.read(12)
    has_id3 = head.startswith(b"ID3")
    if has_id3:
        file.seek(tag_size(head))
        head = file.read(12)
    file.seek(0)
    for offset, signature, container in _SIGNATURES:
        if head.startswith(signature, offset):
            return container
    starts_a_frame = head.lstrip(b"\0")[:1] in (b"\xff", b"")
    return "mpeg" if has_id3 or starts_a_frame else None


def mark_name(scheme: Scheme, field: str) -> str:
    return f"{CUSTOM_PREFIX[scheme]}{MARK}{field.upper()}"

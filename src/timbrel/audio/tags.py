"""Reading tags. A tag that cannot be read counts as absent; it never costs the file."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import mutagen
from mutagen import (
    aiff,
    apev2,
    asf,
    dsf,
    flac,
    id3,
    mp4,
    oggflac,
    oggopus,
    oggspeex,
    oggvorbis,
    wave,
)

from timbrel.audio.id3_bytes import without_bulk
from timbrel.audio.tag_names import NAMES, SCHEMES, Container, Scheme, container_of, mark_name

_OGG_KINDS = [oggvorbis.OggVorbis, oggopus.OggOpus, oggflac.OggFLAC, oggspeex.OggSpeex]
_ID3_HOLDERS = {"wave": wave.WAVE, "aiff": aiff.AIFF, "dsf": dsf.DSF}
_OTHER_HOLDERS = {"flac": flac.FLAC, "mp4": mp4.MP4, "asf": asf.ASF, "ape": apev2.APEv2File}
_ID3_GENRES = {str(number): name for number, name in enumerate(id3.TCON.GENRES)} | {
    "RX": "Remix",
    "CR": "Cover",
    "255": "",  # ID3v1's "no genre"
}
_ID3_REFERENCE = re.compile(r"\((\d{1,3}|RX|CR)\)")
_BPM = re.compile(r"\d{1,3}(?:[.,]\d+)?(?!\d)")
_SURROGATE = re.compile("[\ud800-\udfff]")
_FIELD_OF = {
    scheme: {name.lower(): field for field, names in fields.items() for name in names}
    for scheme, fields in NAMES.items()
}


@dataclass(frozen=True)
class Tags:
    artist: str | None = None
    album_artist: str | None = None
    album: str | None = None
    title: str | None = None
    genres: tuple[str, ...] = ()
    moods: tuple[str, ...] = ()
    bpm: float | None = None
    key: str | None = None  # as tagged: "Am", "8A", "A minor"
    # Field (lower case) -> the values that its TIMBREL_<FIELD> mark says were only suggested.
    written: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


def read_tags(path: str, container_metadata: Mapping[str, str]) -> Tags:
    """A file's tags, with FFmpeg's view of it (keys in lower case) filling any gaps."""
    return tags_from(read_fields(path, container_metadata))


def read_fields(path: str, container_metadata: Mapping[str, str]) -> dict[str, tuple[str, ...]]:
    """The text of each field that is not empty. A field's mark goes under `*field`."""
    found: dict[str, tuple[str, ...]] = {}
    # mutagen meets damaged tags with errors of every type, not only its own.
    with suppress(Exception), Path(path).open("rb") as file:
        container = container_of(file)
        # FFmpeg reports Vorbis comments whole, so the cover art need not be read a second time.
        if container and not (container_metadata and SCHEMES[container] == "vorbis"):
            with suppress(Exception):
                found = _fields(SCHEMES[container], _items(file, container))
        if container == "mpeg" and "genre" not in found:
            found = _fields("ape", _items(file, "ape")) | found
    # FFmpeg passes on ID3's "no genre" as text.
    reported = ((name, [text]) for name, text in container_metadata.items() if text != "(255)")
    return _fields("vorbis", reported) | found


def tags_from(found: Mapping[str, tuple[str, ...]]) -> Tags:
    def text(name: str) -> str | None:
        return "; ".join(found.get(name, ())) or None

    bpm = _BPM.match(text("bpm") or "")
    return Tags(
        artist=text("artist"),
        album_artist=text("album_artist"),
        album=text("album"),
        title=text("title"),
        genres=found.get("genre", ()),
        moods=found.get("mood", ()),
        bpm=(float(bpm[0].replace(",", ".")) or None) if bpm else None,
        key=text("key"),
        written={name[1:]: values for name, values in found.items() if name.startswith("*")},
    )


def split_values(texts: Iterable[str]) -> tuple[str, ...]:
    """The distinct values in some texts. Only `;` separates: `Drum & Bass` is one genre."""
    parts = (part.strip() for text in texts for part in text.split(";"))
    return tuple(dict.fromkeys(filter(None, parts)))


def load(file: BinaryIO, container: Container) -> Any:
    """mutagen's view of a file; for MPEG audio, just the text of its ID3 tags."""
    file.seek(0)
    if container == "mpeg":
        try:
            return id3.ID3(without_bulk(file), translate=False)
        except id3.ID3NoHeaderError:
            return id3.ID3()
    if container in _ID3_HOLDERS:
        return _ID3_HOLDERS[container](file, translate=False)
    if container == "ogg":
        return mutagen.File(file, options=_OGG_KINDS)
    return _OTHER_HOLDERS[container](file)


def _items(file: BinaryIO, container: Container) -> Iterator[tuple[str, Any]]:
    loaded = load(file, container)
    yield from (getattr(loaded, "tags", loaded) or {}).items()


def texts_of(value: Any) -> list[str]:
    """What a frame, an atom, an attribute or a comment says."""
    if isinstance(value, apev2.APEBinaryValue):
        return []
    parts = value if isinstance(value, list | id3.TextFrame | apev2.APETextValue) else [value]
    return [p.decode(errors="replace") if isinstance(p, bytes) else str(p) for p in parts]


def _fields(scheme: Scheme, items: Iterable[tuple[str, Any]]) -> dict[str, tuple[str, ...]]:
    mark = mark_name(scheme, "").lower()
    found: dict[str, tuple[str, ...]] = {}
    for name, value in items:
        name = _SURROGATE.sub("\ufffd", name.lower())
        key = (
            "*" + name.removeprefix(mark) if name.startswith(mark) else _FIELD_OF[scheme].get(name)
        )
        if key is None:
            continue
        whole = _SURROGATE.sub("\ufffd", "\0".join(texts_of(value))).replace("\ufeff", "")
        texts = [text.strip() for text in whole.split("\0")]
        if key not in ("album", "title"):
            texts = list(split_values(texts))
        if name == "tcon":
            texts = [genre for text in texts for genre in _id3_genres(text)]
        if values := tuple(dict.fromkeys(filter(None, (*found.get(key, ()), *texts)))):
            found[key] = values
    return found


def _id3_genres(text: str) -> Iterator[str]:
    """Expands `17` and `(9)(138)Viking Metal`, but leaves `20er Jahre` and `(500) Days` alone."""
    if text in _ID3_GENRES:
        text = f"({text})"
    while (reference := _ID3_REFERENCE.match(text)) and reference[1] in _ID3_GENRES:
        yield _ID3_GENRES[reference[1]]
        text = text[reference.end() :].lstrip()
    yield text[1:] if text.startswith("((") else text

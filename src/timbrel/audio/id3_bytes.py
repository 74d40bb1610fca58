"""ID3v2 tags as bytes (https://id3.org), so that frames can be kept or skipped unparsed.

Saving through mutagen would re-encode every frame, merge repeated ones, drop those that it
cannot parse and convert ID3v2.2.
"""

import os
import re
from collections.abc import Iterator, Sequence
from io import BytesIO
from typing import BinaryIO

HEADER_BYTES = 10
V1_BYTES = 128
UNSYNCHRONISED, EXTENDED_HEADER = 0x80, 0x40
_BULKY_BYTES = 1 << 16
_FRAME_NAME = re.compile(rb"[A-Z0-9]{3}")
_V22_NAMES = {"TCON": "TCO", "TBPM": "TBP", "TKEY": "TKE", "TXXX": "TXX"}
_LATIN_1, _UTF_16, _UTF_8 = b"\0", b"\1", b"\3"


def from_synchsafe(data: bytes) -> int:
    """ID3 stores most sizes in seven bits a byte."""
    return sum(byte << 7 * place for place, byte in enumerate(reversed(data)))


def _synchsafe(number: int) -> bytes:
    return bytes(number >> shift & 0x7F for shift in (21, 14, 7, 0))


def tag_size(header: bytes) -> int:
    return HEADER_BYTES + from_synchsafe(header[6:10])


def tag_bytes(header: bytes, body: bytes) -> bytes:
    """A tag with the version and flags of `header`."""
    return header[:6] + _synchsafe(len(body)) + body


def frame_sizes(file: BinaryIO, version: int, end: int) -> Iterator[int]:
    """Stops at the start of each frame and gives its size; ends where padding or damage begins."""
    header_bytes = 6 if version == 2 else 10
    while True:
        start = file.tell()
        header = file.read(header_bytes)
        file.seek(start)
        stated = header[3:6] if version == 2 else header[4:8]
        size = header_bytes + (from_synchsafe(stated) if version == 4 else int.from_bytes(stated))
        # Early iTunes wrote ID3v2.4 with the sizes of ID3v2.3.
        missized = version == 4 and not stated.isascii()
        if not _FRAME_NAME.match(header) or missized or start + size > end:
            return
        yield size
        file.seek(start + size)


def without_bulk(file: BinaryIO) -> BinaryIO:
    """A stand-in for an MPEG file with its small frames and its ID3v1 tag, but no cover art."""
    header = file.read(HEADER_BYTES)
    if header.startswith(b"ID3") and (end := tag_size(header)) > _BULKY_BYTES and not header[5]:
        sizes = frame_sizes(file, header[3], end)
        body = b"".join(file.read(size) for size in sizes if size < _BULKY_BYTES)
        if not any(file.read(min(end - file.tell(), _BULKY_BYTES))):
            file.seek(-V1_BYTES, os.SEEK_END)
            return BytesIO(tag_bytes(header, body) + bytes(V1_BYTES) + file.read())
    file.seek(0)
    return file


def text_frame(version: int, name: str, texts: Sequence[str]) -> bytes:
    """A frame named as mutagen names it: `TCON`, or `TXXX:MOOD` with a description."""
    name, colon, description = name.partition(":")
    parts = [description, *texts] if colon else texts
    if version == 4:
        body = _UTF_8 + "\0".join(parts).encode()
    elif max("".join(parts), default="") <= "\xff":
        body = _LATIN_1 + "\0".join(parts).encode("latin-1")
    else:
        body = _UTF_16 + "\0".join("\ufeff" + part for part in parts).encode("utf-16-le")
    return frame(version, name, body)


def frame(version: int, name: str, body: bytes) -> bytes:
    if version == 2:
        return _V22_NAMES.get(name, name[:3]).encode() + len(body).to_bytes(3) + body
    size = _synchsafe(len(body)) if version == 4 else len(body).to_bytes(4)
    return name.encode() + size + b"\0\0" + body


def frame_name(version: int, data: bytes) -> str:
    """A frame's name as in ID3v2.3, for those frames that Timbrel writes."""
    name = data[: 3 if version == 2 else 4].decode("latin-1").rstrip("\0")
    return next((long for long, short in _V22_NAMES.items() if short == name), name)

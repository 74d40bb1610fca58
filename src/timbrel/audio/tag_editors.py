"""Changing a few entries of a tag, in each kind of file, and leaving the rest as it is."""

import hashlib
import os
import re
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from io import BytesIO
from typing import Any, BinaryIO, Literal, Protocol

from mutagen import id3, mp4

from timbrel.audio import id3_bytes
from timbrel.audio.tag_names import NAMES, SCHEMES, Container, Scheme, container_of
from timbrel.audio.tags import load, texts_of
from timbrel.errors import AudioError

Entries = Mapping[str, Sequence[str]]  # a tag's own names -> their texts, as stored

_NO_TAGS = "this format has no tags that Timbrel can write"
_APE_FOOTER_BYTES = 32
_NEW_ID3_HEADER = b"ID3\3\0\0"  # more players read ID3v2.3 than ID3v2.4
_DSF_SIZE_AT, _DSF_TAG_OFFSET_AT = 12, 20
# What mutagen makes of a Vorbis comment that has no name, or a name that is not ASCII.
_MANGLED_NAME = re.compile(r"unknown\d+$|.*\?")


class Editor(Protocol):
    """Names are given in lower case and match in any case."""

    scheme: Scheme

    def entries_for(self, field: str, values: Sequence[str]) -> Entries:
        """How this tag would store a field."""

    def swap(self, names: Collection[str], entries: Entries) -> Entries:
        """Takes out the named entries, puts in the given ones, and returns what it took out."""

    def contents(self) -> object:
        """Everything in the tag, in a form to compare."""

    def save(self, copy: BinaryIO) -> None:
        """Writes the tag to a copy of the file that was read."""


def editor_for(file: BinaryIO) -> Editor:
    container = container_of(file)
    if container is None:
        raise AudioError(_NO_TAGS)
    return (_Id3Editor if SCHEMES[container] == "id3" else _MutagenEditor)(file, container)


class _Id3Editor:
    """Splices frames in and out. Other frames, padding, ID3v1 and APE tags keep their bytes."""

    scheme: Scheme = "id3"

    def __init__(self, file: BinaryIO, container: Container) -> None:
        self._file, self._container = file, container
        self._order: Literal["little", "big"] = "big" if container == "aiff" else "little"
        self._chunk_name = b"ID3 " if container == "aiff" else b"id3 "
        self._start, self._stop, tag = self._locate()
        self._header, body = _plain_id3(tag) if tag else (_NEW_ID3_HEADER, b"")
        self._version = self._header[3]
        stream = BytesIO(body)
        sizes = id3_bytes.frame_sizes(stream, self._version, len(body))
        self._frames = [stream.read(size) for size in sizes]
        self._rest = stream.read()
        # Players that find an ID3v2 tag ignore ID3v1, so a new one must repeat what that says.
        self._repeated = list(_frames_from_v1(_id3v1(file))) if container == "mpeg" else []
        if not tag:
            self._frames = self._repeated.copy()

    def _locate(self) -> tuple[int, int, bytes]:
        """The stretch of the file that holds the tag, or where one would go, and the tag."""
        file = self._file
        end = file.seek(0, os.SEEK_END)
        file.seek(0)
        head = file.read(_DSF_TAG_OFFSET_AT + 8)
        if self._container == "mpeg":
            stop = id3_bytes.tag_size(head) if head.startswith(b"ID3") else 0
            file.seek(0)
            return 0, stop, file.read(stop)
        if head.startswith(b"DSD "):
            start = file.seek(int.from_bytes(head[_DSF_TAG_OFFSET_AT:], "little") or end)
            return start, end, file.read()
        form_end = 8 + int.from_bytes(head[4:8], self._order)
        position = 12
        while head.startswith((b"RIFF", b"FORM")) and position < form_end <= end:
            file.seek(position)
            name, size = file.read(4), int.from_bytes(file.read(4), self._order)
            start, position = position, position + 8 + size + size % 2
            if name.lower() == b"id3 " and position <= form_end + 1:
                self._chunk_name = name
                return start, min(position, form_end), file.read(size)
        if position - form_end not in (0, 1) or form_end > end:
            raise AudioError("its chunks do not add up to its size, so a tag has no safe place")
        return form_end, form_end, b""

    def entries_for(self, field: str, values: Sequence[str]) -> Entries:
        if self._version == 4:
            return {NAMES["id3"][field][0]: values}
        return {"TXXX:MOOD" if field == "mood" else NAMES["id3"][field][0]: ["; ".join(values)]}

    def swap(self, names: Collection[str], entries: Entries) -> Entries:
        kinds = {name[:4].upper() for name in names}
        taken: dict[str, list[str]] = {}
        kept: list[bytes] = []
        place = 0
        for data in self._frames:
            kind = id3_bytes.frame_name(self._version, data)
            parsed = self._parse(data) if kind in kinds else None
            if parsed is not None and parsed.HashKey.lower() in names:
                taken.setdefault(parsed.HashKey, []).extend(texts_of(parsed))
                place = len(kept)
            elif parsed is None and kind in kinds - {"TXXX"}:
                if any(data[7 if self._version == 2 else 11 :]):
                    raise AudioError(f"its {kind} frame is damaged and could not be restored")
            else:
                kept.append(data)
        kept[place:place] = [id3_bytes.text_frame(self._version, *item) for item in entries.items()]
        self._frames = kept
        return taken

    def _parse(self, data: bytes) -> Any:
        tag = BytesIO(id3_bytes.tag_bytes(self._header, data))
        return next(iter(id3.ID3(tag, translate=False, load_v1=False).values()), None)

    def contents(self) -> object:
        return self._version, sorted(self._frames), self._rest

    def save(self, copy: BinaryIO) -> None:
        tag = id3_bytes.tag_bytes(self._header, b"".join(self._frames) + self._rest)
        if self.contents() == (_NEW_ID3_HEADER[3], sorted(self._repeated), b""):
            tag = b""  # nothing is left but what making the tag put there
        in_chunk = self._container in ("wave", "aiff")
        if tag and in_chunk:
            size = len(tag).to_bytes(4, self._order)
            # A chunk starts at an even offset.
            tag = bytes(self._start % 2) + self._chunk_name + size + tag + bytes(len(tag) % 2)
        copy.seek(self._start)
        copy.write(tag)
        self._file.seek(self._stop)
        shutil.copyfileobj(self._file, copy)
        end = copy.truncate()
        if in_chunk:
            copy.seek(4)
            size_before = int.from_bytes(copy.read(4), self._order)
            copy.seek(4)
            copy.write((size_before + end - self._file.tell()).to_bytes(4, self._order))
        elif self._container == "dsf":
            copy.seek(_DSF_SIZE_AT)
            copy.write(end.to_bytes(8, "little") + (self._start * bool(tag)).to_bytes(8, "little"))


def _plain_id3(tag: bytes) -> tuple[bytes, bytes]:
    """Header and frames, without the wrappings that depend on what the frames are."""
    header, body = tag[:6], tag[id3_bytes.HEADER_BYTES :]
    version, flags = (header[3], header[5]) if len(header) == 6 else (0, 0)
    known = {2: 0x80, 3: 0xE0, 4: 0xE0}.get(version)
    beyond = tag[id3_bytes.tag_size(tag) :]
    if not tag.startswith(b"ID3") or known is None or flags & ~known or any(beyond):
        raise AudioError("its ID3 tag is of a rare kind or damaged")
    if flags & id3_bytes.UNSYNCHRONISED and version < 4:
        body, flags = body.replace(b"\xff\0", b"\xff"), flags & ~id3_bytes.UNSYNCHRONISED
    # It holds a checksum and the size of the padding. Some taggers set the flag in error.
    if flags & id3_bytes.EXTENDED_HEADER and body.startswith(b"\0"):
        body = body[int.from_bytes(body[:4]) + (4 if version == 3 else 0) :]
    return header[:5] + bytes([flags & ~id3_bytes.EXTENDED_HEADER]), body


def _id3v1(file: BinaryIO) -> bytes:
    """The file's ID3v1 tag, if any. An APE tag's signature can put "TAG" in the same place."""
    file.seek(max(0, file.seek(0, os.SEEK_END) - id3_bytes.V1_BYTES - len(b"APE")))
    before, tail = file.read(len(b"APE")), file.read()
    return tail if tail.startswith(b"TAG") and not (before + tail).startswith(b"APETAGEX") else b""


def _frames_from_v1(tag: bytes) -> Iterator[bytes]:
    for name, parsed in (id3.ParseID3v1(tag, v2_version=3) or {}).items():
        [text] = texts_of(parsed)
        if name == "COMM":
            yield id3_bytes.frame(3, name, b"\0eng\0" + text.encode("latin-1"))
        else:
            yield id3_bytes.text_frame(3, name, [f"({text})" if name == "TCON" else text])


def _digest_before_ape_tag(file: BinaryIO) -> bytes:
    v1_bytes = len(_id3v1(file))
    file.seek(-v1_bytes - _APE_FOOTER_BYTES, os.SEEK_END)
    footer = file.read(_APE_FOOTER_BYTES)
    left = file.tell()
    if footer.startswith(b"APETAGEX"):
        has_header = footer[23] >> 7  # as long as the footer, and not counted in the size
        left -= int.from_bytes(footer[12:16], "little") + has_header * _APE_FOOTER_BYTES
    file.seek(0)
    digest = hashlib.sha256()
    while left > 0 and (block := file.read(min(left, 1 << 20))):
        digest.update(block)
        left -= len(block)
    return digest.digest()


class _MutagenEditor:
    """Vorbis comments, MP4 atoms, ASF attributes and APE items."""

    def __init__(self, file: BinaryIO, container: Container) -> None:
        self.scheme = SCHEMES[container]
        self._file = file
        self._loaded = load(file, container)
        if self._loaded is None:
            raise AudioError(_NO_TAGS)
        if self._loaded.tags is None:
            self._loaded.add_tags()
        self._tags = self._loaded.tags
        if self.scheme == "vorbis":
            pictures = [("", picture.desc) for picture in getattr(self._loaded, "pictures", ())]
            for name, text in [*self._tags, *pictures, ("", self._tags.vendor)]:
                if "\ufffd" in text or _MANGLED_NAME.match(name):
                    raise AudioError("a tag in it is not valid UTF-8 and would be damaged")

    def entries_for(self, field: str, values: Sequence[str]) -> Entries:
        # Most MP4 players show only an atom's first value.
        return {
            NAMES[self.scheme][field][0]: ["; ".join(values)] if self.scheme == "mp4" else values
        }

    def swap(self, names: Collection[str], entries: Entries) -> Entries:
        # Only as a list do Vorbis comments show their names in the case that they were given.
        pairs = list(self._tags) if self.scheme == "vorbis" else self._tags.items()
        taken: dict[str, list[str]] = {}
        for name, value in pairs:
            if name.lower() in names:
                taken.setdefault(name, []).extend(texts_of(value))
        for name in taken:
            if name in self._tags:
                del self._tags[name]
        for name, texts in entries.items():
            if self.scheme == "vorbis":
                self._tags.extend((name, text) for text in texts)
            elif name == "tmpo":
                self._tags[name] = [int(text) for text in texts]
            elif name.startswith("----"):
                self._tags[name] = [mp4.MP4FreeForm(text.encode()) for text in texts]
            else:
                self._tags[name] = list(texts)
        return taken

    def contents(self) -> object:
        blocks = getattr(self._loaded, "metadata_blocks", ())
        flac_blocks = [
            block.write() for block in blocks if block.code not in (1, 4)
        ]  # padding, tag
        audio = _digest_before_ape_tag(self._file) if self.scheme == "ape" else None
        return dict(self._tags.items()), flac_blocks, audio

    def save(self, copy: BinaryIO) -> None:
        if self.scheme != "ape":
            self._loaded.save(copy)
            return
        v1 = _id3v1(copy)  # mutagen would drop it, and lyrics before it
        copy.seek(-len(v1) - len(b"LYRICS200"), os.SEEK_END)
        if copy.read().startswith(b"LYRICS"):
            raise AudioError("its Lyrics3 tag would be lost")
        copy.truncate(copy.tell() - len(v1))
        copy.seek(0)
        if self._tags:
            self._loaded.save(copy)
        else:
            self._tags.delete(copy)
        copy.seek(0, os.SEEK_END)
        copy.write(v1)

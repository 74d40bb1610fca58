"""ID3 tags built byte by byte, independently of the code under test."""

import struct


def synchsafe(number):
    return bytes([number >> 21 & 127, number >> 14 & 127, number >> 7 & 127, number & 127])


def frame(version, name, body, flags=b"\0\0"):
    if version == 2:
        return name + len(body).to_bytes(3) + body
    return name + (synchsafe(len(body)) if version == 4 else len(body).to_bytes(4)) + flags + body


def id3v2(version, *frames, flags=0, padding=64):
    body = b"".join(frames) + bytes(padding)
    return b"ID3" + bytes([version, 0, flags]) + synchsafe(len(body)) + body


def id3v1(title=b"Old Title", artist=b"Zo\xeb", genre=255):
    fields = b"TAG", title, artist, b"Old Album", b"1999", b"note", 7, genre
    return struct.pack("3s30s30s30s4s28sxBB", *fields)


def bare(mp3):
    """An MP3's bytes without its ID3v2 tag."""
    data = mp3.read_bytes()
    size = data[6] << 21 | data[7] << 14 | data[8] << 7 | data[9]
    return data[10 + size :] if data.startswith(b"ID3") else data

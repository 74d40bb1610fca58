"""When two spellings are one label, one artist or one word."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from timbrel.errors import InputError
from timbrel.quoting import storable

LONGEST_NAME = 200
# Spaces and dashes between words, but not those that tell 1-2 from 12, or -1 from 1.
_JOINERS = re.compile(r"(?<=\D)[\s_\u2010-\u2015-]+(?=.)|(?<=\d)[\s_\u2010-\u2015-]+(?=\D)")
_NO_LABEL = frozenset(
    {"", "-", "?", "<unknown>", "[unknown]", "default", "genre", "misc", "miscellaneous", "n/a"}
    | {"nogenre", "none", "null", "other", "others", "unclassifiable", "unclassified", "undefined"}
    | {"unknown", "unknownalbum", "unknownartist", "unknowngenre", "unsorted", "untagged"}
)
_NO_ARTIST = frozenset({"va", "v.a.", "various", "variousartists"})
_GUESTS = re.compile(
    r"\s+[(\[]?(?:feat\.|ft\.|(?:feat|ft|featuring)\s+(?!feat|ft\b|&|and\b)).*|;.*",
    re.IGNORECASE | re.DOTALL,
)
_ACCENTS = re.compile("[\u0300-\u036f]")


@lru_cache(maxsize=1 << 16)
def label_key(label: str) -> str:
    """The same for every spelling of a label, and empty for `Other`, `Unknown` and the like."""
    key = _JOINERS.sub("", unicodedata.normalize("NFKC", label).casefold().strip())
    return "" if key in _NO_LABEL else key


def split_labels(joined: str) -> list[str]:
    return [label for part in joined.split(";") if (label := part.strip())]


def join_labels(labels: Iterable[str]) -> str:
    """Labels as they are stored: each once, without those that say nothing."""
    distinct: dict[str, str] = {}
    for label in split_labels(";".join(labels)):
        distinct.setdefault(label_key(label), _checked(label, "label"))
    return ";".join(label for key, label in distinct.items() if key)


def same_labels(first: Iterable[str], second: Iterable[str]) -> bool:
    """Whether two lists say the same, in whatever spelling and order."""
    keys = [set(map(label_key, split_labels(";".join(labels)))) for labels in (first, second)]
    return keys[0] == keys[1]


def field_name(text: str) -> str:
    if not text.strip():
        raise InputError("A field needs a name, such as genre or mood.")
    return _checked(text.strip().lower(), "field name")


def _checked(text: str, kind: str) -> str:
    if len(text) > LONGEST_NAME:
        raise InputError(f"A {kind} may have {LONGEST_NAME} characters: {text[:40]}... is longer.")
    return unicodedata.normalize("NFC", storable(text))


@lru_cache(maxsize=1 << 16)
def main_artist(artist: str) -> str:
    """`A` for `A feat. B`, and nothing for `Various Artists`."""
    main = _GUESTS.sub("", artist).strip()
    return main if label_key(main) and label_key(main) not in _NO_ARTIST else ""


def artist_key(artist: str | None) -> str:
    """The same for `The Zoës`, `Zoes, The` and `Zoes feat. B`; empty for `Various Artists`."""
    return label_key(
        searchable(main_artist(artist or "")).removeprefix("the ").removesuffix(", the")
    )


def searchable(text: str) -> str:
    """Text without case or accents."""
    if text.isascii():
        return text.lower()
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", storable(text))).casefold()

"""A field's labels: the user's word first, then tags or folders; and changing them."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import PurePath

from timbrel.audio.find import outermost
from timbrel.errors import InputError
from timbrel.library.label_names import (
    join_labels,
    label_key,
    main_artist,
    split_labels,
)
from timbrel.library.records import PathLike
from timbrel.library.store import Store
from timbrel.library.tracks import roots
from timbrel.quoting import storable

log = logging.getLogger(__name__)

TAGGED_FIELDS = {"genre": "genres", "mood": "moods", "artist": "artist"}  # field -> its column
_SHOWN_ROWS = 5
Word = tuple[str, str | None]  # the user's labels for a track, joined; and its group


@dataclass(frozen=True)
class FieldLabels:
    """Labels by track id, each in its commonest spelling. Tracks without any are left out."""

    of_track: dict[int, tuple[str, ...]]
    words: Mapping[int, Word]
    folders: bool

    def source(self, track_id: int) -> str:
        return "user" if track_id in self.words else "folder" if self.folders else "tag"


def field_names(store: Store) -> list[str]:
    own = store.rows("SELECT name FROM fields UNION SELECT DISTINCT field FROM labels")
    return list(dict.fromkeys([*TAGGED_FIELDS, *(name for (name,) in own)]))


def of_field(
    store: Store, field: str, *, folders: bool | None = None, table: Mapping[int, Word] = {}
) -> FieldLabels:
    """`folders` defaults to what the field was learned from; `table` overrides stored words."""
    if folders is None:
        folders = bool(store.value("SELECT folders FROM fields WHERE name = ?", [field]))
    renames = dict(store.rows("SELECT old, new FROM renames WHERE field = ?", [field]))

    @cache
    def renamed(joined: str) -> str:
        return ";".join(renames.get(label_key(label), label) for label in split_labels(joined))

    found = _from_folders(store) if folders else _from_tags(store, field)
    joined = {track_id: renamed(text) for track_id, text in found}
    stored = store.rows("SELECT track_id, labels, grouping FROM labels WHERE field = ?", [field])
    words = {track_id: (text, group) for track_id, text, group in stored} | dict(table)
    joined |= {track_id: text for track_id, (text, _) in words.items()}
    spelled = _in_commonest_spelling(Counter(joined.values()))
    of_track = {track_id: spelled[text] for track_id, text in joined.items() if spelled[text]}
    return FieldLabels(of_track, words, folders)


def _from_tags(store: Store, field: str) -> list[tuple[int, str]]:
    if not (column := TAGGED_FIELDS.get(field)):
        return []
    found = store.rows(
        f"SELECT id, {column} FROM tracks WHERE {column} > '' AND NOT instr(suggested, ?)", [field]
    )
    return [(key, main_artist(text)) for key, text in found] if field == "artist" else found


def _from_folders(store: Store) -> list[tuple[int, str]]:
    known = roots(store)

    @cache
    def top(folder: bytes) -> str:
        path = os.fsdecode(folder)
        below = PurePath(path).relative_to(outermost(path, known) or path).parts
        return storable(below[0]) if below else ""

    found = store.rows("SELECT id, path FROM catalogue")
    return [(track_id, top(os.path.dirname(path))) for track_id, path in found]  # noqa: PTH120


def _in_commonest_spelling(counts: Mapping[str, int]) -> dict[str, tuple[str, ...]]:
    spellings: Counter[str] = Counter()
    for text, count in counts.items():
        spellings.update(dict.fromkeys(split_labels(text), count))
    shown: dict[str, str] = {}
    for label in sorted(spellings, key=lambda label: (-spellings[label], label)):
        shown.setdefault(label_key(label), label)
    return {
        text: tuple(dict.fromkeys(shown[key] for key in map(label_key, split_labels(text)) if key))
        for text in counts
    }


def record(store: Store, field: str, words: Mapping[int, Word]) -> None:
    """Store the user's word on tracks. A word without a group keeps the track's former group."""
    with store.transaction() as db:
        db.executemany(
            "INSERT INTO labels VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE "
            "SET labels = excluded.labels, grouping = coalesce(excluded.grouping, grouping)",
            [(track_id, field, *word) for track_id, word in words.items()],
        )


def change(store: Store, field: str, values: Iterable[str], ids: Sequence[int], how: str) -> int:
    """`set`, `add` or `remove` labels, from whatever source. Returns on how many tracks."""
    given = split_labels(";".join(values))
    with store.transaction():
        current = {} if how == "set" else of_field(store, field).of_track
        dropped = set(map(label_key, given))
        words: dict[int, Word] = {}
        for track_id in ids:
            own = current.get(track_id, ())
            kept = [label for label in own if label_key(label) not in dropped]
            if how != "remove":
                words[track_id] = join_labels([*kept, *given]), None
            elif len(kept) < len(own):
                words[track_id] = join_labels(kept), None
        if ids and not words:
            raise InputError(f"None of these tracks has the {field} {'; '.join(given)}.")
        record(store, field, words)
    return len(words)


def replace_all(
    store: Store, field: str, words: Mapping[int, tuple[Sequence[str], str | None]]
) -> None:
    with store.transaction() as db:
        db.execute("DELETE FROM labels WHERE field = ?", [field])
        record(
            store, field, {key: (join_labels(own), group) for key, (own, group) in words.items()}
        )


def withdraw(store: Store, field: str, ids: Sequence[int]) -> int:
    """Take back the user's word, so that tags or folders count again. Returns on how many."""
    with store.transaction() as db:
        sql = "DELETE FROM labels WHERE track_id = ? AND field = ?"
        return db.executemany(sql, [(track_id, field) for track_id in ids]).rowcount


def rename(store: Store, field: str, old: Sequence[str], new: str) -> int:
    """Read `old` labels as `new`, in tags and folders too. Returns how many tracks had them."""
    new = join_labels([new])
    with store.transaction() as db:
        current = of_field(store, field)
        renames = dict(store.rows("SELECT old, new FROM renames WHERE field = ?", [field]))
        known = {label_key(label) for own in set(current.of_track.values()) for label in own}
        for label in old:
            if label_key(label) not in known | renames.keys():
                raise InputError(f"No track has the {field} {label!r}. See `timbrel labels list`.")
        keys = set(map(label_key, old))

        def renamed(joined: str) -> str:
            return join_labels(new if label_key(x) in keys else x for x in split_labels(joined))

        renames = {key: renamed(text) for key, text in renames.items()} | dict.fromkeys(keys, new)
        db.executemany(
            "INSERT OR REPLACE INTO renames VALUES (?, ?, ?)",
            [(field, *pair) for pair in renames.items()],
        )
        record(store, field, {key: (renamed(w[0]), w[1]) for key, w in current.words.items()})
    return sum(not keys.isdisjoint(map(label_key, own)) for own in current.of_track.values())


def from_table(store: Store, field: str, table: PathLike) -> dict[int, Word]:
    """The words that a labels file gives. Rows that match no track are reported."""
    from timbrel.library.label_tables import match_rows, read_label_table

    rows = read_label_table(table, field=field)
    # A missing track must not take a row from the file that now has its path.
    tracks = store.rows(
        "SELECT id, path, start FROM catalogue WHERE status != 'missing' "
        "OR path NOT IN (SELECT path FROM files WHERE NOT missing)"
    )
    matches, unmatched = match_rows(rows, table, [(os.fsdecode(p), at) for _, p, at in tracks])
    examples = "; ".join(f"line {row.line}: {row.path}" for row in unmatched[:_SHOWN_ROWS])
    if not matches:
        raise InputError(
            f"No row of {table} names a track of the library ({examples}). "
            "Scan that music first, or correct the paths."
            if unmatched
            else f"{table} holds no labels."
        )
    if unmatched:
        log.warning("%d of %d rows match no track: %s", len(unmatched), len(rows), examples)
    return {tracks[at][0]: (join_labels(row.labels), row.group) for at, row in matches.items()}

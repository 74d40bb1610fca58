"""Finding each scanned file its row, so that tracks keep their ids and labels through changes."""

import os
import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from timbrel.audio.find import Found
from timbrel.features.fingerprint import likeness
from timbrel.library.analysis import Analysis, Job
from timbrel.library.derived import stamp
from timbrel.library.descriptions import fingerprints_of
from timbrel.library.label_names import same_labels, searchable
from timbrel.library.store import Store, id_list
from timbrel.workers import Failure

if TYPE_CHECKING:
    from timbrel.audio.cue import CueEntry
    from timbrel.audio.tags import Tags

_SAME_LENGTH_SECONDS = 3.0
_SAME_START_SECONDS = 5.0
_OTHER_MUSIC_BELOW = 0.9  # laxer than for duplicates, since name and length already agree


def cue_stamp(entries: tuple["CueEntry", ...]) -> str:
    return stamp(entries) if entries else ""


def stem(path: bytes) -> bytes:
    return path.rpartition(b".")[0] or path


def vacate(store: Store, path: str, recording: str) -> None:
    """Where a path now holds other audio, its former row waits for that audio to turn up."""
    with store.transaction(durable=False) as db:
        db.execute(
            "UPDATE files SET missing = 1, size = NULL WHERE path = ? AND recording != ?",
            [os.fsencode(path), recording],
        )


def row_by_audio(store: Store, path: str, recording: str) -> tuple[int, bool] | None:
    """The row that had this audio here, or at a path that is gone; and whether it moved."""
    rows = store.rows(
        "SELECT id, path, missing FROM files "
        "WHERE recording = :recording OR (path = :path AND recording IS NULL) "
        "ORDER BY path != :path, recording IS NULL, id",
        {"recording": recording, "path": os.fsencode(path)},
    )
    # Of several copies that moved, each should follow its own name and folders.
    backwards = PurePath(path).parts[::-1]

    def differing(row: tuple[int, bytes, int]) -> list[bool]:
        return list(map(str.__ne__, PurePath(os.fsdecode(row[1])).parts[::-1], backwards))

    rows.sort(key=differing)
    for file_id, former, missing in rows:
        if former == os.fsencode(path) or missing or not os.path.lexists(former):
            return file_id, former != os.fsencode(path)
    return None


def row_by_name(store: Store, path: str, analysis: Analysis) -> int | None:
    """The row of a file that this one replaced: another encoding, or one with nothing to lose."""
    name = os.fsencode(path)
    for file_id, former, seconds, recording in store.rows(
        "SELECT id, path, seconds, recording FROM files WHERE missing AND path BETWEEN ? AND ? "
        "ORDER BY path != ?, id DESC",
        [stem(name), stem(name) + b"/", name],
    ):
        if (former == name and not _is_labelled(store, file_id)) or _is_reencoding(
            store, (former, seconds, recording), (name, analysis.seconds, analysis.recording)
        ):
            return int(file_id)
    return None


def same_length(seconds: float, other_seconds: float) -> bool:
    """As nearly as two encodings of one track are."""
    return abs(seconds - other_seconds) <= _SAME_LENGTH_SECONDS


def _is_reencoding(store: Store, old: Sequence[Any], new: Sequence[Any]) -> bool:
    """Whether two files, each as (path, seconds, recording), agree in name, length and sound."""
    paths, seconds, recordings = zip(old, new, strict=True)
    if stem(paths[0]) != stem(paths[1]) or not (all(seconds) and same_length(*seconds)):
        return False
    cosines = likeness(*(fingerprints_of(store, recording) for recording in recordings))
    return not cosines.size or bool(cosines.max() >= _OTHER_MUSIC_BELOW)


def _is_labelled(store: Store, file_id: int) -> bool:
    sql = "SELECT 1 FROM labels JOIN tracks ON id = track_id WHERE file_id = ? LIMIT 1"
    return bool(store.value(sql, [file_id]))


def place(store: Store, file_id: int | None, job: Job, analysis: Analysis) -> None:
    """Record an analysed file in the given row, or in a new one."""
    with store.transaction(durable=False) as db:
        row = file_id or _new_row(db, job.file)
        [(had_audio, was_divided)] = db.execute(
            "SELECT recording, cue FROM files WHERE id = ?", [row]
        )
        _update_row(db, row, job, None)
        db.execute(
            "UPDATE files SET recording = ?, seconds = ? WHERE id = ?",
            [analysis.recording, analysis.seconds, row],
        )
        _place_tracks(db, row, job, analysis, was_divided=bool(was_divided))
        if not had_audio:
            twins = "SELECT id FROM files WHERE recording = ? AND id != ?"
            for (twin,) in store.rows(twins, [analysis.recording, row]):
                _share_labels(db, twin, row)


def refuse(store: Store, job: Job, failure: Failure) -> None:
    """Record why a file is of no use. Its tracks and labels wait for it to be mended."""
    with store.transaction(durable=False) as db:
        row = store.value(
            "SELECT id FROM files WHERE path = ? ORDER BY missing, id DESC",
            [os.fsencode(job.file.path)],
        )
        if row is None:
            row = _new_row(db, job.file)
            words = _words(job.file.path)
            db.execute("INSERT INTO tracks (file_id, words) VALUES (?, ?)", [row, words])
        _update_row(db, row, job, failure)


def mark_missing(store: Store, file_ids: list[int]) -> None:
    """Copies that are still there take over the labels that they lack."""
    with store.transaction() as db:
        db.executemany("UPDATE files SET missing = 1 WHERE id = ?", [[i] for i in file_ids])
        for file_id in file_ids:
            for heir in _heirs(store, file_id) if _is_labelled(store, file_id) else ():
                _share_labels(db, file_id, heir)
        # A file that never gave audio cannot be recognised elsewhere, so it would wait for ever.
        db.execute(
            "DELETE FROM files WHERE missing AND recording IS NULL AND id NOT IN "
            "(SELECT file_id FROM tracks JOIN labels ON track_id = tracks.id)"
        )


def _heirs(store: Store, file_id: int) -> list[int]:
    """The files still there that hold this one's audio, or another encoding under its name."""
    [(path, seconds, recording)] = store.rows(
        "SELECT path, seconds, recording FROM files WHERE id = ?", [file_id]
    )
    found = store.rows(
        "SELECT id, path, seconds, recording FROM files WHERE NOT missing "
        "AND (recording = ? OR (path BETWEEN ? AND ? AND reason IS NULL))",
        [recording, stem(path), stem(path) + b"/"],
    )
    return [
        other_id
        for other_id, *other in found
        if other[2] == recording or _is_reencoding(store, (path, seconds, recording), other)
    ]


def _new_row(db: sqlite3.Connection, file: Found) -> int:
    return (
        db.execute("INSERT INTO files (path) VALUES (?)", [os.fsencode(file.path)]).lastrowid or 0
    )


def _update_row(db: sqlite3.Connection, row: int, job: Job, failure: Failure | None) -> None:
    size = None if failure and not failure.lasting else job.file.size
    reason = failure.reason.encode(errors="replace").decode() if failure else None
    db.execute(
        "UPDATE files SET path = ?, size = ?, mtime_ns = ?, cue = ?, missing = 0, reason = ? "
        "WHERE id = ?",
        [os.fsencode(job.file.path), size, job.file.mtime_ns, cue_stamp(job.entries), reason, row],
    )


def _share_labels(db: sqlite3.Connection, giving_file: int, taking_file: int) -> None:
    db.execute(
        "INSERT OR IGNORE INTO labels SELECT taker.id, field, labels, grouping "
        "FROM catalogue giver JOIN labels ON track_id = giver.id JOIN catalogue taker "
        "ON taker.stretch_id = giver.stretch_id "
        "OR (giver.listed AND taker.listed AND NOT giver.cue AND NOT taker.cue) "
        "WHERE giver.file_id = ? AND taker.file_id = ?",
        [giving_file, taking_file],
    )


def _place_tracks(
    db: sqlite3.Connection, row: int, job: Job, analysis: Analysis, *, was_divided: bool
) -> None:
    """One track for each span, each taking the id of a former track that began there.

    When a cue sheet comes or goes, new tracks get the labels on which the former ones agree.
    """
    former = dict(db.execute("SELECT id, start FROM tracks WHERE file_id = ?", [row]))
    listed = [
        key for (key,) in db.execute("SELECT id FROM tracks WHERE file_id = ? AND listed", [row])
    ]
    undivided = listed[0] if len(listed) == 1 and not was_divided else None
    givers = [] if job.entries and was_divided else listed
    tags = [_entry_tags(analysis.tags, entry) for entry in job.entries] or [analysis.tags]
    for (start, end), track_tags in zip(analysis.spans, tags, strict=True):
        gaps = ((abs(at - start), key) for key, at in former.items())
        gap, track_id = min(gaps, default=(0, 0)) if job.entries else (0, undivided)
        if track_id and gap <= _SAME_START_SECONDS:
            del former[track_id]
        else:
            track_id = db.execute("INSERT INTO tracks (file_id) VALUES (?)", [row]).lastrowid or 0
            db.execute(
                "INSERT INTO labels SELECT ?, field, labels, grouping FROM labels "
                "WHERE track_id IN (SELECT value FROM json_each(?)) "
                "GROUP BY field, labels HAVING count(*) = ?",
                [track_id, id_list(givers), len(givers)],
            )
        db.execute(
            "UPDATE tracks SET listed = 1, start = :start, stretch_id = (SELECT id FROM stretches "
            "WHERE (recording, start, end) = (:recording, :start, :end)) WHERE id = :id",
            {"id": track_id, "recording": analysis.recording, "start": start, "end": end},
        )
        save_tags(db, track_id, job.file.path, track_tags)
    for track_id in former:
        labelled = db.execute("SELECT 1 FROM labels WHERE track_id = ?", [track_id]).fetchone()
        action = "UPDATE tracks SET listed = 0" if labelled else "DELETE FROM tracks"
        db.execute(f"{action} WHERE id = ?", [track_id])


def _entry_tags(tags: "Tags", entry: "CueEntry") -> "Tags":
    return replace(
        tags,
        artist=entry.artist or tags.artist,
        album=entry.album or tags.album,
        title=entry.title,
        genres=entry.genres or tags.genres,
        bpm=None,
        key=None,
    )


def save_tags(db: sqlite3.Connection, track_id: int, path: str, tags: "Tags") -> None:
    suggested = [
        field
        for field, values in (("genre", tags.genres), ("mood", tags.moods))
        if values and same_labels(values, tags.written.get(field, ()))
    ]
    columns = {
        "words": _words(path, tags.artist, tags.album, tags.title),
        "artist": tags.artist,
        "album_artist": tags.album_artist,
        "album": tags.album,
        "title": tags.title,
        "genres": ";".join(tags.genres),
        "moods": ";".join(tags.moods),
        "suggested": ";".join(suggested),
        "tagged_bpm": tags.bpm,
        "tagged_key": tags.key,
    }
    assignments = ", ".join(f"{name} = :{name}" for name in columns)
    db.execute(f"UPDATE tracks SET {assignments} WHERE id = :id", columns | {"id": track_id})


def _words(path: str, *tags: str | None) -> str:
    """What a search looks through: the tags, the file's name and its two nearest folders."""
    return searchable(" ".join([*filter(None, tags), "/".join(PurePath(path).parts[-3:])]))

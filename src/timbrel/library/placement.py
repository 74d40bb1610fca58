"""Finding each scanned file its row, so that tracks keep their ids and labels through changes."""

import os
import sqlite3
from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING

from timbrel.audio.find import Found
from timbrel.library.analysis import Analysis, Job
from timbrel.library.derived import stamp
from timbrel.library.label_names import same_labels, searchable
from timbrel.library.store import Store
from timbrel.workers import Failure

if TYPE_CHECKING:
    from timbrel.audio.cue import CueEntry
    from timbrel.audio.tags import Tags

_SAME_LENGTH_SECONDS = 3.0
_SAME_START_SECONDS = 5.0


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
    # Of several copies that moved, each should follow its own name.
    rows.sort(key=lambda row: PurePath(os.fsdecode(row[1])).name != PurePath(path).name)
    for file_id, former, missing in rows:
        if former == os.fsencode(path) or missing or not os.path.lexists(former):
            return file_id, former != os.fsencode(path)
    return None


def row_by_name(store: Store, path: str, seconds: float) -> int | None:
    """The row of a file that this one replaced: another encoding, or one with nothing to lose."""
    name = os.fsencode(path)
    for file_id, former, former_seconds in store.rows(
        "SELECT id, path, seconds FROM files WHERE missing AND path BETWEEN ? AND ? "
        "ORDER BY path != ?, id DESC",
        [stem(name), stem(name) + b"/", name],
    ):
        alike = former_seconds and abs(former_seconds - seconds) <= _SAME_LENGTH_SECONDS
        if (alike and stem(former) == stem(name)) or (
            former == name and not _is_labelled(store, file_id)
        ):
            return int(file_id)
    return None


def _is_labelled(store: Store, file_id: int) -> bool:
    sql = "SELECT 1 FROM labels JOIN tracks ON id = track_id WHERE file_id = ? LIMIT 1"
    return bool(store.value(sql, [file_id]))


def place(store: Store, file_id: int | None, job: Job, analysis: Analysis) -> None:
    """Record an analysed file in the given row, or in a new one."""
    with store.transaction(durable=False) as db:
        row = file_id or _new_row(db, job.file)
        _update_row(db, row, job, None)
        db.execute(
            "UPDATE files SET recording = ?, seconds = ? WHERE id = ?",
            [analysis.recording, analysis.seconds, row],
        )
        _place_tracks(db, row, job, analysis)
        if file_id is None:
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
            for (twin,) in store.rows(
                "SELECT b.id FROM files a JOIN files b USING (recording) "
                "WHERE a.id = ? AND NOT b.missing",
                [file_id],
            ):
                _share_labels(db, file_id, twin)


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
        "FROM tracks giver JOIN labels ON track_id = giver.id "
        "JOIN tracks taker ON taker.stretch_id = giver.stretch_id "
        "WHERE giver.file_id = ? AND taker.file_id = ?",
        [giving_file, taking_file],
    )


def _place_tracks(db: sqlite3.Connection, row: int, job: Job, analysis: Analysis) -> None:
    """One track for each span, each taking the id of a former track that began there."""
    former = dict(db.execute("SELECT id, start FROM tracks WHERE file_id = ?", [row]))
    undivided = next(iter(former)) if len(former) == 1 else None
    tags = [_entry_tags(analysis.tags, entry) for entry in job.entries] or [analysis.tags]
    for (start, end), track_tags in zip(analysis.spans, tags, strict=True):
        gap, track_id = min(((abs(at - start), key) for key, at in former.items()), default=(0, 0))
        if track_id and gap <= _SAME_START_SECONDS:
            del former[track_id]
        else:
            track_id = db.execute("INSERT INTO tracks (file_id) VALUES (?)", [row]).lastrowid
            db.execute(
                "INSERT INTO labels SELECT ?, field, labels, grouping FROM labels "
                "WHERE track_id = ?",
                [track_id, undivided],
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

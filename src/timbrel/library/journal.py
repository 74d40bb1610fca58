"""Changing music files so that a kill at any moment loses nothing, and taking changes back.

A file's row is on disk before its copy is begun. Whether the copy was swapped in is never assumed:
after an interruption, the file's own tags tell. Callers hold the store's `files_lock`.
"""

import errno
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from timbrel.audio import tag_writing
from timbrel.audio.identity import recording_id
from timbrel.audio.tag_editors import Entries
from timbrel.audio.tag_writing import Edit, Fields, current_fields
from timbrel.audio.tags import tags_from
from timbrel.errors import AudioError, TimbrelError
from timbrel.library.placement import save_tags
from timbrel.library.store import Store

# A row goes from `writing` to `written`, and perhaps on through `undoing` to `undone`.
_UNFINISHED_RUN = "unfinished_tag_run"


@dataclass(frozen=True)
class Entry:
    """What one run did to one file."""

    id: int
    file_id: int | None  # None once the library has forgotten the file
    path: str  # where the library last saw it
    recording: str
    state: str
    edits: list[Edit]
    former: Fields  # the edited fields and their marks, as they read before
    displaced: Mapping[str, Entries]  # and as they were stored
    copy: str  # the name of the copy beside the file

    @property
    def file(self) -> Path:
        return real_file(self.path)

    def is_former(self, field: str, fields: Fields) -> bool:
        return all(fields.get(name) == self.former.get(name) for name in (field, f"*{field}"))


def real_file(path: str) -> Path:
    """Writing to a link's target keeps the link."""
    return Path(os.path.realpath(path))


def cause_of(error: AudioError | OSError, path: str) -> str:
    """Why a file is passed over. A full disk would fail every other file too, so it raises."""
    if isinstance(error, AudioError):
        return str(error).removeprefix(f"{real_file(path)}: ")
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        raise TimbrelError(
            f"No room for a copy of {path}, which is unchanged. Free some space and run the "
            "command again to finish."
        )
    return error.strerror or str(error)


def begin_run(store: Store, fields: Sequence[str]) -> int:
    """A run that finishes an interrupted one takes its number, so that one `undo` covers both."""
    latest = store.value("SELECT coalesce(max(run), 0) FROM journal")
    resumed = store.setting(_UNFINISHED_RUN) == json.dumps([latest, sorted(fields)])
    run: int = latest if resumed else latest + 1
    store.remember(_UNFINISHED_RUN, json.dumps([run, sorted(fields)]))
    return run


def end_run(store: Store) -> None:
    store.remember(_UNFINISHED_RUN, "")


def write(
    store: Store, run: int, file_id: int, edits: Sequence[Edit], as_read: os.stat_result
) -> None:
    """Edits a file, provided that it is still `as_read`."""
    [(name, recording)] = store.rows("SELECT path, recording FROM files WHERE id = ?", [file_id])
    file = real_file(os.fsdecode(name))
    displaced = tag_writing.check_writable(file, edits)
    copy = tag_writing.copy_path(file)
    former = {
        key: text for key, text in current_fields(file).items() if key.lstrip("*") in displaced
    }
    before = {"fields": former, "entries": displaced}
    after = {"copy": copy.name, "edits": [[e.field, e.values, e.suggested] for e in edits]}
    with store.transaction() as db:
        row = db.execute(
            "INSERT INTO journal (run, file_id, path, recording, state, before, after) "
            "VALUES (?, ?, ?, ?, 'writing', ?, ?)",
            [run, file_id, name, recording, json.dumps(before), json.dumps(after)],
        ).lastrowid
    try:
        tag_writing.rewrite(file, copy, edits, as_read)
    finally:
        _settle(store, *_entries(store, "j.id = ?", row))


def to_undo(store: Store, *, every_run: bool) -> list[Entry]:
    """The entries of the latest run that is not yet undone, or of all; the newest first."""
    if every_run:
        return _entries(store, "state != 'undone'")
    latest = store.value("SELECT max(run) FROM journal WHERE state != 'undone'")
    return _entries(store, "state != 'undone' AND run = ?", latest)


def take_back(store: Store, entry: Entry) -> dict[str, bool]:
    """Restores each field that still says what was written.

    Returns True for each restored field, and False for each that someone has edited since.
    """
    file = entry.file
    if not file.exists():
        if entry.file_id is None:
            _set_state(store, entry, "undone")
        raise AudioError("it is not there; if it has moved, run `timbrel scan` first")
    as_read, fields = file.stat(), current_fields(file)
    same_audio = recording_id(file) == entry.recording
    outcomes = {
        edit.field: same_audio and edit.is_in(fields)
        for edit in entry.edits
        if not entry.is_former(edit.field, fields)
    }
    edits = [Edit(name, entries=entry.displaced[name]) for name, ours in outcomes.items() if ours]
    if edits:
        tag_writing.check_writable(file, edits)
        _set_state(store, entry, "undoing", durable=True)
        tag_writing.rewrite(file, file.with_name(entry.copy), edits, as_read)
        _refresh(store, entry)
    _set_state(store, entry, "undone")
    return outcomes


def recover(store: Store) -> None:
    """Clears up after a command that was killed."""
    for entry in _entries(store, "state IN ('writing', 'undoing')"):
        _settle(store, entry)


def _settle(store: Store, entry: Entry) -> None:
    """Removes a copy that was left, and notes how the file turned out."""
    try:
        entry.file.with_name(entry.copy).unlink(missing_ok=True)
        fields = current_fields(entry.file)
    except (AudioError, OSError):
        return  # perhaps its drive is away; the row waits
    with store.transaction(durable=False) as db:
        if entry.state == "writing" and all(entry.is_former(e.field, fields) for e in entry.edits):
            db.execute("DELETE FROM journal WHERE id = ?", [entry.id])
        else:
            _set_state(store, entry, "written")
            _refresh(store, entry)


def _refresh(store: Store, entry: Entry) -> None:
    """Does for this file what the next scan would, so that the scan has nothing to do."""
    tracks = store.rows(
        "SELECT t.id FROM tracks t JOIN files f ON f.id = file_id "
        "WHERE file_id = ? AND cue = '' AND listed AND recording = ?",
        [entry.file_id, entry.recording],
    )
    try:
        status, fields = entry.file.stat(), current_fields(entry.file)
        if not tracks or recording_id(entry.file) != entry.recording:
            return
    except (AudioError, OSError):
        return
    with store.transaction(durable=False) as db:
        db.execute(
            "UPDATE files SET size = ?, mtime_ns = ? WHERE id = ?",
            [status.st_size, status.st_mtime_ns, entry.file_id],
        )
        save_tags(db, tracks[0][0], entry.path, tags_from(fields))


def _set_state(store: Store, entry: Entry, state: str, *, durable: bool = False) -> None:
    with store.transaction(durable=durable) as db:
        db.execute("UPDATE journal SET state = ? WHERE id = ?", [state, entry.id])


def _entries(store: Store, condition: str, *parameters: object) -> list[Entry]:
    entries = []
    for row, file_id, path, recording, state, *texts in store.rows(
        "SELECT j.id, file_id, coalesce(f.path, j.path), j.recording, state, before, after "
        f"FROM journal j LEFT JOIN files f ON f.id = file_id WHERE {condition} ORDER BY j.id DESC",
        parameters,
    ):
        before, after = map(json.loads, texts)
        entries.append(
            Entry(
                *(row, file_id, os.fsdecode(path), recording, state),
                edits=[Edit(field, tuple(values), mark) for field, values, mark in after["edits"]],
                former={name: tuple(values) for name, values in before["fields"].items()},
                displaced=before["entries"],
                copy=after["copy"],
            )
        )
    return entries

"""`tag` and `undo`: which values go into which files."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import NamedTuple

from timbrel.audio.tag_writing import Edit, Fields, check_writable, current_fields
from timbrel.errors import AudioError, InputError, TooFewLabelsError
from timbrel.library import filters, journal, labels, tracks
from timbrel.library.label_names import field_name, label_key, same_labels, split_labels
from timbrel.library.records import OnProgress
from timbrel.library.store import Store
from timbrel.notation import camelot, key_name, open_key, parse_key

log = logging.getLogger(__name__)

DEFAULT_PRECISION = 0.9
DEFAULT_CONFIDENCE = 0.6
_TAG_COLUMNS = {"genre": "genres", "mood": "moods", "bpm": "tagged_bpm", "key": "tagged_key"}
_SAME_BPM = 1.0
_NOTATIONS = {"standard": key_name, "camelot": camelot, "open-key": open_key}


@dataclass(frozen=True, slots=True)
class TagChange:
    path: str
    field: str
    old: list[str]
    new: list[str]
    source: str  # user, folder, rename, suggestion, estimate or undo
    confidence: float | None  # None for the user's own word, which is written without a mark
    outcome: str  # planned, written, restored, passed over, or (by undo) left alone
    reason: str | None = None


@dataclass(frozen=True, slots=True)
class TagReport:
    changes: list[TagChange]
    kept: int  # values that differ from Timbrel's, and that only `replace` would change


class _Value(NamedTuple):
    texts: tuple[str, ...]
    source: str
    confidence: float | None = None


def tag(
    store: Store,
    fields: Sequence[str],
    *,
    write: bool,
    replace: bool,
    precision: float | None,
    confidence: float | None,
    notation: str,
    where: filters.Where,
    on_progress: OnProgress | None,
) -> TagReport:
    precision = DEFAULT_PRECISION if precision is None else precision
    confidence = DEFAULT_CONFIDENCE if confidence is None else confidence
    fields = list(dict.fromkeys(map(field_name, fields)))
    if not fields or not set(fields) <= _TAG_COLUMNS.keys():
        raise InputError(f"Tags are written for genre, mood, bpm and key; got {', '.join(fields)}.")
    if not (0 < precision <= 1 and 0 <= confidence <= 1):
        raise InputError("A precision and a confidence lie between 0 and 1, as 0.9 does.")
    if notation not in _NOTATIONS:
        raise InputError(f"A key's notation is {', '.join(_NOTATIONS)}; got {notation!r}.")
    with store.files_lock() if write else nullcontext():
        if write:
            journal.recover(store)
        analysed = store.rows("SELECT id FROM catalogue WHERE status = 'analysed' ORDER BY path")
        if not analysed:
            raise InputError("The library has no analysed tracks. Run `timbrel scan` first.")
        ids = filters.keep(store, (row[0] for row in analysed), where)
        planned: dict[int, list[TagChange]] = defaultdict(list)
        kept = 0
        for field in fields:
            if field in ("bpm", "key"):
                values = _estimates(store, field, ids, confidence, notation)
            else:
                values = _labels(store, field, set(ids), precision, alone=len(fields) == 1)
            for file_id, change in _differences(store, field, values):
                if replace or not change.old or _agree(field, change.old, change.new):
                    planned[file_id].append(change)
                else:
                    kept += 1
        run = journal.begin_run(store, fields) if write else None
        changes = []
        for done, file_id in enumerate(sorted(planned, key=lambda key: planned[key][0].path), 1):
            changes += _change_file(store, run, file_id, planned[file_id], overwrite=replace)
            if on_progress:
                on_progress(done, len(planned))
        if write:
            journal.end_run(store)
    return TagReport(changes, kept)


def _estimates(
    store: Store, field: str, ids: list[int], least: float, notation: str
) -> dict[int, _Value]:
    within = tracks.bpm_range(store)

    def text(estimate: float) -> str:
        if field == "key":
            return _NOTATIONS[notation](int(estimate))
        return f"{tracks.shown_bpm(estimate, within):.0f}"  # ID3 and MP4 define BPM as whole

    rows = list(tracks.columns(store, f"id, {field}, {field}_confidence", ids))
    values = {
        track_id: _Value((text(estimate),), "estimate", confidence)
        for track_id, estimate, confidence in rows
        if confidence and confidence >= least
    }
    if unsure := len(rows) - len(values):
        _tell_unsure(field, unsure, "confidence", least)
    return values


def _labels(
    store: Store, field: str, ids: Set[int], precision: float, *, alone: bool
) -> dict[int, _Value]:
    """The user's own labels, and for other tracks the confident suggestions."""
    from timbrel.library import learning, suggestions

    given = labels.of_field(store, field)
    values = {
        track_id: _Value(own, given.source(track_id))
        for track_id, own in given.of_track.items()
        if track_id in ids and given.source(track_id) != "tag"
    } | _renamed(store, field, given, ids)
    # The user's word may also be that a track has no label.
    open_ids = ids - given.of_track.keys() - given.words.keys()
    if not open_ids:
        return values
    try:
        learned = learning.current(store, field)
    except TooFewLabelsError as error:
        if alone and not values:
            raise
        log.warning("No %s is suggested. %s", field, error)
        return values
    unsure = 0
    for found in suggestions.suggest(
        learned, by="track", precision=precision, where=()
    ).confident():
        if found.id in open_ids:
            if found.labels:
                values[found.id] = _Value(tuple(found.labels), "suggestion", found.confidence)
            else:
                unsure += 1
    if unsure:
        _tell_unsure(field, unsure, "precision", precision)
    return values


def _renamed(
    store: Store, field: str, given: labels.FieldLabels, ids: Set[int]
) -> dict[int, _Value]:
    """The labels of tracks whose tag holds a name that the user has renamed."""
    tagged = [key for key in given.of_track if key in ids and given.source(key) == "tag"]
    return {
        key: _Value(given.of_track[key], "rename")
        for key, text in tracks.columns(store, f"id, {_TAG_COLUMNS[field]}", tagged)
        if not same_labels(filter(label_key, split_labels(text)), given.of_track[key])
    }


def _tell_unsure(field: str, count: int, option: str, least: float) -> None:
    log.info(
        "Too unsure of the %s of %s for a --%s of %g. A lower one fills more.",
        *(field, f"{count:,} track{'s' * (count != 1)}", option, least),
    )


def _differences(
    store: Store, field: str, values: dict[int, _Value]
) -> Iterator[tuple[int, TagChange]]:
    """Each value that its file did not hold at the last scan, with the file's id."""
    selected = f"id, file_id, path, {_TAG_COLUMNS[field]}, suggested"
    for track_id, file_id, path, tagged, marked in tracks.columns(store, selected, values):
        texts, source, confidence = values[track_id]
        old = split_labels(f"{tagged:g}" if isinstance(tagged, float) else tagged or "")
        confirms_a_suggestion = confidence is None and field in marked
        if confirms_a_suggestion or not _agree(field, old, texts):
            new = list(texts)
            yield (
                file_id,
                TagChange(os.fsdecode(path), field, old, new, source, confidence, "planned"),
            )


def _agree(field: str, old: Sequence[str], new: Sequence[str]) -> bool:
    if field == "bpm":
        return bool(old) and abs(float(old[0]) - float(new[0])) < _SAME_BPM
    if field == "key":
        return bool(old) and parse_key(old[0]) == parse_key(new[0])
    return same_labels(old, new)


def _change_file(
    store: Store, run: int | None, file_id: int, changes: list[TagChange], *, overwrite: bool
) -> list[TagChange]:
    """Writes one file's changes, or without a `run` only checks that it could."""
    path = changes[0].path
    file = journal.real_file(path)
    refused: list[TagChange] = []
    try:
        [(cue, *as_scanned)] = store.rows(
            "SELECT cue, size, mtime_ns FROM files WHERE id = ?", [file_id]
        ) or [("", None, None)]
        if cue:
            raise AudioError("a cue sheet divides it, and its tracks would share one tag")
        status = file.stat()
        if [status.st_size, status.st_mtime_ns] != as_scanned:
            raise AudioError("it has changed since the last scan; run `timbrel scan`")
        if not overwrite:
            fields = current_fields(file)
            hidden = [change for change in changes if _holds_unread_text(fields, change)]
            refused = _passed_over(hidden, "the tag holds text that only --replace overwrites")
            changes = [change for change in changes if change not in hidden]
        edits = [Edit(c.field, tuple(c.new), suggested=c.confidence is not None) for c in changes]
        if run is None:
            check_writable(file, edits)
        elif edits:
            journal.write(store, run, file_id, edits, status)
            changes = [replace(change, outcome="written") for change in changes]
    except (AudioError, OSError) as error:
        changes = _passed_over(changes, journal.cause_of(error, path))
    return changes + refused


def _holds_unread_text(fields: Fields, change: TagChange) -> bool:
    """As when a BPM tag says "fast". Taggers write 0 for a BPM that they do not know."""
    return not change.old and any(text.strip("0.,") for text in fields.get(change.field, ()))


def _passed_over(changes: Sequence[TagChange], reason: str) -> list[TagChange]:
    return [replace(change, outcome="passed over", reason=reason) for change in changes]


def undo(store: Store, *, every_run: bool, on_progress: OnProgress | None) -> list[TagChange]:
    changes: list[TagChange] = []
    with store.files_lock():
        journal.recover(store)
        journal.end_run(store)
        entries = journal.to_undo(store, every_run=every_run)
        stuck: dict[str, str] = {}  # a file's earlier changes wait for its later ones
        for done, entry in enumerate(entries, 1):
            restored = {}
            if entry.path not in stuck:
                try:
                    restored = journal.take_back(store, entry)
                except (AudioError, OSError) as error:
                    stuck[entry.path] = journal.cause_of(error, entry.path)
            for edit in entry.edits:
                old, new = list(edit.values), list(entry.former.get(edit.field, ()))
                change = TagChange(entry.path, edit.field, old, new, "undo", None, "restored")
                if entry.path in stuck:
                    changes += _passed_over([change], stuck[entry.path])
                elif restored.get(edit.field):
                    changes.append(change)
                elif edit.field in restored:
                    reason = f"its {edit.field} or its audio was edited since"
                    changes.append(replace(change, outcome="left alone", reason=reason))
            if on_progress:
                on_progress(done, len(entries))
    return sorted(changes, key=lambda change: change.path)

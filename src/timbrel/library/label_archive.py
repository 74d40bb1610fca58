"""All of the user's labels in one JSON file, for a backup or for another library."""

import json
import os
from collections import defaultdict
from pathlib import Path
from typing import Any

from timbrel.errors import InputError
from timbrel.library import labels
from timbrel.library.label_names import field_name, join_labels, label_key, split_labels
from timbrel.library.placement import same_length
from timbrel.library.records import PathLike
from timbrel.library.store import Store
from timbrel.quoting import storable
from timbrel.saving import replacing
from timbrel.text import MEGABYTE, read_text

FORMAT, VERSION = "timbrel-labels", 1
LARGEST_ARCHIVE = 1000 * MEGABYTE


def export(store: Store, path: PathLike) -> int:
    """Returns how many entries were written. A former file is replaced only by a whole one."""
    entries = [
        {"field": field, "labels": split_labels(text), "group": group}
        | {"path": os.fsdecode(at), "start": start, "end": end, "recording": recording}
        for field, text, group, at, start, end, recording in store.rows(
            "SELECT field, labels, grouping, path, start, end, recording "
            "FROM labels JOIN catalogue ON id = track_id ORDER BY field, path, start"
        )
    ]
    archive = {
        "format": FORMAT,
        "version": VERSION,
        "folder_fields": [row[0] for row in store.rows("SELECT name FROM fields WHERE folders")],
        "renames": store.rows("SELECT field, old, new FROM renames"),
        "labels": entries,
    }
    with replacing(path, suffixes=[".json"]) as draft:
        draft.write_text(json.dumps(archive, indent=1) + "\n", encoding="ascii")
    return len(entries)


def restore(store: Store, path: PathLike) -> tuple[int, list[str]]:
    """Returns how many entries found a track, and the paths of those that found none."""
    text = read_text(path, limit=LARGEST_ARCHIVE)
    try:
        archive = json.loads(text)
        if archive["format"] != FORMAT:
            raise KeyError(FORMAT)
        if archive["version"] > VERSION:
            raise InputError(f"{path} was written by a newer Timbrel. Upgrade to import it.")
        return _restore(store, archive)
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        at = (
            f" (line {error.lineno}: {error.msg})"
            if isinstance(error, json.JSONDecodeError)
            else ""
        )
        raise InputError(
            f"{path} is not a whole file from `timbrel labels export`{at}. "
            "For a table of labels, use `timbrel learn FIELD --labels FILE`."
        ) from None


def _restore(store: Store, archive: dict[str, Any]) -> tuple[int, list[str]]:
    by_audio: dict[tuple[str, float, float], dict[str, int]] = defaultdict(dict)
    by_path = {}
    for track_id, path, start, end, recording in store.rows(
        "SELECT id, path, start, end, recording FROM catalogue ORDER BY status != 'missing'"
    ):
        by_path[os.fsdecode(path), start] = track_id, end
        if recording:
            by_audio[recording, start, end][os.fsdecode(path)] = track_id
    exact: dict[str, dict[int, labels.Word]] = defaultdict(dict)
    loose: dict[str, dict[int, labels.Word]] = defaultdict(dict)
    unmatched = []
    for entry in archive["labels"]:
        field, path, start = field_name(entry["field"]), entry["path"], entry["start"]
        given = entry["labels"]
        word = (
            join_labels([given] if isinstance(given, str) else given),
            entry["group"] and storable(entry["group"]),
        )
        copies = by_audio.get((entry["recording"], start, entry["end"]), {})
        at_path, end = by_path.get((path, start), (None, None))
        # The audio decides; among copies the path or the name does; path and length come last.
        named = [key for at, key in copies.items() if Path(at).name == Path(path).name]
        if path in copies:
            exact[field][copies[path]] = word
        elif copies:
            loose[field] |= dict.fromkeys(named or copies.values(), word)
        elif at_path and (None in (end, entry["end"]) or same_length(end, entry["end"])):
            loose[field].setdefault(at_path, word)
        else:
            unmatched.append(path)
    with store.transaction() as db:
        for field in loose.keys() | exact.keys():
            labels.record(store, field, loose[field] | exact[field])
        db.executemany(
            "INSERT OR REPLACE INTO renames VALUES (?, ?, ?)",
            [
                (field_name(f), label_key(old), join_labels([new]))
                for f, old, new in archive["renames"]
            ],
        )
        db.executemany(
            "INSERT INTO fields VALUES (?, 1, 'default', '[]') "
            "ON CONFLICT DO UPDATE SET folders = 1",
            [[field_name(name)] for name in archive["folder_fields"]],
        )
    return len(archive["labels"]) - len(unmatched), unmatched

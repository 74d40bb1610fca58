"""Arrays derived from the store, kept beside it. Losing one only costs computing it again."""

import hashlib
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from timbrel.library.store import Store

Arrays = dict[str, Any]


def load(store: Store, name: str) -> Arrays | None:
    try:
        with _path(store, name).open("rb") as file, np.load(file) as saved:
            return dict(saved)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):
        return None


def save(store: Store, name: str, arrays: Mapping[str, Any]) -> None:
    from filelock import FileLock

    path = _path(store, name)
    path.parent.mkdir(exist_ok=True)
    draft = path.with_name("draft")  # one name, so that the next save clears what a kill left
    with FileLock(path.with_name("draft.lock")):
        try:
            with draft.open("wb") as file:
                np.savez(file, allow_pickle=False, **arrays)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def stamp(*parts: Any) -> str:
    """A short hash of arrays and plain values, to tell whether something derived still holds."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part.tobytes() if isinstance(part, np.ndarray) else ascii(part).encode())
    return digest.hexdigest()[:24]


def prefixed(prefix: str, arrays: Mapping[str, Any]) -> Arrays:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def under(prefix: str, arrays: Mapping[str, Any]) -> Arrays:
    """The inverse of `prefixed`."""
    start = f"{prefix}."
    return {name[len(start) :]: a for name, a in arrays.items() if name.startswith(start)}


def positions(wanted: Any, among: Any) -> Any:
    """Where each of the ids `wanted` stands in `among`, or -1."""
    where = np.full(max(np.max(wanted, initial=0), np.max(among, initial=0)) + 1, -1)
    where[among] = np.arange(len(among))
    return where[wanted]


def _path(store: Store, name: str) -> Path:
    return store.folder / "derived" / f"{name}.npz"

import os

import numpy as np
import pytest

from timbrel.errors import InputError
from timbrel.systems import cache

ARRAYS = {"values": np.zeros(200_000, dtype=np.float16)}


def test_arrays_come_back_under_their_own_key_only():
    cache.put(("a", 1), ARRAYS)
    assert cache.get(("a", 1))["values"].dtype == np.float16
    assert cache.get(("a", 2)) is None


@pytest.mark.parametrize("damage", ["empty", "cut", "changed", "pickle"])
def test_a_damaged_entry_is_worked_out_again(damage):
    cache.put(("a",), ARRAYS)
    (path,) = cache.folder().iterdir()
    whole = path.read_bytes()
    if damage == "pickle":
        np.savez(path, values=np.array([{}], dtype=object))
    else:
        changed = whole[:5000] + b"x" + whole[5001:]
        path.write_bytes({"empty": b"", "cut": whole[:5000], "changed": changed}[damage])
    assert cache.remembered(("a",), lambda: {"values": np.ones(2)})["values"].tolist() == [1, 1]
    assert cache.get(("a",))["values"].tolist() == [1, 1]


def test_a_cache_that_cannot_be_written_costs_only_time(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("TIMBREL_CACHE", str(tmp_path / "file"))
    assert cache.remembered(("a",), lambda: ARRAYS) is ARRAYS
    cache.trim()


def test_trimming_keeps_what_was_used_last_and_other_peoples_files(monkeypatch):
    monkeypatch.setenv("TIMBREL_CACHE_MB", "1")
    for key in range(4):
        cache.put((key,), ARRAYS)
    (cache.folder() / "mine.npz").write_bytes(bytes(2_000_000))
    for path in cache.folder().iterdir():
        os.utime(path, (1, 1))
    assert cache.get((0,)) and cache.get((2,))
    cache.trim()
    assert [key for key in range(4) if cache.get((key,))] == [0, 2]
    assert (cache.folder() / "mine.npz").exists()
    monkeypatch.setenv("TIMBREL_CACHE_MB", "lots")
    with pytest.raises(InputError, match="TIMBREL_CACHE_MB"):
        cache.trim()

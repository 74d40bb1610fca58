"""Writing extracted features as .npz, .csv, .parquet or .arff, one file's rows at a time."""

import csv
import os
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from timbrel.arrays import Floats
from timbrel.errors import TimbrelError
from timbrel.saving import output_path, replacing
from timbrel.systems.extraction import Extracted, side_by_side

Record = tuple[str, Extracted]  # a file's path and its features

_VALUES_A_ROW_GROUP = 4_000_000
_ARFF_ESCAPES = str.maketrans(
    {"\\": "\\\\", "'": "\\'", "%": "\\%", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
)


def check_output(output: Path) -> None:
    if output_path(output, _WRITERS).suffix.lower() == ".parquet" and not find_spec("pyarrow"):
        raise TimbrelError("Parquet needs pyarrow: pip install 'timbrel[parquet]'")


def write_features(output: Path, records: Iterable[Record], *, per_frame: bool) -> None:
    """Write in the format of the suffix. `output` is replaced only once all of it is written."""
    check_output(output)
    remaining = iter(records)
    if (first := next(remaining, None)) is None:
        raise TimbrelError("No file could be analysed, so nothing was written.")
    with replacing(output, suffixes=_WRITERS) as draft:
        _WRITERS[draft.suffix](draft, chain([first], remaining), per_frame)


def _write_npz(path: Path, records: Iterator[Record], per_frame: bool) -> None:
    """Arrays grow in files of their own, since an archive is written one member at a time."""
    paths: list[str] = []
    spools: dict[str, IO[bytes]] = {}
    samples: dict[str, np.ndarray] = {}
    with ExitStack() as stack:
        for source, features in records:
            for name, (values, times) in features.items():
                arrays = {name: values}
                if per_frame:
                    arrays[f"{name}_time"] = times
                    arrays[f"{name}_file"] = np.full(len(times), len(paths), dtype=np.int32)
                for key, array in arrays.items():
                    if key not in spools:
                        spools[key] = stack.enter_context(tempfile.TemporaryFile(dir=path.parent))
                        samples[key] = array
                    spools[key].write(array.tobytes())
            paths.append(source)
        with zipfile.ZipFile(path, "w") as archive:
            with archive.open("path.npy", "w", force_zip64=True) as member:
                np.save(member, np.array(paths))
            for key, spool in spools.items():
                row = samples[key][0]
                shape = (spool.tell() // row.nbytes, *row.shape)
                header = {"descr": row.dtype.str, "fortran_order": False, "shape": shape}
                spool.seek(0)
                with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array_header_1_0(member, header)
                    shutil.copyfileobj(spool, member)


class _Rows(NamedTuple):
    """One file's part of a table."""

    path: str
    times: Floats | None
    values: Floats


def _table(records: Iterator[Record], per_frame: bool) -> tuple[list[str], Iterator[_Rows]]:
    """The names of the columns after `path`, and the rows."""
    first = next(records)
    columns = [f"{name}_{i}" for name, part in first[1].items() for i in range(part[0].shape[1])]

    def rows(source: str, features: Extracted) -> _Rows:
        values, times = side_by_side(features)
        return _Rows(source, times if per_frame else None, values)

    return ["time"] * per_frame + columns, (rows(*record) for record in chain([first], records))


def _lines(rows: _Rows) -> Iterator[list[str]]:
    for index, row in enumerate(rows.values):
        time = [] if rows.times is None else [f"{rows.times[index]:.6f}"]
        yield time + [f"{value:.9g}" for value in row.tolist()]  # nine digits restore a float32


def _write_csv(path: Path, records: Iterator[Record], per_frame: bool) -> None:
    columns, table = _table(records, per_frame)
    with path.open("w", newline="", encoding="utf-8", errors="surrogateescape") as file:
        writer = csv.writer(file)
        writer.writerow(["path", *columns])
        writer.writerows([rows.path, *line] for rows in table for line in _lines(rows))


def _write_arff(path: Path, records: Iterator[Record], per_frame: bool) -> None:
    columns, table = _table(records, per_frame)
    with path.open("w", newline="\n", encoding="utf-8", errors="surrogateescape") as file:
        file.write("@relation timbrel\n\n@attribute path string\n")
        file.writelines(f"@attribute {column} numeric\n" for column in columns)
        file.write("\n@data\n")
        for rows in table:
            quoted = f"'{rows.path.translate(_ARFF_ESCAPES)}'"
            file.writelines(",".join([quoted, *line]) + "\n" for line in _lines(rows))


def _write_parquet(path: Path, records: Iterator[Record], per_frame: bool) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    columns, table = _table(records, per_frame)
    numbers = [(name, pa.float64() if name == "time" else pa.float32()) for name in columns]
    schema = pa.schema([("path", pa.string()), *numbers])
    with path.open("wb") as file, ParquetWriter(file, schema) as writer:
        for group in _row_groups(table):
            # Parquet's strings are strict UTF-8, which a file's name need not be.
            names = [os.fsencode(rows.path).decode(errors="backslashreplace") for rows in group]
            paths = [name for name, rows in zip(names, group, strict=True) for _ in rows.values]
            times = [rows.times for rows in group if rows.times is not None]
            values = np.concatenate([rows.values for rows in group]).T.copy()
            arrays = [paths, *([np.concatenate(times)] if times else []), *values]
            writer.write_table(pa.table(arrays, schema=schema))


def _row_groups(table: Iterator[_Rows]) -> Iterator[list[_Rows]]:
    group, size = [], 0
    for rows in table:
        group.append(rows)
        size += rows.values.size
        if size >= _VALUES_A_ROW_GROUP:
            yield group
            group, size = [], 0
    if group:
        yield group


_WRITERS: dict[str, Callable[[Path, Iterator[Record], bool], None]] = {
    ".npz": _write_npz,
    ".csv": _write_csv,
    ".parquet": _write_parquet,
    ".arff": _write_arff,
}

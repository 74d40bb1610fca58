"""Wall time of a scan with one worker, with two, and with two on a Dask cluster on loopback."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from _processes import timbrel
from measure import Options, Row

COPIES = (4, 12)  # of each track: a run in which start-up shows, and one three times as long


def rows(options: Options) -> Iterator[Row]:
    for copies in COPIES if options.tracks else ():
        music = Path(tempfile.mkdtemp(dir=options.scratch))
        for number, path in enumerate(sorted(options.tracks.glob("*/*")) * copies):
            # A new library describes every file of its first scan, copies too.
            os.link(path, music / f"{number}{path.suffix}")
        yield from _compared(music, options.scratch)


def _compared(music: Path, scratch: Path) -> Iterator[Row]:
    def seconds(*how: object) -> float:
        return timbrel(Path(tempfile.mkdtemp(dir=scratch)), "scan", music, *how).wall

    work = f"Scan of {len(list(music.iterdir())):,} tracks"
    one, two = seconds("--workers", 1), seconds("--workers", 2)
    yield Row(f"{work}, two workers (wall)", two, "one worker", one, 1.85)
    with ExitStack() as stack:
        on_dask = seconds("--cluster", _start_cluster(stack, music.with_suffix(".json")))
    yield Row(f"{work}, two Dask workers (wall)", on_dask, "two local workers", two, 1 / 1.15)


def _start_cluster(stack: ExitStack, note: Path) -> str:
    from distributed import Client

    def start(role: str, *arguments: str) -> None:
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *arguments]
        command += ["--scheduler-file", str(note), "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0"]
        process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        stack.callback(process.terminate)

    start("scheduler", "--port", "0")
    start("worker", "--nworkers", "2", "--nthreads", "1")
    with Client(scheduler_file=str(note)) as client:
        client.wait_for_workers(2)
        time.sleep(1)
        return client.scheduler.address

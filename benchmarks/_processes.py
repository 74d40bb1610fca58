"""Running whole commands, as users do, and what they cost."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

TIMBREL = str(Path(sys.executable).with_name("timbrel"))


class Cost(NamedTuple):
    wall: float
    cpu: float  # with that of its children
    megabytes: float  # the peak of its largest process


def cost(*command: object) -> Cost:
    began = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([str(part) for part in command], **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3)


def timbrel(library: Path, *arguments: object) -> Cost:
    return cost(TIMBREL, *arguments, "--library", library)

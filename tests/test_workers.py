import multiprocessing
import signal
import subprocess
import sys
from collections import deque

import pytest
from misbehaving import act

from timbrel.workers import Failure, run_all


def test_a_crash_or_a_hang_costs_only_its_job():
    jobs = ["a", "crash", "b", "hang", "bad", "forbidden", "c"]
    assert dict(run_all(act, jobs, workers=2, seconds_per_job=2)) == {
        **{job: job.upper() for job in "abc"},
        "crash": Failure("the decoder crashed"),
        "hang": Failure("took over 2 s, the limit for one file"),
        "bad": Failure("bad audio"),
        "forbidden": Failure("cannot be read: Permission denied", lasting=False),
    }
    assert not multiprocessing.active_children()


def test_a_crash_does_not_cost_the_rest_of_its_batch():
    jobs = [f"job {number}" for number in range(400)]
    jobs[300] = "crash"
    expected = {job: job.upper() for job in jobs} | {"crash": Failure("the decoder crashed")}
    assert sorted(run_all(act, jobs, workers=1)) == sorted(expected.items())


@pytest.mark.parametrize("workers", [0, 1])
def test_jobs_may_be_added_on_the_way(workers):
    jobs, results = deque("a"), []
    for job, result in run_all(act, jobs, workers=workers):
        results.append(result)
        if len(job) < 3:
            jobs.append(job + "a")
    assert results == ["A", "AA", "AAA"]


@pytest.mark.skipif(sys.platform == "win32", reason="has no signal masks")
def test_only_the_caller_hears_ctrl_c():
    def hears(_):
        return signal.SIGINT not in signal.pthread_sigmask(signal.SIG_BLOCK, [])

    assert list(run_all(hears, [0], workers=1)) == [(0, False)]
    assert hears(None)


def test_a_script_needs_no_main_guard_and_may_define_the_function(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from timbrel.workers import run_all\n"
        "def negated(number): return -number\n"
        "print(list(run_all(negated, [-1])))\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("[(-1, 1)]\n", "")

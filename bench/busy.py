"""Short jobs while other programs keep every core busy, beside the same jobs on one thread."""

from __future__ import annotations

import contextlib
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import joblib
from workloads import real_workloads, simulated_workload

import fairpool as fp


@contextlib.contextmanager
def busy_cores() -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for _ in range(joblib.cpu_count()):
            spinner = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while 1: pass"]))
            stack.callback(spinner.kill)
        yield


def mean_time(work: Callable[[], Any], seconds: float) -> float:
    """The best time would hide the waits."""
    started, count = time.perf_counter(), 0
    while count == 0 or time.perf_counter() < started + seconds:
        work()
        count += 1
    return (time.perf_counter() - started) / count


def run(quick: bool) -> Iterator[dict]:
    workloads, seconds = [simulated_workload("logistic", 10_000, 50)], 0 if quick else 3
    for workload in workloads + ([] if quick else real_workloads("compas", "law_gpa", "adult")):
        table, row = workload.load(), {"case": workload.name}
        fit = partial(fp.fit, *table[:3], loss=table.loss, ridge=1)
        certify = partial(fp.certify, fit(), *table[:3], target_range=table.target_range)
        with busy_cores():
            for name, job in [("fit", fit), ("certify", certify)]:
                own, alone = (mean_time(partial(job, n_threads=k), seconds) for k in (None, 1))
                row |= {f"{name} ms": 1e3 * own, f"{name}, ratio": alone / own}
        yield row

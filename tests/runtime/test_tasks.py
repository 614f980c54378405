"""Tasks under each of joblib's backends: their results, their progress, and stopping them."""

import _thread
import contextlib
import signal
import threading
import time
from functools import partial

import joblib
import numpy as np
import pytest
from support import make_rows

import fairpool as fp
from fairpool._runtime import checkpoint, interruptibly, run_tasks

GIVE_UP_SECONDS = 30  # for a task that nothing stops
STOP_SECONDS = 1


@pytest.fixture(scope="module")
def cluster():
    from distributed import Client

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "set_as_default": False}
    with Client(n_workers=1, threads_per_worker=2, **options) as client:
        yield client


@pytest.fixture(params=["threading", "loky", "multiprocessing", "dask"])
def backend(request):
    options = {"client": request.getfixturevalue("cluster")} if request.param == "dask" else {}
    with joblib.parallel_config(request.param, **options):
        yield


@pytest.fixture
def ctrl_c_works():
    """A shell starts its background jobs with the signal ignored."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


def ignore(done):
    pass


def small_fit(seed=0):
    return fp.fit(*make_rows(seed=seed), loss="logistic", radius=5, n_threads=1).objective


def beat(step, heart):
    """Repeat `step`, and grow the file `heart` for as long as that lasts."""
    deadline = time.monotonic() + GIVE_UP_SECONDS
    while time.monotonic() < deadline:
        step()
        with heart.open("a") as file:
            file.write(".")


def once_it_exists(path, action):
    deadline = time.monotonic() + GIVE_UP_SECONDS
    while not path.exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    action()


def fail():
    raise ValueError("this task failed")


def stops(heart):
    deadline, size = time.monotonic() + STOP_SECONDS, None
    while size != (size := heart.stat().st_size):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.3)
    return True


@pytest.mark.usefixtures("backend")
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_results_come_in_order_and_progress_counts_them(n_jobs):
    tasks, reports = [partial(small_fit, seed) for seed in range(11)], []
    assert run_tasks(tasks, n_jobs, reports.append) == [task() for task in tasks]
    assert reports == list(range(1, 12))
    assert run_tasks([], n_jobs, ignore) == []


def test_threads_are_preferred():
    threads = run_tasks([threading.current_thread] * 2, 2, ignore)
    assert threading.current_thread() not in threads


@pytest.mark.usefixtures("backend")
def test_an_error_stops_a_loop_of_short_fits(tmp_path):
    heart = tmp_path / "heart"
    tasks = [partial(beat, small_fit, heart), partial(once_it_exists, heart, fail)]
    with pytest.raises(ValueError, match="this task failed"):
        run_tasks(tasks, 2, ignore)
    assert stops(heart)
    assert run_tasks([small_fit] * 2, 2, ignore) == [small_fit()] * 2


@pytest.mark.usefixtures("backend", "ctrl_c_works")
def test_ctrl_c_stops_python_loops(tmp_path):
    heart = tmp_path / "heart"
    threading.Thread(target=once_it_exists, args=(heart, _thread.interrupt_main)).start()
    with pytest.raises(KeyboardInterrupt):
        run_tasks([partial(beat, checkpoint, heart)] * 6, 2, ignore)
    assert stops(heart)


def long_fit():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (6000, 3000)).cumsum(axis=1)  # correlated columns take many passes
    return partial(fp.fit, X, rng.random(6000) < 0.5, np.arange(6000) % 3, loss="logistic")


def long_lapack_call():
    return partial(interruptibly, time.sleep, 4)


def tasks_within_a_task():
    def loop():
        for _ in range(100 * GIVE_UP_SECONDS):
            checkpoint()
            time.sleep(0.01)

    return partial(run_tasks, [loop] * 2, 2, ignore)


@pytest.mark.parametrize("prepare", [long_fit, long_lapack_call, tasks_within_a_task])
def test_an_error_stops_one_long_call(prepare):
    work, ended = prepare(), threading.Event()

    def watched_work():
        with contextlib.ExitStack() as on_exit:
            on_exit.callback(ended.set)
            work()

    def late_failure():
        time.sleep(0.7)
        fail()

    with pytest.raises(ValueError, match="this task failed"):
        run_tasks([watched_work, late_failure], 2, ignore)
    assert ended.wait(STOP_SECONDS)

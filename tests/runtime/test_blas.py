"""BLAS is serial inside `serial_blas`, and afterwards as it was, whichever threads called."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import ThreadpoolController

from fairpool._runtime import blas, interruptibly, serial_blas

BEFORE = 3


class Caller:
    """A thread that stays alive between steps, as those of a pool do."""

    def __init__(self, pool):
        self.do = lambda step, *arguments: pool.submit(step, *arguments).result()

    def enter(self):
        self.do(serial_blas.__enter__)

    def leave(self):
        self.do(serial_blas.__exit__)


class PerThreadLibrary(threading.local):
    """Stands in for MKL, which has a setting for each thread."""

    num_threads = BEFORE
    filepath = prefix = user_api = "blas"

    def set_num_threads(self, count):
        self.num_threads = count

    def info(self, *_, **__):
        return {"user_api": self.user_api, "num_threads": self.num_threads}


@pytest.fixture
def callers():
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        yield Caller(first), Caller(second)


@pytest.fixture
def shared():
    """The real libraries with one setting for the process, set to BEFORE."""
    original = blas._thread_counts()
    blas._set_thread_counts([BEFORE] * len(original))
    # Some packages bring a BLAS without threads, which stays at 1.
    libraries = blas._libraries().per_process.select(num_threads=BEFORE)
    if not libraries.info():
        pytest.skip("no threaded BLAS here has one setting for the process")
    yield libraries
    blas._set_thread_counts(original)


@pytest.fixture
def per_thread(monkeypatch):
    library, controller = PerThreadLibrary(), ThreadpoolController().select(filepath=[])
    controller.lib_controllers.append(library)
    libraries = blas._libraries()._replace(per_thread=controller)
    monkeypatch.setattr(blas, "_libraries", lambda: libraries)
    return library


def counts(libraries):
    return {library["num_threads"] for library in libraries.info()}


def test_the_last_of_two_overlapping_callers_restores_the_process(shared, callers):
    first, second = callers
    first.enter()
    second.enter()
    first.leave()
    assert counts(shared) == {1}
    second.leave()
    assert counts(shared) == {BEFORE}


def test_another_threads_limit_is_obeyed_afterwards(shared, callers):
    callers[0].enter()
    callers[0].leave()
    with shared.limit(limits=2):
        assert counts(shared) == {2}
    assert counts(shared) == {BEFORE}


def test_the_users_own_limit_comes_back(shared):
    with shared.limit(limits=2):
        with serial_blas, serial_blas:
            assert counts(shared) == {1}
        assert counts(shared) == {2}
    assert counts(shared) == {BEFORE}


def test_a_limit_that_ends_during_another_threads_call_stays_ended(shared, callers):
    with shared.limit(limits=2), serial_blas:
        callers[0].enter()
    callers[0].leave()
    assert counts(shared) == {BEFORE}


def test_an_error_restores_the_process(shared):
    with pytest.raises(ZeroDivisionError), serial_blas:
        interruptibly(divmod, 1, 0)
    assert counts(shared) == {BEFORE}


@pytest.mark.parametrize("stage", ["limiting", "restoring"])
def test_the_next_call_mends_what_ctrl_c_cut_short(shared, monkeypatch, stage):
    def interrupted(wanted, set_counts=blas._set_thread_counts):
        is_limiting = set(wanted) == {1}
        if is_limiting or stage == "limiting":
            set_counts(wanted)
        if is_limiting == (stage == "limiting"):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(blas, "_set_thread_counts", interrupted)
        with pytest.raises(KeyboardInterrupt), serial_blas:
            pass
    with serial_blas:
        assert counts(shared) == {1}
    assert counts(shared) == {BEFORE}


def test_each_caller_limits_and_restores_a_setting_of_its_own(per_thread, callers):
    def settings():
        return [caller.do(lambda: per_thread.num_threads) for caller in callers]

    first, second = callers
    first.enter()
    second.enter()
    assert settings() == [1, 1]
    first.leave()
    assert settings() == [BEFORE, 1]
    second.leave()
    assert settings() == [BEFORE, BEFORE]


def test_lapack_is_serial_on_its_own_thread(shared, per_thread):
    assert interruptibly(lambda: (counts(shared), per_thread.num_threads)) == ({1}, 1)

"""The threads that work on one call, and the way to stop them."""
from contextvars import ContextVar

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec

cimport fairpool._core.tuning as tuning


cdef extern from "pythread.h" nogil:
    unsigned long PyThread_get_thread_ident()

cdef extern from "threads.h" nogil:
    const bint FP_HAS_OPENMP
    const int COARSE_CLOCK "FP_COARSE_CLOCK"
    int fp_default_threads()
    bint fp_may_use_threads()
    void fp_guard_fork()

HAS_OPENMP = FP_HAS_OPENMP
fp_guard_fork()

# Objects with an `is_set` method, any of which can ask this thread's work to stop. Signals reach
# only the main thread, so this is how Ctrl-C gets to the others.
stop_requests = ContextVar("stop_requests", default=())


class Stopped(BaseException):
    """Unwinds work that nobody waits for. As with Ctrl-C, `except Exception` lets it through."""


def checkpoint():
    """Raise `Stopped` if this thread's work has been asked to stop."""
    for request in stop_requests.get():
        if request.is_set():
            raise Stopped


cdef inline double read_clock(int clock) noexcept nogil:
    cdef timespec now
    clock_gettime(clock, &now)
    return now.tv_sec + 1e-9 * now.tv_nsec


# On a busy machine two threads can land on one core, where each barrier spins for a whole time
# slice. Short work then goes on alone for a while. No result depends on the number of threads, so
# neither that nor a race between two callers can do harm.
cdef struct Pause:
    double seconds
    double end

cdef Pause pause = Pause(0, 0)


@cython.final
cdef class Team:
    """Long loops ask `interrupted`; the calling thread answers by polling.

    A poll runs the signal handlers and `checkpoint`, and calls `on_progress` with the number of
    tasks finished. A team that is not `watchful` never takes the GIL.
    """

    def __cinit__(self, n_threads=None, on_progress=None, bint watchful=True):
        if watchful:
            checkpoint()  # a short call ends before its first poll
        self.size = 1
        if fp_may_use_threads():
            self.size = fp_default_threads() if n_threads is None else n_threads
        self.caller = PyThread_get_thread_ident() if watchful else 0
        self.next_poll = self.clock() + tuning.POLL_SECONDS
        self.on_progress = on_progress

    cdef int size_for(self, double operations) noexcept nogil:
        if operations < tuning.LONG_OPERATIONS and self.clock() < pause.end:
            return 1
        return self.most_for(operations)

    cdef int most_for(self, double operations) noexcept nogil:
        return <int>min(<double>self.size, 1 + operations / tuning.OPERATIONS_PER_THREAD)

    cdef double clock(self) noexcept nogil:
        return read_clock(CLOCK_MONOTONIC)

    cdef void review(self, double started, double operations, int threads) noexcept nogil:
        """Begin a pause if these threads took far longer than one would have."""
        cdef double now = self.clock(), alone = operations / tuning.SLOW_OPERATIONS_PER_SECOND
        if threads == 1 or now - started < tuning.STARVED_SECONDS + alone:
            return
        cdef bint is_still_busy = started < pause.end + pause.seconds
        pause.seconds = (min(tuning.PAUSE_GROWTH * pause.seconds, tuning.LONGEST_PAUSE)
                         if is_still_busy else tuning.FIRST_PAUSE)
        pause.end = now + pause.seconds

    cdef bint interrupted(self) noexcept nogil:
        if fetch(&self.stopped):
            return True
        if PyThread_get_thread_ident() == self.caller and read_clock(COARSE_CLOCK) > self.next_poll:
            with gil:
                self.poll()
        return fetch(&self.stopped)

    cdef void poll(self) noexcept:
        try:
            PyErr_CheckSignals()
            checkpoint()
            if self.on_progress is not None:
                self.on_progress(fetch(&self.finished))
        except BaseException as error:
            self.error = error
            fetch_add(&self.stopped, 1)
        self.next_poll = self.clock() + tuning.POLL_SECONDS

    cdef int raise_if_interrupted(self) except -1:
        if self.stopped:
            raise self.error
        return 0

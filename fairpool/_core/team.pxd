cimport cython


cdef extern from "threads.h" nogil:
    void step_aside "sched_yield"()
    Py_ssize_t fetch_add "fp_fetch_add"(Py_ssize_t *counter, Py_ssize_t amount)
    Py_ssize_t fetch "fp_fetch"(const Py_ssize_t *counter)


@cython.final
cdef class Team:
    cdef readonly int size
    cdef unsigned long caller   # the thread that may poll, or 0 for none
    cdef double next_poll       # by `clock`
    cdef Py_ssize_t stopped     # non-zero once a poll has raised; shared by the threads
    cdef object error           # what it raised
    cdef Py_ssize_t finished    # tasks done; shared by the threads
    cdef object on_progress

    cdef int size_for(self, double operations) noexcept nogil
    cdef int most_for(self, double operations) noexcept nogil
    cdef double clock(self) noexcept nogil
    cdef void review(self, double started, double operations, int threads) noexcept nogil
    cdef bint interrupted(self) noexcept nogil
    cdef void poll(self) noexcept
    cdef int raise_if_interrupted(self) except -1

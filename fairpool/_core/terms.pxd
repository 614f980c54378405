cimport cython
from cython cimport view

from .arena cimport Arena
from .kernels cimport Kernels, Majorant, Moments, Panel


# A majorant, a shape and a window of neighbouring rates, which share the work on the moments.
cdef struct Pick:
    Py_ssize_t majorant
    Py_ssize_t shape
    Py_ssize_t first_rate


cdef inline bint overlap(Pick one, Pick other) noexcept nogil:
    """Whether the two may have a candidate in common."""
    return one.shape == other.shape and one.majorant == other.majorant


# One thread's rows, and their moments under the last pick.
cdef struct Desk:
    Panel panel
    Moments moments


@cython.final
cdef class GroupedRows:
    cdef const double[:, ::view.contiguous] squares   # a line for each band
    cdef const double[::1] spare_squares
    cdef const double[::1] scores
    cdef const double[::1] targets
    cdef const Py_ssize_t[::1] edges   # where each group's rows start, and last where they end

    cdef void load(self, Panel *panel, Py_ssize_t first, Py_ssize_t stop) noexcept nogil


@cython.final
cdef class Candidates:
    cdef const Kernels *kernels
    cdef Arena arena
    cdef Majorant *majorants
    cdef const double[:, ::1] variances
    cdef const Py_ssize_t[::1] sizes
    cdef const double[:, ::1] rates
    cdef const double[:, :, ::1] slopes
    cdef const double[:, ::1] shape_costs
    cdef const double[:, ::1] spare_costs
    cdef const double[:, :, ::1] rate_costs
    cdef list grid   # the lengths of its dimensions

    cdef Desk *new_desk(self, Arena arena) except NULL
    cdef void find_moments(self, Desk *desk, Pick pick) noexcept nogil
    cdef void sum_terms(self, Desk *desk, Py_ssize_t group, Pick pick, double *sums) noexcept nogil

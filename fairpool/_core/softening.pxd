cimport cython

from .arena cimport Arena
from .malfare cimport Malfare


@cython.final
cdef class Softening:
    cdef Malfare malfare
    cdef Malfare soft
    cdef double *weights      # of `soft`
    cdef double scale         # of `soft`, which makes it touch the malfare
    cdef double *unscaled     # workspaces for multipliers
    cdef double *feasible
    cdef double last_mismatch
    cdef object held
    cdef Arena arena

    cdef bint is_linear(self) noexcept nogil
    cdef bint is_exact(self) noexcept nogil
    cdef double value(self, const double *risks) noexcept nogil
    cdef void find_multipliers(self, const double *risks, double *multipliers) noexcept nogil
    cdef double feasible_factor(self, const double *multipliers) noexcept nogil
    cdef double growth(self, Py_ssize_t group, double ratio) noexcept nogil
    cdef double unrest(self, const double *risks) noexcept nogil
    cdef void adjust(self, const double *risks, double mismatch) noexcept nogil

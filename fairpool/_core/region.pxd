cimport cython

from .arena cimport Arena
from .objective cimport Objective, Point


@cython.final
cdef class Region:
    cdef readonly Objective objective
    cdef Point *centre
    cdef double threshold
    cdef double slack             # the threshold less the objective at the centre
    cdef double *hessian          # at the centre: every search's first
    cdef double *multipliers      # the groups' weights in it
    cdef double *latent_weights   # their least weights as a search starts
    cdef double *group_hessians   # NULL unless the risks are quadratic and these are small
    cdef Arena arena

    cdef void weigh_groups(self, const double *at_centre) noexcept nogil
    cdef bint expand(self, Point *point, double max_noise, double *step) noexcept nogil
    cdef bint allows_rough_pass(self, const Point *near) noexcept nogil
    cdef void mix_hessians(self, const double *multipliers, double *out) noexcept nogil
    cdef double feasible_share(self, const Point *point) noexcept nogil

"""The entry points that capi.pxd declares."""
from libc.math cimport INFINITY, NAN, isfinite, pow

from ._core cimport malfare
from ._core.supremum cimport Queue, Worker
from ._core.team cimport Team

from .restricted import DEFAULT_MAX_PASSES, RestrictedClass

cdef Py_ssize_t MAX_PASSES = DEFAULT_MAX_PASSES


cdef class Workspace:
    """One thread's buffers for suprema over a `RestrictedClass`."""

    def __cinit__(self, restricted_class):
        if not isinstance(restricted_class, RestrictedClass):
            raise TypeError(f"Workspace needs a RestrictedClass, not {restricted_class!r}.")
        self.n_features = len(restricted_class.centre)
        self.worker = Worker(restricted_class._region, 1, Team(1, watchful=False))


cdef double power_mean(const double *values, const double *weights, Py_ssize_t count,
                       double p) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t j
    for j in range(count):
        total += weights[j] if weights[j] > 0 else NAN
    if not (p >= 1 and 0 < total < INFINITY):
        return NAN
    return malfare.power_mean(malfare.Malfare(p, weights, count), values) / pow(total, 1 / p)


cdef Bracket supremum(Workspace workspace, const double *direction, double rtol,
                      double *argmax) noexcept nogil:
    cdef Bracket bracket = Bracket(NAN, NAN, -1)
    cdef Py_ssize_t k
    cdef int passes
    cdef Queue queue = Queue(1, 0, direction, rtol, MAX_PASSES,
                             &bracket.upper, &bracket.lower, argmax, &bracket.status, &passes)
    for k in range(workspace.n_features):
        if not isfinite(direction[k]):
            return bracket
    if rtol > 0:
        (<Worker>workspace.worker).drain(&queue)
    return bracket

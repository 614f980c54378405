"""The divergence of many Gaussian posteriors from one mixture of Gaussian priors."""
import numpy as np

from libc.math cimport INFINITY, exp, log

from .arena cimport Arena
from .kernels cimport MOST_WIDENINGS, Kernels, Widenings
from .rows cimport chosen_kernels
from .vectors cimport add_scaled, clear


cdef class Mixture:
    """Around each centre, the priors are the posterior, widened in every pair of ways.

    On axes with curvature, they add a noise of one of `spreads` times the centre's usual distance.
    On the others, they multiply the variance by one of `factors`. Each comes with its shares.
    """
    cdef double[:, ::1] spreads
    cdef Widenings on_null

    def __init__(self, spreads, spread_shares, factors, factor_shares):
        if max(len(spreads), len(factors)) > MOST_WIDENINGS:
            raise ValueError(f"A mixture takes at most {MOST_WIDENINGS} widenings of each kind.")
        self.spreads = np.array([spreads, np.log(spread_shares)])
        self.on_null.count = len(factors)
        for k in range(len(factors)):
            self.on_null.extras[k] = factors[k] - 1
            self.on_null.log_shares[k] = log(factor_shares[k])

    def divergences(self, const double[:, :] variances, const double[::1] curvatures,
                    const Py_ssize_t[::1] counts, const double[:, :] squares,
                    const double[:] shares, const double[:] usual_distances):
        """`-ln Σ share·exp(-KL)`, for each row of `variances`. All columns are bands."""
        cdef const Kernels *kernels = chosen_kernels()
        cdef Py_ssize_t k, band, centre, n = variances.shape[0], n_bands = counts.shape[0]
        cdef Arena arena = Arena()
        cdef double *precisions = arena.doubles(n_bands * n)
        cdef double *evidence = arena.doubles(shares.shape[0] * n)
        cdef double *distances = arena.doubles(2 * n)
        cdef double *part = distances + n
        # By whether the axes have curvature. Noises are squared, and weighted as distances are.
        cdef double *units = arena.doubles(2 * n)
        cdef Widenings[2] priors
        cdef bint curved
        priors[0] = self.on_null
        priors[0].n_axes, priors[1].n_axes, priors[1].count = 0, 0, self.spreads.shape[1]
        for band in range(n_bands):
            priors[<int>(curvatures[band] > 0)].n_axes += counts[band]
            for k in range(n):
                precisions[band * n + k] = 1 / variances[k, band]
                units[k] = 1
                units[n + k] += counts[band] * curvatures[band] * variances[k, band]

        for centre in range(shares.shape[0]):
            for k in range(priors[1].count):
                priors[1].extras[k] = (self.spreads[0, k] * usual_distances[centre]) ** 2
                priors[1].log_shares[k] = self.spreads[1, k]
            for curved in range(2):
                if priors[curved].n_axes == 0:
                    continue
                clear(distances, n)
                for band in range(n_bands):
                    if (curvatures[band] > 0) == curved:
                        add_scaled(distances, squares[centre, band], precisions + band * n, n)
                kernels.find_log_evidence(&priors[curved], distances, units + curved * n, n, part)
                add_scaled(evidence + centre * n, 1, part, n)
        return mixed(evidence, shares, n)


cdef mixed(const double *evidence, const double[:] shares, Py_ssize_t n):
    """`-ln Σ share·exp(evidence)` over the centres, each of which has `n` entries."""
    found = np.empty(n)
    cdef double[::1] out = found
    cdef Py_ssize_t k, centre
    cdef double top, total
    for k in range(n):
        top, total = -INFINITY, 0
        for centre in range(shares.shape[0]):
            top = max(top, evidence[centre * n + k])
        for centre in range(shares.shape[0]):
            total += shares[centre] * exp(evidence[centre * n + k] - top)
        out[k] = -top - log(total)
    return found

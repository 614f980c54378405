"""The anchored bound's bands of axes, and its grid of posterior covariances over them."""
import numpy as np

from libc.math cimport INFINITY, floor, log, log2


def pool_axes(const double[:] curvatures, double bands_per_octave):
    """Each band's mean curvature, and its number of axes. The curvatures are sorted."""
    cdef list means = [], counts = []
    cdef Py_ssize_t first = 0, stop
    cdef double total, level
    while first < curvatures.shape[0]:
        level = level_of(curvatures[first], bands_per_octave)
        total, stop = curvatures[first], first + 1
        while stop < curvatures.shape[0] and (
            curvatures[stop] == curvatures[stop - 1]
            or level_of(curvatures[stop], bands_per_octave) <= level
        ):
            total, stop = total + curvatures[stop], stop + 1
        means.append(total / (stop - first))
        counts.append(stop - first)
        first = stop
    return np.array(means), np.array(counts, np.intp)


cdef inline double level_of(double curvature, double bands_per_octave) noexcept:
    return floor(bands_per_octave * log2(max(curvature, 1e-300)))


def band_squares(const double[:, :] vectors, const Py_ssize_t[::1] counts):
    """Each row's squared length in each band."""
    squares = np.empty((vectors.shape[0], counts.shape[0]))
    cdef double[:, ::1] out = squares
    cdef Py_ssize_t row, band, axis, stop
    cdef double total
    for row in range(vectors.shape[0]):
        stop = 0
        for band in range(counts.shape[0]):
            total, stop = 0, stop + counts[band]
            for axis in range(stop - counts[band], stop):
                total += vectors[row, axis] * vectors[row, axis]
            out[row, band] = total
    return squares


def list_shapes(const double[::1] curvatures, const double[::1] spares,
                const double[::1] null_factors, const double[::1] noises, const double[::1] caps):
    """The variances `1/(curvature/noise + 1/cap)`, on a grid, for each band and the spare axes.

    The grid is by the spare axes' variance, by the null axes', by noise and by cap. Beyond the
    first, the null axes' choices are the noise times each of `null_factors`.
    """
    cdef Py_ssize_t spare, null, noise, cap, band, n_bands = curvatures.shape[0], n_nulls = 1
    for band in range(n_bands):
        if curvatures[band] == 0:
            n_nulls = 1 + null_factors.shape[0]
    grid = np.empty((spares.shape[0], n_nulls, noises.shape[0], caps.shape[0], n_bands + 1))
    cdef double[:, :, :, :, ::1] out = grid
    cdef double *shape
    for spare in range(spares.shape[0]):
        for null in range(n_nulls):
            for noise in range(noises.shape[0]):
                for cap in range(caps.shape[0]):
                    shape = &out[spare, null, noise, cap, 0]
                    shape[n_bands] = spares[spare]
                    for band in range(n_bands):
                        if null and curvatures[band] == 0:
                            shape[band] = null_factors[null - 1] * noises[noise]
                        else:
                            shape[band] = 1 / (curvatures[band] / noises[noise] + 1 / caps[cap])
    return grid


def cost_shapes(const double[:, :, :, :] grid, const double[:, ::1] shares, majorant_shares,
                double alike):
    """`ln(1/share)` by majorant and shape. `shares` is by noise and cap; the null axes' are even.

    A shape whose variances are all within the factor `alike` of those with the same noise and the
    first cap is idle, and passes its share to that one.
    """
    cdef Py_ssize_t k, null, noise, cap, n_majorants = len(majorant_shares)
    costs = np.empty((n_majorants, grid.shape[0], grid.shape[1], grid.shape[2]))
    cdef double[:, :, :, ::1] out = costs
    cdef double[::1] own = np.empty(n_majorants)
    cdef double inherited, cost
    for k in range(n_majorants):
        own[k] = -log(majorant_shares[k] / grid.shape[0])
    for null in range(grid.shape[0]):
        for noise in range(grid.shape[1]):
            inherited = 0
            for cap in reversed(range(grid.shape[2])):
                if cap and is_idle(grid, null, noise, cap, alike):
                    inherited, cost = inherited + shares[noise, cap], INFINITY
                else:
                    cost = -log(shares[noise, cap] + (0 if cap else inherited))
                for k in range(n_majorants):
                    out[k, null, noise, cap] = own[k] + cost
    return costs


cdef inline bint is_idle(const double[:, :, :, :] grid, Py_ssize_t null, Py_ssize_t noise,
                         Py_ssize_t cap, double alike) noexcept nogil:
    cdef Py_ssize_t band
    for band in range(grid.shape[3]):
        if alike * grid[null, noise, cap, band] < grid[null, noise, 0, band]:
            return False
    return True

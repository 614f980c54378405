"""The anchored bound's bands of axes, and its grid of posterior covariances over them."""
import numpy as np

from libc.math cimport INFINITY, floor, log, log2, lround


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


def squared_distances(const double[::1] model, const double[:, ::1] centres,
                      const Py_ssize_t[::1] sources, const double[::1] ridges,
                      const double[::1] curvatures, const Py_ssize_t[::1] counts):
    """In each band, from the model to each of `centres[sources]`, shrunk as by its ridge."""
    squares = np.empty((sources.shape[0], counts.shape[0]))
    cdef double[:, ::1] out = squares
    cdef Py_ssize_t k, band, axis, stop
    cdef double total, factor
    for k in range(sources.shape[0]):
        stop = 0
        for band in range(counts.shape[0]):
            factor = curvatures[band] / (curvatures[band] + ridges[k]) if ridges[k] else 1
            total, stop = 0, stop + counts[band]
            for axis in range(stop - counts[band], stop):
                total += (model[axis] - factor * centres[sources[k], axis]) ** 2
            out[k, band] = total
    return squares


def list_shapes(const double[::1] curvatures, const double[::1] spares, Py_ssize_t n_nulls,
                const double[::1] noises, const double[::1] caps, double ignored,
                const double[::1] null_factors):
    """The variances `1/(curvature/noise + 1/cap)`, on a grid, for each band and the spare axes.

    The grid is by the spare axes' variance, by the null axes', by noise and by cap. The null axes'
    are the first `n_nulls` of: `ignored`, the cap, and the noise times each of `null_factors`.
    """
    cdef Py_ssize_t spare, null, noise, cap, band, n_bands = curvatures.shape[0]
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
                        if curvatures[band] > 0 or null == 1:
                            shape[band] = 1 / (curvatures[band] / noises[noise] + 1 / caps[cap])
                        elif null == 0:
                            shape[band] = ignored
                        else:
                            shape[band] = null_factors[null - 2] * noises[noise]
    return grid


def find_heirs(const double[:, :, :, :] grid, double alike, double noise_step, double ignored):
    """For each shape, the position in the grid of the one that takes its share: mostly itself.

    Where a cap shrinks all but the `ignored` variances by factors within `alike` of each other, the
    heir is the nearest shape with the first cap. The noises are `noise_step` octaves apart.
    """
    cdef Py_ssize_t null, noise, cap, band, lower, n_noises = grid.shape[1], n_caps = grid.shape[2]
    found = np.empty((grid.shape[0], n_noises, n_caps), np.intp)
    cdef Py_ssize_t[:, :, ::1] heirs = found
    cdef double factor, least, most
    for null in range(grid.shape[0]):
        for noise in range(n_noises):
            for cap in range(n_caps):
                least, most = INFINITY, 0
                for band in range(grid.shape[3] - 1):
                    if grid[null, noise, cap, band] != ignored:
                        factor = grid[null, noise, 0, band] / grid[null, noise, cap, band]
                        least, most = min(least, factor), max(most, factor)
                if 0 < most < alike * least:
                    lower = min(lround(log2(least * most) / (2 * noise_step)), noise)
                    heirs[null, noise, cap] = (null * n_noises + noise - lower) * n_caps
                else:
                    heirs[null, noise, cap] = (null * n_noises + noise) * n_caps + cap
    return found.ravel()


def cost_shapes(const Py_ssize_t[::1] heirs, const double[:, ::1] shares,
                const double[::1] null_shares):
    """`ln(1/share)` by majorant and shape, once the heirs have theirs.

    `shares` has a column for each noise and cap, which the null axes' choices divide further.
    """
    cdef Py_ssize_t majorant, shape, n_shapes = heirs.shape[0], per_null = shares.shape[1]
    found = np.zeros((shares.shape[0], n_shapes))
    cdef double[:, ::1] out = found
    for majorant in range(shares.shape[0]):
        for shape in range(n_shapes):
            out[majorant, heirs[shape]] += (
                shares[majorant, shape % per_null] * null_shares[shape // per_null]
            )
        for shape in range(n_shapes):
            out[majorant, shape] = -log(out[majorant, shape]) if out[majorant, shape] else INFINITY
    return found

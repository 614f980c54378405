"""The columns' variances and scales, from one reading of some rows of a matrix in any form.

A `summary` has each column's lowest, highest and mean value. A scaling has what to subtract from
each column, and what to divide it by.
"""
import numpy as np

from libc.math cimport INFINITY, fabs, sqrt
from libc.stddef cimport ptrdiff_t

from .kernels cimport SPARSE, Kernels, Spread, Table
from .rows cimport chosen_kernels
from .source cimport Source

cdef Py_ssize_t FEWEST_TO_SCALE_BY = 8  # entries of a sample that are off their column's usual end
cdef double SMALLEST = 1e-20  # a column that varies less counts as constant
cdef double ROUNDING = 1e-10  # of a column's size; a model of less variation loses its digits
SMALLEST_SCALE = SMALLEST


cdef double[:, ::1] tally_columns(X, listed, const double[::1] low, const double[::1] high,
                                  const double[::1] mean):
    """A line of summed squared deviations, one of counts at the lows, and one at the highs."""
    cdef const Kernels *kernels = chosen_kernels()
    cdef const ptrdiff_t[::1] rows = np.ascontiguousarray(listed)
    cdef Source source = Source(X)
    cdef double[:, ::1] sums = np.zeros((4, source.table.columns))
    cdef Spread spread = Spread(&low[0], &high[0], &mean[0], &sums[0, 0], &sums[1, 0], &sums[2, 0])
    with nogil:
        if source.table.layout == SPARSE:
            add_sparse_spread(&source.table, rows, spread, &sums[3, 0])
        else:
            kernels.add_spread(&source.table, &rows[0], rows.shape[0], spread)
    return sums


cdef void add_sparse_spread(const Table *table, const ptrdiff_t[::1] rows, Spread spread,
                            double *stored) noexcept nogil:
    cdef Py_ssize_t r, at, k
    for r in range(rows.shape[0]):
        for at in range(table.starts[rows[r]], table.starts[rows[r] + 1]):
            add_entries(spread, table.indices[at], (<const double *>table.data)[at], 1)
            stored[table.indices[at]] += 1
    for k in range(table.columns):
        add_entries(spread, k, 0, rows.shape[0] - stored[k])


cdef inline void add_entries(Spread to, Py_ssize_t k, double entry, double count) noexcept nogil:
    to.squares[k] += count * (entry - to.mean[k]) * (entry - to.mean[k])
    to.at_low[k] += count * (entry == to.low[k])
    to.at_high[k] += count * (entry == to.high[k])


def column_variances(X, rows, summary):
    """Over the listed rows, whose summary this is."""
    return np.asarray(tally_columns(X, rows, summary[0], summary[1], summary[2])[0]) / len(rows)


def standard_scaling(X, sample, summary, Py_ssize_t n_rows, bint skips_indicators,
                     const double[::1] variances=None):
    """Each column's mean and deviation. The summary is of `n_rows`, and the sample among them.

    Given all those rows' `variances`, the sample only tells which columns are indicators.
    """
    cdef const double[::1] low = summary[0], high = summary[1], mean = summary[2]
    cdef Py_ssize_t k, size = len(sample), d = low.shape[0]
    cdef double[:, ::1] sums = tally_columns(X, sample, low, high, mean)
    scaling = np.empty((2, d))
    cdef double[:, ::1] out = scaling
    cdef double variance
    cdef bint is_indicator
    for k in range(d):
        variance = sums[0, k] / size if variances is None else variances[k]
        # A sample may miss a column's rare entries, but the farthest alone gives it this variance.
        variance = max(variance, max(high[k] - mean[k], mean[k] - low[k]) ** 2 / n_rows)
        is_indicator = low[k] == 0 and high[k] == 1 and sums[1, k] + sums[2, k] == size
        if is_indicator:
            variance = mean[k] * (1 - mean[k])
        out[0, k], out[1, k] = mean[k], unit(sqrt(variance), low[k], high[k])
        if is_indicator and skips_indicators:
            out[0, k], out[1, k] = 0, 1
    return scaling


def usual_scaling(X, sample, summary):
    """What brings each column's usual values into `[-1, 1]`.

    That is two deviations of a dense column, and about the size of the entries of one that is
    mostly 0. Its whole range would make the usual values of a long tail look small, and so their
    coefficient look large.
    """
    cdef const double[::1] low = summary[0], high = summary[1], mean = summary[2]
    cdef double[:, ::1] sums = tally_columns(X, sample, low, high, mean)
    scaling = np.empty((2, low.shape[0]))
    cdef double[:, ::1] out = scaling
    cdef double reach, usual, n_others, size = len(sample)
    cdef Py_ssize_t k
    for k in range(low.shape[0]):
        reach = max(high[k] - mean[k], mean[k] - low[k])
        n_others = size - max(sums[1, k], sums[2, k])
        if n_others >= FEWEST_TO_SCALE_BY:
            usual = sqrt(sums[0, k] / size) * (1 + sqrt(size / n_others))
            reach = usual if SMALLEST < usual < reach else reach
        out[0, k] = mean[k] if high[k] > low[k] else low[k]
        out[1, k] = unit(reach, low[k], high[k])
    return scaling


def units_of(const double[::1] spreads, const double[::1] low, const double[::1] high):
    """Each spread, or 1 for a column that is constant, if only up to rounding."""
    units = np.empty(spreads.shape[0])
    cdef double[::1] out = units
    cdef Py_ssize_t k
    for k in range(spreads.shape[0]):
        out[k] = unit(spreads[k], low[k], high[k])
    return units


cdef inline double unit(double spread, double low, double high) noexcept:
    return spread if high > low and not is_blurred(low, high) and spread > SMALLEST else 1


cdef inline bint is_blurred(double low, double high) noexcept:
    """Whole numbers differ by at least 1, and are exact however large."""
    return 0 < high - low < min(ROUNDING * fabs(high), 1.0)


def blurred_constants(summary):
    """The columns that vary only as rounding makes a total of percentages do."""
    cdef const double[::1] low = summary[0], high = summary[1]
    cdef Py_ssize_t k
    return [k for k in range(low.shape[0]) if is_blurred(low[k], high[k])]


def find_doubtful(const double[:, :] sample, summary, double share, double wildness):
    """The columns in which an entry may lie `wildness` times as far from the sample's median as
    that `share` of the sample does.

    None can where such a share lies well to either side of the mean, and that takes no sorting.
    """
    cdef const double[::1] low = summary[0], high = summary[1], mean = summary[2]
    cdef Py_ssize_t k, row, n_below, n_above, n = sample.shape[0]
    cdef double margin
    cdef list doubtful = []
    for k in range(sample.shape[1]):
        margin, n_below, n_above = (high[k] - low[k]) / wildness, 0, 0
        for row in range(n):
            n_below += sample[row, k] <= mean[k] - margin
            n_above += sample[row, k] >= mean[k] + margin
        if min(n_below, n_above) <= share * n + 2:
            doubtful.append(k)
    return np.array(doubtful, np.intp)


def middles_and_distances(const double[:, :] ordered, double quantile):
    """Each sorted column's median, and that quantile of the distances from it that are not 0.

    The latter is infinite where there are fewer than two.
    """
    cdef Py_ssize_t k, row, first, last, n_off, _, n = ordered.shape[0]
    found = np.empty((2, ordered.shape[1]))
    cdef double[:, ::1] out = found
    cdef double middle, distance
    for k in range(ordered.shape[1]):
        middle, distance, first, last, n_off = ordered[n // 2, k], INFINITY, 0, n - 1, 0
        for row in range(n):
            n_off += ordered[row, k] != middle
        # Take the farthest of those that are left, until the quantile's turn.
        for _ in range(n_off - <Py_ssize_t>(quantile * (n_off - 1)) if n_off > 1 else 0):
            if middle - ordered[first, k] > ordered[last, k] - middle:
                distance, first = middle - ordered[first, k], first + 1
            else:
                distance, last = ordered[last, k] - middle, last - 1
        out[0, k], out[1, k] = middle, distance
    return found

"""The columns' variances, from one reading of a matrix in any form."""
import numpy as np

from cython cimport floating
from libc.stddef cimport ptrdiff_t

from .kernels cimport DOUBLES, FLOATS, SPARSE, Table
from .source cimport Source


def column_variances(X, const ptrdiff_t[::1] rows, const double[::1] means):
    """Over the listed rows, whose means these are."""
    cdef Source source = Source(X)
    cdef const Table *table = &source.table
    cdef double[::1] totals = np.zeros(table.columns), counts = np.zeros(table.columns)
    cdef Py_ssize_t r
    with nogil:
        for r in range(rows.shape[0]):
            if table.layout == DOUBLES:
                add_dense_row(table, <const double *>table.data, rows[r], &means[0], &totals[0])
            elif table.layout == FLOATS:
                add_dense_row(table, <const float *>table.data, rows[r], &means[0], &totals[0])
            else:
                add_sparse_row(table, rows[r], &means[0], &totals[0], &counts[0])
    zeros = len(rows) - np.asarray(counts) if table.layout == SPARSE else 0
    return (totals + zeros * np.square(means)) / len(rows)


cdef inline void add_dense_row(const Table *table, const floating *entries, ptrdiff_t row,
                               const double *means, double *totals) noexcept nogil:
    cdef Py_ssize_t k
    cdef double deviation
    for k in range(table.columns):
        deviation = entries[row * table.row_stride + k * table.column_stride] - means[k]
        totals[k] += deviation * deviation


cdef inline void add_sparse_row(const Table *table, ptrdiff_t row, const double *means,
                                double *totals, double *counts) noexcept nogil:
    cdef Py_ssize_t at, k
    cdef double deviation
    for at in range(table.starts[row], table.starts[row + 1]):
        k = table.indices[at]
        deviation = (<const double *>table.data)[at] - means[k]
        totals[k] += deviation * deviation
        counts[k] += 1

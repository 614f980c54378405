"""Sums over a matrix's entries that are not 0, which cost a sparse matrix nothing for the rest."""
import numpy as np

cimport cython
from libc.math cimport copysign, fabs
from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from .kernels cimport FLOATS, SPARSE, Table
from .source cimport Source


@cython.final
cdef class EntryReader:
    """One row at a time, as its stored columns and their values. A dense row loses its zeros."""

    cdef Source source
    cdef const int32_t *columns
    cdef const double *values
    cdef int32_t[::1] dense_columns
    cdef double[::1] dense_row

    def __cinit__(self, X):
        self.source = Source(X)
        if self.source.table.layout != SPARSE:
            self.dense_columns = np.empty(X.shape[1], dtype=np.int32)
            self.dense_row = np.empty(X.shape[1])
            self.columns, self.values = &self.dense_columns[0], &self.dense_row[0]

    cdef Py_ssize_t read(self, ptrdiff_t row) noexcept nogil:
        """Returns their number."""
        cdef const Table *table = &self.source.table
        cdef ptrdiff_t k, at, count = 0
        cdef double value
        if table.layout == SPARSE:
            self.columns = table.indices + table.starts[row]
            self.values = <const double *>table.data + table.starts[row]
            return table.starts[row + 1] - table.starts[row]
        for k in range(table.columns):
            at = row * table.row_stride + k * table.column_stride
            value = ((<const float *>table.data)[at] if table.layout == FLOATS
                     else (<const double *>table.data)[at])
            self.dense_columns[count], self.dense_row[count] = k, value
            count += value != 0   # with no branch, which scattered zeros would foil
        return count


cdef inline double rough_log2(double size) noexcept nogil:
    """Exact at powers of 2 and linear between them, which is how a double's bits count."""
    cdef int64_t bits
    memcpy(&bits, &size, sizeof(double))
    return bits * 2.0 ** -52 - 1023


def tally_entries(X, const ptrdiff_t[:] rows, double smallest):
    """Each column's number of entries larger than that, and their summed signs and rough log2."""
    cdef EntryReader reader = EntryReader(X)
    cdef double[:, ::1] tallies = np.zeros((X.shape[1], 3))
    cdef Py_ssize_t r, k
    cdef double *tally
    cdef double value
    with nogil:
        for r in range(rows.shape[0]):
            for k in range(reader.read(rows[r])):
                value, tally = reader.values[k], &tallies[reader.columns[k], 0]
                if fabs(value) > smallest:
                    tally[0] += 1
                    tally[1] += copysign(1, value)
                    tally[2] += rough_log2(fabs(value))
    return np.asarray(tallies).T


def add_band_squares(X, const ptrdiff_t[::1] bands, const double[:, ::1] scalings,
                     double[:, ::1] squares):
    """Add `(factor·x - centre)² - centre²` to each row's square in the band of each column.

    `scalings` has a row `(factor, centre)` for each column.
    """
    cdef EntryReader reader = EntryReader(X)
    cdef Py_ssize_t r, k, column
    cdef double scaled
    with nogil:
        for r in range(squares.shape[0]):
            for k in range(reader.read(r)):
                column = reader.columns[k]
                scaled = scalings[column, 0] * reader.values[k]
                squares[r, bands[column]] += scaled * (scaled - 2 * scalings[column, 1])

"""The caller's matrix, read where it lies: dense doubles or floats, or compressed sparse rows."""
import numpy as np

cimport cython
from cython.parallel cimport prange
from libc.stdint cimport int32_t

from .kernels cimport DOUBLES, FLOATS, SPARSE
from .team cimport Team

cdef enum:
    SUMMARY_PARTS = 8   # fixed, so that the sums do not depend on the number of threads


@cython.final
cdef class Source:
    """A sparse matrix must have sorted indices and no duplicates."""

    def __cinit__(self, X):
        cdef const double[:, :] doubles
        cdef const float[:, :] floats
        cdef const double[::1] entries
        cdef const int32_t[::1] indices
        cdef const ptrdiff_t[::1] starts
        self.table.columns = X.shape[1]
        if not isinstance(X, np.ndarray):
            X = X.tocsr()
            entries = np.ascontiguousarray(X.data, np.float64)
            indices = np.ascontiguousarray(X.indices, np.int32)
            starts = np.ascontiguousarray(X.indptr, np.intp)
            self.held = entries, indices, starts
            self.table.layout, self.table.starts = SPARSE, &starts[0]
            if entries.shape[0]:
                self.table.data, self.table.indices = &entries[0], &indices[0]
            return
        self.held = X
        self.table.row_stride = X.strides[0] // X.itemsize
        self.table.column_stride = X.strides[1] // X.itemsize
        if X.dtype == np.float32:
            floats = X
            self.table.layout, self.table.data = FLOATS, &floats[0, 0]
        else:
            doubles = X
            self.table.layout, self.table.data = DOUBLES, &doubles[0, 0]

    cdef summarise(self, const Kernels *kernels, const ptrdiff_t[::1] rows, n_threads):
        """Each column's minimum, maximum and sum over the listed rows."""
        if self.table.layout == SPARSE:
            return self.summarise_sparse(rows)
        cdef Py_ssize_t part, first, k, n = rows.shape[0], d = self.table.columns
        cdef Team team = Team(n_threads)
        cdef double started = team.clock(), work = <double>n * d
        cdef int threads = team.size_for(work)
        parts = np.empty((SUMMARY_PARTS, 3, d + 8))
        parts[:] = [[np.inf], [-np.inf], [0.0]]
        cdef double[:, :, ::1] out = parts
        for part in prange(SUMMARY_PARTS, nogil=True, num_threads=threads, schedule="static"):
            first = n * part // SUMMARY_PARTS
            kernels.summarise(&self.table, &rows[0] + first,
                              n * (part + 1) // SUMMARY_PARTS - first,
                              &out[part, 0, 0], &out[part, 1, 0], &out[part, 2, 0])
        team.review(started, work, threads)
        for part in range(1, SUMMARY_PARTS):
            for k in range(d):
                out[0, 0, k] = min(out[0, 0, k], out[part, 0, k])
                out[0, 1, k] = max(out[0, 1, k], out[part, 1, k])
                out[0, 2, k] += out[part, 2, k]
        return tuple(parts[0, :, :d].copy())

    cdef summarise_sparse(self, const ptrdiff_t[::1] rows):
        """The sums run in the same parts as a dense matrix's, and so round alike."""
        cdef Py_ssize_t part, r, at, k, n = rows.shape[0], d = self.table.columns
        cdef const double *entries = <const double *>self.table.data
        cdef double[::1] low = np.full(d, np.inf), high = np.full(d, -np.inf)
        cdef double[::1] total = np.zeros(d), subtotal = np.zeros(d)
        cdef Py_ssize_t[::1] stored = np.zeros(d, np.intp)
        with nogil:
            for part in range(SUMMARY_PARTS):
                for r in range(n * part // SUMMARY_PARTS, n * (part + 1) // SUMMARY_PARTS):
                    for at in range(self.table.starts[rows[r]], self.table.starts[rows[r] + 1]):
                        k = self.table.indices[at]
                        low[k], high[k] = min(low[k], entries[at]), max(high[k], entries[at])
                        subtotal[k] += entries[at]
                        stored[k] += 1
                for k in range(d):
                    total[k], subtotal[k] = total[k] + subtotal[k], 0
            for k in range(d):
                if stored[k] < n:
                    low[k], high[k] = min(low[k], 0.0), max(high[k], 0.0)
        return np.asarray(low), np.asarray(high), np.asarray(total)

    cdef gather(self, const ptrdiff_t[::1] rows, const ptrdiff_t[::1] columns):
        """A dense matrix's `X[np.ix_(rows, columns)]`, several times as quickly."""
        part = np.empty((rows.shape[0], columns.shape[0]), self.held.dtype)
        if self.table.layout == FLOATS:
            gather_entries[float](self.held, rows, columns, part)
        else:
            gather_entries[double](self.held, rows, columns, part)
        return part

    cdef int bound_widths(self, Tile *tiles, Py_ssize_t n_tiles, const ptrdiff_t *rows,
                          offsets) except -1:
        """Set each tile's width to the most that these rows, taken in turn, can give it."""
        cdef Py_ssize_t t, r, at, k
        if self.table.layout != SPARSE:
            for t in range(n_tiles):
                tiles[t].width = self.table.columns
            return 0
        # A column with an offset is in every tile. One spare takes a column that proves empty.
        cdef Py_ssize_t always = np.count_nonzero(offsets) + 1
        cdef Py_ssize_t[::1] counted_up_to = np.where(offsets, n_tiles, -1).astype(np.intp)
        for t in range(n_tiles):
            tiles[t].width = always
            for r in range(tiles[t].rows):
                for at in range(self.table.starts[rows[r]], self.table.starts[rows[r] + 1]):
                    k = self.table.indices[at]
                    if counted_up_to[k] < t:
                        counted_up_to[k] = t
                        tiles[t].width += 1
            rows += tiles[t].rows
        return 0


cdef void gather_entries(const cython.floating[:, :] X, const ptrdiff_t[::1] rows,
                         const ptrdiff_t[::1] columns,
                         cython.floating[:, ::1] part) noexcept nogil:
    cdef Py_ssize_t r, k
    for r in range(rows.shape[0]):
        for k in range(columns.shape[0]):
            part[r, k] = X[rows[r], columns[k]]

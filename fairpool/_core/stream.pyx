"""The training rows of a wide table, left where they lie and listed in blocks."""
import numpy as np

cimport cython

from .kernels cimport SPARSE, TILE_ROWS
from .rows cimport chosen_kernels

from .rows import LOSS_CODES


@cython.final
cdef class Stream:
    """The same rows as a `Rows` would hold, without a copy. A dense `X` needs contiguous rows.

    `targets` are those of the rows `order`, in that order. `largest` bounds the size of each
    column's entries, for the allowance for rounding.
    """

    def __cinit__(self, X, targets, order, sizes, loss, offsets, bint intercept, largest):
        self.kernels, self.loss, self.source = chosen_kernels(), LOSS_CODES[loss], Source(X)
        self.matrix, self.loss_name = X, loss
        self.order, self.sizes, self.targets = order, sizes, targets
        self.offsets, self.has_intercept = offsets, intercept
        self.magnitudes = np.append(largest + np.abs(offsets), 1.0)
        self.n_rows, self.n_features, self.n_groups = len(order), X.shape[1] + intercept, len(sizes)
        if self.source.table.layout == SPARSE:
            self.n_entries = np.diff(X.indptr)[order].sum()
        elif self.source.table.column_stride == 1 or X.shape[1] == 1:
            self.n_entries = self.n_rows * X.shape[1]
        else:
            raise ValueError("A stream needs contiguous rows.")
        self.lay_out()

    def of_features(self, flags):
        """The same rows, in a copy that has only the flagged features."""
        cdef Py_ssize_t width = self.source.table.columns
        rows, columns = np.asarray(self.order), np.flatnonzero(flags[:width])
        if self.source.table.layout == SPARSE:  # whose rows would take a second copy
            X = self.matrix[:, columns]
        else:
            X, rows = self.source.gather(self.order, columns), np.arange(self.n_rows)
        offsets = np.asarray(self.offsets)[columns]
        return Stream(X, self.targets, rows, self.sizes, self.loss_name, offsets,
                      flags[width:].any(), np.asarray(self.magnitudes)[columns] - np.abs(offsets))

    def thinned(self, Py_ssize_t step):
        """Each group's first row, and then one in every `step`."""
        sizes, offsets = self.group_sizes, np.asarray(self.offsets)
        kept = (np.arange(self.n_rows) - np.repeat(sizes.cumsum() - sizes, sizes)) % step == 0
        return Stream(self.matrix, np.compress(kept, self.targets), np.compress(kept, self.order),
                      1 + (sizes - 1) // step, self.loss_name, offsets, self.has_intercept,
                      np.asarray(self.magnitudes)[:len(offsets)] - np.abs(offsets))

    @property
    def is_dense(self):
        return self.source.table.layout != SPARSE

    @property
    def group_sizes(self):
        return np.asarray(self.sizes)

    cdef int lay_out(self) except -1:
        cdef Py_ssize_t group, size, count, row = 0
        cdef const ptrdiff_t *rows
        self.arena = Arena()
        self.blocks = <GroupBlock *>self.arena.take(self.n_rows // TILE_ROWS + self.n_groups,
                                                    sizeof(GroupBlock))
        for group in range(self.n_groups):
            size = self.sizes[group]
            while size > 0:
                rows, count = &self.order[row], min(size, <Py_ssize_t>TILE_ROWS)
                self.blocks[self.n_blocks] = GroupBlock(
                    Block(rows, rows + min(count, self.n_rows - row - count), count), group, row
                )
                self.n_blocks += 1
                size, row = size - count, row + count
        return 0

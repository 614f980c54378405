"""Hashing rows, and counting the copies of a few chosen ones in a single pass."""
import numpy as np

cimport cython
from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int32_t, uint8_t, uint64_t

from .kernels cimport Kernels
from .rows cimport chosen_kernels
from .source cimport Source


cdef extern from "hashes.h" nogil:
    uint64_t hash_entry "fp_hash_entry"(double value, ptrdiff_t column)


def add_columns(uint64_t[::1] hashes, const double[:, :] values, Py_ssize_t first_column):
    """Add to each row's hash its `values`, as the columns from `first_column` on."""
    if values.shape[0] == 0 or values.shape[1] == 0:
        return
    cdef const Kernels *kernels = chosen_kernels()
    cdef Source source = Source(values.base)
    with nogil:
        kernels.add_hashes(&source.table, values.shape[0], first_column, &hashes[0])


def hash_sparse_rows(const double[::1] values, const int32_t[::1] columns,
                     const Py_ssize_t[::1] starts, const Py_ssize_t[::1] ends, bint rounded):
    """The hashes of some rows of a CSR matrix, with its values `rounded` to floats or not."""
    cdef uint64_t[::1] hashes = np.zeros(starts.shape[0], dtype=np.uint64)
    cdef Py_ssize_t row, entry
    cdef double value
    with nogil:
        for row in range(hashes.shape[0]):
            for entry in range(starts[row], ends[row]):
                value = <float>values[entry] if rounded else values[entry]
                hashes[row] += hash_entry(value, columns[entry])
    return np.asarray(hashes)


def pick_rows(const int32_t[::1] codes, const Py_ssize_t[::1] sizes, Py_ssize_t quota):
    """Evenly spaced rows of each code: `quota` of them, or all that it has."""
    cdef Py_ssize_t[::1] picked = np.empty(np.minimum(sizes, quota).sum(), dtype=np.intp)
    cdef Py_ssize_t[::1] credit = np.zeros_like(sizes)
    cdef Py_ssize_t row, code, count = 0
    with nogil:
        for row in range(codes.shape[0]):
            code = codes[row]
            credit[code] += quota
            if credit[code] >= sizes[code]:
                credit[code] -= sizes[code]
                picked[count] = row
                count += 1
    return np.asarray(picked)


@cython.final
cdef class Tally:
    """For each of some distinct hashed keys: the rows that have it, and whether they differ."""

    cdef const uint64_t[::1] keys
    cdef uint64_t[::1] first_contents
    cdef Py_ssize_t[::1] _counts
    cdef uint8_t[::1] _mixed
    cdef int32_t[::1] table  # a key's position plus one

    def __init__(self, const uint64_t[::1] keys):
        cdef Py_ssize_t position, n = keys.shape[0]
        self.keys = keys
        self.first_contents = np.empty(n, dtype=np.uint64)
        self._counts = np.zeros(n, dtype=np.intp)
        self._mixed = np.zeros(n, dtype=np.uint8)
        # Mostly empty, because most look-ups are for keys that it lacks.
        self.table = np.zeros(2 ** int(8 * n).bit_length(), dtype=np.int32)
        for position in range(n):
            self.table[self.slot_of(keys[position])] = position + 1

    cdef inline Py_ssize_t slot_of(self, uint64_t key) noexcept nogil:
        cdef Py_ssize_t mask = self.table.shape[0] - 1, slot = key & mask
        while self.table[slot] and self.keys[self.table[slot] - 1] != key:
            slot = (slot + 1) & mask
        return slot

    def add(self, const uint64_t[::1] keys, const uint64_t[::1] contents):
        cdef Py_ssize_t row, position
        with nogil:
            for row in range(keys.shape[0]):
                position = self.table[self.slot_of(keys[row])] - 1
                if position < 0:
                    continue
                if self._counts[position] == 0:
                    self.first_contents[position] = contents[row]
                self._counts[position] += 1
                self._mixed[position] |= self.first_contents[position] != contents[row]

    @property
    def counts(self):
        return np.asarray(self._counts)

    @property
    def mixed(self):
        return np.asarray(self._mixed).view(bool)

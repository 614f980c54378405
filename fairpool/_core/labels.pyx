"""Numbering the distinct items of an array in one pass, where sorting would cost a whole fit."""
import numpy as np

from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcmp, memcpy


cdef inline uint64_t digest(const unsigned char *item, Py_ssize_t size) noexcept nogil:
    cdef uint64_t word, mixed = 0
    cdef Py_ssize_t at = 0
    while at < size:
        if at + 8 <= size:
            memcpy(&word, item + at, 8)
            at += 8
        else:
            word = item[at]
            at += 1
        mixed = (mixed ^ (mixed >> 32) ^ word) * 0x9E3779B97F4A7C15ULL
    return mixed


cdef inline bint same(const unsigned char *a, const unsigned char *b,
                      Py_ssize_t size) noexcept nogil:
    # A constant size compiles to one comparison.
    return memcmp(a, b, 8) == 0 if size == 8 else memcmp(a, b, size) == 0


def number_bytes(const unsigned char[:, ::1] items):
    """Codes in order of first appearance, and each code's first row. Items compare bytewise."""
    cdef Py_ssize_t row, slot, count = 0, n = items.shape[0], size = items.shape[1]
    cdef int table_bits = int(2 * n).bit_length()
    cdef int32_t[::1] table = np.zeros(1 << table_bits, dtype=np.int32)  # a code plus one
    cdef Py_ssize_t[::1] codes = np.empty(n, dtype=np.intp), firsts = np.empty(n, dtype=np.intp)
    with nogil:
        for row in range(n):
            slot = digest(&items[row, 0], size) >> (64 - table_bits)
            while table[slot] and not same(&items[row, 0], &items[firsts[table[slot] - 1], 0],
                                           size):
                slot = (slot + 1) & (table.shape[0] - 1)
            if not table[slot]:
                firsts[count] = row
                count += 1
                table[slot] = count
            codes[row] = table[slot] - 1
    return np.asarray(codes), np.asarray(firsts)[:count]


def number_objects(list items):
    """The same for Python objects, which compare by equality."""
    cdef Py_ssize_t[::1] codes = np.empty(len(items), dtype=np.intp)
    cdef Py_ssize_t row
    cdef dict known = {}
    cdef list firsts = []
    for row, item in enumerate(items):
        code = known.get(item)
        if code is None:
            code = known[item] = len(firsts)
            firsts.append(row)
        codes[row] = code
    return np.asarray(codes), np.array(firsts, dtype=np.intp)

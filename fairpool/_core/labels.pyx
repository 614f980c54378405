"""Numbering the distinct items of an array in one pass, where sorting would cost a whole fit."""
import numpy as np

from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, memset


cdef inline uint64_t digest(const unsigned char *item, Py_ssize_t size) noexcept nogil:
    cdef uint64_t word, mixed = 0
    cdef uint32_t half_word
    cdef Py_ssize_t at = 0
    while at < size:
        if at + 8 <= size:
            memcpy(&word, item + at, 8)
            at += 8
        elif at + 4 <= size:
            memcpy(&half_word, item + at, 4)
            word = half_word
            at += 4
        else:
            word = item[at]
            at += 1
        mixed = (mixed ^ (mixed >> 32) ^ word) * 0x9E3779B97F4A7C15ULL
    return mixed


cdef inline bint same(const unsigned char *a, const unsigned char *b,
                      Py_ssize_t size) noexcept nogil:
    # A constant size compiles to one comparison.
    if size == 8:
        return memcmp(a, b, 8) == 0
    if size == 4:
        return memcmp(a, b, 4) == 0
    if size == 2:
        return memcmp(a, b, 2) == 0
    return a[0] == b[0] if size == 1 else memcmp(a, b, size) == 0


def number_bytes(const unsigned char[:, ::1] items):
    """Codes in order of first appearance, and each code's first row. Items compare bytewise."""
    cdef Py_ssize_t row, slot, count = 0, n = items.shape[0], size = items.shape[1]
    cdef int table_bits = int(2 * n).bit_length()
    # A slot holds a code plus one.
    cdef int32_t[::1] table = np.zeros(<Py_ssize_t>1 << table_bits, dtype=np.int32)
    cdef int32_t[::1] codes = np.empty(n, dtype=np.int32)
    cdef Py_ssize_t[::1] firsts = np.empty(n, dtype=np.intp)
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


def number_objects(column):
    """The same for an array of Python objects, which compare by equality.

    Columns tend to repeat the very same few objects, so recent addresses skip the lookup.
    """
    # Cython has no read-only view of objects, but their addresses can be read as integers.
    cdef const size_t[::1] addresses = np.frombuffer(column.tobytes(), dtype=np.uintp)
    cdef int32_t[::1] codes = np.empty(len(column), dtype=np.int32)
    cdef size_t recent[256]
    cdef Py_ssize_t recent_codes[256]
    cdef Py_ssize_t row, slot
    cdef dict known = {}
    cdef list firsts = []
    memset(recent, 0, sizeof(recent))
    for row in range(codes.shape[0]):
        slot = (addresses[row] * 0x9E3779B97F4A7C15ULL) >> 56
        if recent[slot] != addresses[row]:
            code = known.get(<object><void *>addresses[row])
            if code is None:
                code = known[column[row]] = len(firsts)
                firsts.append(row)
            recent[slot], recent_codes[slot] = addresses[row], code
        codes[row] = recent_codes[slot]
    return np.asarray(codes), np.array(firsts, dtype=np.intp)


def recode(int32_t[::1] codes, const Py_ssize_t[::1] new_codes):
    """Replace each code by its entry of `new_codes`, in place."""
    cdef Py_ssize_t row
    for row in range(codes.shape[0]):
        codes[row] = new_codes[codes[row]]


def count_codes(const int32_t[::1] codes, Py_ssize_t n_codes):
    """The number of rows with each code. `np.bincount` would first copy the codes to 64 bits."""
    cdef Py_ssize_t[::1] sizes = np.zeros(n_codes, dtype=np.intp)
    cdef Py_ssize_t row
    for row in range(codes.shape[0]):
        sizes[codes[row]] += 1
    return np.asarray(sizes)


def sort_rows(const int32_t[::1] codes, Py_ssize_t n_codes):
    """The rows in order of their code, and the number of rows with each code."""
    cdef Py_ssize_t[::1] sizes = count_codes(codes, n_codes)
    cdef Py_ssize_t[::1] order = np.empty(codes.shape[0], dtype=np.intp)
    cdef Py_ssize_t row
    cdef Py_ssize_t[::1] places = np.cumsum(sizes) - sizes
    for row in range(codes.shape[0]):
        order[places[codes[row]]] = row
        places[codes[row]] += 1
    return np.asarray(order), np.asarray(sizes)

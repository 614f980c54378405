"""Numbering the distinct items of an array in one pass, where sorting would cost a whole fit."""
import numpy as np

from cpython.object cimport PyObject
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcmp, memcpy, memset

cdef enum:
    # Counting a row waits for the last row of its code, so several stretches go side by side.
    STRETCHES = 4
    RECENT_BITS = 10

cdef extern from *:
    const uint64_t MIXER "0x9E3779B97F4A7C15ULL"   # 2⁶⁴ over the golden ratio


cdef extern from "Python.h":
    bint PyUnicode_CheckExact(PyObject *)
    bint PyUnicode_IS_ASCII(PyObject *)
    Py_ssize_t PyUnicode_GET_LENGTH(PyObject *)
    void *PyUnicode_DATA(PyObject *)


# Of an ASCII text, its length and up to 8 bytes at either end. Of another object, its address.
cdef struct Glance:
    uint64_t head
    uint64_t tail
    Py_ssize_t length


cdef struct Recent:
    Glance glance
    PyObject *item
    Py_ssize_t code


cdef inline uint64_t word_at(const unsigned char *place, size_t size) noexcept nogil:
    cdef uint64_t word = 0
    memcpy(&word, place, size)
    return word


cdef inline uint64_t digest(const unsigned char *item, Py_ssize_t size) noexcept nogil:
    cdef uint64_t word, mixed = 0
    cdef Py_ssize_t at = 0
    while at < size:
        if at + 8 <= size:
            word, at = word_at(item + at, 8), at + 8
        elif at + 4 <= size:
            word, at = word_at(item + at, 4), at + 4
        else:
            word, at = item[at], at + 1
        mixed = (mixed ^ (mixed >> 32) ^ word) * MIXER
    return mixed


cdef inline Py_ssize_t number_items(const unsigned char *items, Py_ssize_t n, Py_ssize_t size,
                                    int32_t *table, int table_bits, int32_t *codes,
                                    Py_ssize_t *firsts) noexcept nogil:
    """Return the number of codes. A slot of the table holds a code plus one."""
    cdef Py_ssize_t row, slot, count = 0
    cdef const unsigned char *item
    for row in range(n):
        item = items + row * size
        slot = digest(item, size) >> (64 - table_bits)
        while table[slot] and memcmp(item, items + firsts[table[slot] - 1] * size, size):
            slot = (slot + 1) & ((<Py_ssize_t>1 << table_bits) - 1)
        if not table[slot]:
            firsts[count] = row
            count += 1
            table[slot] = count
        codes[row] = table[slot] - 1
    return count


def number_bytes(const unsigned char[:, ::1] items):
    """Codes in order of first appearance, and each code's first row. Items compare bytewise."""
    cdef Py_ssize_t count, n = items.shape[0], size = items.shape[1]
    cdef int bits = int(2 * n).bit_length()
    cdef int32_t[::1] table = np.zeros(<Py_ssize_t>1 << bits, dtype=np.int32)
    cdef int32_t[::1] codes = np.empty(n, dtype=np.int32)
    cdef Py_ssize_t[::1] firsts = np.empty(n, dtype=np.intp)
    with nogil:
        # A constant size compiles to one load and one comparison.
        if size == 8:
            count = number_items(&items[0, 0], n, 8, &table[0], bits, &codes[0], &firsts[0])
        elif size == 4:
            count = number_items(&items[0, 0], n, 4, &table[0], bits, &codes[0], &firsts[0])
        elif size == 2:
            count = number_items(&items[0, 0], n, 2, &table[0], bits, &codes[0], &firsts[0])
        elif size == 1:
            count = number_items(&items[0, 0], n, 1, &table[0], bits, &codes[0], &firsts[0])
        else:
            count = number_items(&items[0, 0], n, size, &table[0], bits, &codes[0], &firsts[0])
    return np.asarray(codes), np.asarray(firsts)[:count]


def number_objects(column):
    """The same for an array of Python objects, which compare by equality.

    Columns tend to repeat a few texts, or the very same few objects, so those skip the lookup.
    """
    # Cython has no read-only view of objects, but their addresses can be read as integers.
    cdef const size_t[::1] addresses = np.frombuffer(column.tobytes(), dtype=np.uintp)
    cdef int32_t[::1] codes = np.empty(len(column), dtype=np.int32)
    cdef Recent recent[1 << RECENT_BITS]
    cdef Recent *slot
    cdef PyObject *item
    cdef Glance glance
    cdef Py_ssize_t row
    cdef dict known = {}
    cdef list firsts = []
    memset(recent, 0, sizeof(recent))
    for row in range(codes.shape[0]):
        item = <PyObject *>addresses[row]
        glance = glance_at(item)
        slot = recent + ((glance.head * MIXER + glance.tail) * MIXER >> (64 - RECENT_BITS))
        if not is_plainly_equal(slot, glance, item):
            code = known.get(<object>item)
            if code is None:
                code = known[column[row]] = len(firsts)
                firsts.append(row)
            slot[0] = Recent(glance, item, code)
        codes[row] = slot.code
    return np.asarray(codes), np.array(firsts, dtype=np.intp)


cdef inline Glance glance_at(PyObject *item) noexcept:
    if not (PyUnicode_CheckExact(item) and PyUnicode_IS_ASCII(item)):
        return Glance(<size_t>item, 0, -1)
    cdef const unsigned char *text = <const unsigned char *>PyUnicode_DATA(item)
    cdef Py_ssize_t length = PyUnicode_GET_LENGTH(item)
    if length >= 8:
        return Glance(word_at(text, 8), word_at(text + length - 8, 8), length)
    if length >= 4:
        return Glance(word_at(text, 4), word_at(text + length - 4, 4), length)
    # The closing zero may be read, and the empty text must not look like an empty slot.
    return Glance(text[0] | text[length // 2] << 8 | text[max(length - 1, 0)] << 16, 1, length)


cdef inline bint is_plainly_equal(const Recent *known, Glance glance, PyObject *item) noexcept:
    if (known.glance.head != glance.head or known.glance.tail != glance.tail
            or known.glance.length != glance.length):
        return False
    return glance.length <= 16 or not memcmp(PyUnicode_DATA(known.item), PyUnicode_DATA(item),
                                             glance.length)


def recode(int32_t[::1] codes, const Py_ssize_t[::1] new_codes):
    """Replace each code by its entry of `new_codes`, in place."""
    cdef Py_ssize_t row, n_unchanged = 0
    while n_unchanged < new_codes.shape[0] and new_codes[n_unchanged] == n_unchanged:
        n_unchanged += 1
    for row in range(codes.shape[0] if n_unchanged < new_codes.shape[0] else 0):
        codes[row] = new_codes[codes[row]]


cdef Py_ssize_t[:, ::1] count_by_stretch(const int32_t[::1] codes, Py_ssize_t n_codes):
    """Per code and stretch of the rows. The last stretch takes the remainder."""
    cdef Py_ssize_t[:, ::1] counts = np.zeros((n_codes, STRETCHES), dtype=np.intp)
    cdef Py_ssize_t row, stretch, length = codes.shape[0] // STRETCHES
    for row in range(length):
        for stretch in range(STRETCHES):
            counts[codes[stretch * length + row], stretch] += 1
    for row in range(STRETCHES * length, codes.shape[0]):
        counts[codes[row], STRETCHES - 1] += 1
    return counts


def count_codes(const int32_t[::1] codes, Py_ssize_t n_codes):
    """The number of rows with each code. `np.bincount` would first copy the codes to 64 bits."""
    return np.asarray(count_by_stretch(codes, n_codes)).sum(axis=1)


def sum_by_code(const int32_t[::1] codes, const double[:] values, Py_ssize_t n_codes):
    """The sum of each code's values. Unlike `np.bincount`, it is quick on runs of one code."""
    cdef double[:, ::1] sums = np.zeros((n_codes, STRETCHES))
    cdef Py_ssize_t row
    for row in range(codes.shape[0]):
        sums[codes[row], row % STRETCHES] += values[row]
    return np.asarray(sums).sum(axis=1)


cdef inline void append(Py_ssize_t *order, Py_ssize_t *place, Py_ssize_t row) noexcept nogil:
    place[0] += 1
    order[place[0] - 1] = row


def sort_rows(const int32_t[::1] codes, Py_ssize_t n_codes):
    """The rows in order of their code, and the number of rows with each code."""
    cdef Py_ssize_t[:, ::1] places = count_by_stretch(codes, n_codes)
    cdef Py_ssize_t[::1] order = np.empty(codes.shape[0], dtype=np.intp)
    cdef Py_ssize_t code, row, stretch, step, taken = 0, length = codes.shape[0] // STRETCHES
    sizes = np.asarray(places).sum(axis=1)
    for code in range(n_codes):
        for stretch in range(STRETCHES):
            places[code, stretch], taken = taken, taken + places[code, stretch]
    for step in range(length):
        for stretch in range(STRETCHES):
            row = stretch * length + step
            append(&order[0], &places[codes[row], stretch], row)
    for row in range(STRETCHES * length, codes.shape[0]):
        append(&order[0], &places[codes[row], STRETCHES - 1], row)
    return np.asarray(order), sizes


def take_runs(const Py_ssize_t[::1] rows, const Py_ssize_t[::1] sizes,
              const Py_ssize_t[::1] chosen):
    """`rows` come in runs of these `sizes`. Return the chosen runs' sizes and rows, in turn."""
    cdef Py_ssize_t[::1] starts = np.empty(sizes.shape[0], dtype=np.intp)
    taken_sizes = np.empty(chosen.shape[0], dtype=np.intp)
    cdef Py_ssize_t[::1] lengths = taken_sizes
    cdef Py_ssize_t k, start = 0, count = 0
    for k in range(sizes.shape[0]):
        starts[k], start = start, start + sizes[k]
    for k in range(chosen.shape[0]):
        lengths[k] = sizes[chosen[k]]
        count += lengths[k]
    taken_rows = np.empty(count, dtype=np.intp)
    cdef Py_ssize_t[::1] out = taken_rows
    start = 0
    for k in range(chosen.shape[0]):
        if lengths[k]:
            memcpy(&out[start], &rows[starts[chosen[k]]], lengths[k] * sizeof(Py_ssize_t))
        start += lengths[k]
    return taken_sizes, taken_rows


def spread_over_runs(const Py_ssize_t[::1] sizes, const Py_ssize_t[::1] counts):
    """Among runs of these `sizes`, the positions of `counts` evenly spaced entries of each."""
    cdef Py_ssize_t run, k, start = 0, taken = 0
    positions = np.empty(np.asarray(counts).sum(), dtype=np.intp)
    cdef Py_ssize_t[::1] out = positions
    for run in range(sizes.shape[0]):
        for k in range(counts[run]):
            out[taken + k] = start + k * sizes[run] // counts[run]
        start, taken = start + sizes[run], taken + counts[run]
    return positions

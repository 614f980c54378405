"""The root of the betting inequality, and its sums on held-out rows and on a rate's excess."""
import numpy as np

from libc.math cimport log
from libc.stdint cimport int32_t

from .kernels cimport Kernels
from .rows cimport chosen_kernels
from .vectors cimport add_scaled

cdef enum:
    # A factor is at least e^-10, so a product of this many stays far from underflow.
    FACTORS_PER_LOGARITHM = 64


def solve_bets(const double[:, ::1] slopes, const double[:, ::1] exponents,
               const double[::1] sizes):
    """The root for each row of the two tables, which have a column for each bet."""
    cdef const Kernels *kernels = chosen_kernels()
    cdef Py_ssize_t cell
    means = np.empty(sizes.shape[0])
    cdef double[::1] found = means
    with nogil:
        for cell in range(sizes.shape[0]):
            found[cell] = kernels.solve_bets(&slopes[cell, 0], &exponents[cell, 0], slopes.shape[1],
                                             sizes[cell])
    return means


def mix_bets(const double[:, ::1] costs, const double[:, :, ::1] chances,
             const double[:, :, ::1] rises):
    """`ln Σ exp(-costs - chances.T @ rises)` over a cell's candidates, for each cell and bet."""
    cdef const Kernels *kernels = chosen_kernels()
    cdef Py_ssize_t cell
    mixed = np.empty((rises.shape[0], rises.shape[2]))
    cdef double[:, ::1] found = mixed
    with nogil:
        for cell in range(found.shape[0]):
            kernels.mix_bets(&costs[cell, 0], &chances[cell, 0, 0], costs.shape[1],
                             &rises[cell, 0, 0], found.shape[1], &found[cell, 0])
    return mixed


def add_log_losses(const int32_t[::1] groups, const double[::1] values,
                   const double[:, ::1] slopes, double[:, :, ::1] sums):
    """Add `-ln(1 - slope·value)` to `sums[0]`, and the same for `1 - value` to `sums[1]`.

    `slopes` and each half of `sums` have a row for each group and a column for each bet.
    """
    cdef Py_ssize_t row, group, bet, n_groups = slopes.shape[0], n_bets = slopes.shape[1]
    cdef double[:, :, ::1] products = np.ones((2, n_groups, n_bets))
    cdef int32_t[::1] factors = np.zeros(n_groups, dtype=np.int32)
    cdef double value
    with nogil:
        for row in range(values.shape[0]):
            group, value = groups[row], values[row]
            for bet in range(n_bets):
                products[0, group, bet] *= 1 - slopes[group, bet] * value
                products[1, group, bet] *= 1 - slopes[group, bet] * (1 - value)
            factors[group] += 1
            if factors[group] % FACTORS_PER_LOGARITHM == 0:
                settle(products, sums, group)
        for group in range(n_groups):
            if factors[group] % FACTORS_PER_LOGARITHM:
                settle(products, sums, group)


cdef inline void settle(double[:, :, ::1] products, double[:, :, ::1] sums,
                        Py_ssize_t group) noexcept nogil:
    cdef Py_ssize_t side, bet
    for side in range(2):
        for bet in range(products.shape[2]):
            sums[side, group, bet] -= log(products[side, group, bet])
            products[side, group, bet] = 1


def add_table_rows(const double[:, ::1] table, const Py_ssize_t[:, ::1] picks,
                   const Py_ssize_t[::1] kinds, double[:, :, ::1] sums):
    """Add `table[picks[k, row]]` to `sums[k, kinds[row]]`, for each `k` and row."""
    cdef Py_ssize_t k, row
    with nogil:
        for k in range(picks.shape[0]):
            for row in range(picks.shape[1]):
                add_scaled(&sums[k, kinds[row], 0], 1, &table[picks[k, row], 0], table.shape[1])

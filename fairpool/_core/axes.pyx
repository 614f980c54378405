"""Turning a Hessian into axes: its standardised form, and its triangular factors."""
import numpy as np

from .face cimport PANEL, Face
from .rows cimport chosen_kernels
from .team cimport Team
from .vectors cimport norm_max, rescale

cdef enum:
    STRIP = 48   # columns: whole blocks of the kernels' products


def standardise(double[:, ::1] hessian, const double[::1] drift, const double[::1] scale):
    """In place, from the features `x` and 1 to `(x - drift) / scale` and 1."""
    cdef Py_ssize_t i, j, last = drift.shape[0]
    cdef double[::1] per_scale = np.reciprocal(scale)
    cdef double *row
    cdef const double *of_ones = &hessian[last, 0]
    for i in range(last + 1):
        row = &hessian[i, 0]
        for j in range(last):
            row[j] = (row[j] - row[last] * drift[j]) * per_scale[j]
    for i in range(last):
        row = &hessian[i, 0]
        for j in range(last + 1):
            row[j] = (row[j] - of_ones[j] * drift[i]) * per_scale[i]


def triangular_axes(const double[:, ::1] hessian, double least_share, double least_ratio,
                    double largest_factor):
    """`hessian = L·diag(curvatures)·Lᵀ`: the curvatures in rising order, with `L⁻ᵀ` and `L`.

    Each axis is what a column has beside the later ones. None unless that is `least_share` of its
    own curvature and `least_ratio` of any other's, and no entry of `L⁻¹` is over `largest_factor`.
    """
    cdef Py_ssize_t k, place, d = hessian.shape[0]
    cdef Face face = Face(d, 0, Team(1, watchful=False))
    cdef double[::1] pivots = np.empty(d)
    if not factorise_backwards(face, hessian, least_share, &pivots[0]):
        return None
    cdef const Py_ssize_t[::1] order = np.argsort(pivots, kind="stable")
    if pivots[order[0]] ** 2 <= least_ratio * pivots[order[d - 1]] ** 2:
        return None

    cdef double[:, ::1] of_rows = np.zeros((d, d)), of_models = np.zeros((d, d))
    cdef const double *inverse = inverse_transposed(face)
    for place in range(d):
        for k in range(order[place] + 1):
            of_rows[place, d - 1 - k] = inverse[order[place] * face.stride + k]
        rescale(&of_rows[place, 0], pivots[order[place]], d)
        if norm_max(&of_rows[place, 0], d) > largest_factor:
            return None
    for place in range(d):
        for k in range(order[place], d):
            of_models[place, d - 1 - k] = face.factor[order[place] * face.stride + k]
        rescale(&of_models[place, 0], face.inverse_pivots[order[place]], d)
    return np.take(pivots, order) ** 2, np.asarray(of_rows).T, np.asarray(of_models).T


cdef const double *inverse_transposed(Face face) except NULL:
    """Of the face's factor, with its stride. It is lower triangular."""
    cdef Py_ssize_t i, j, top, first, d = face.size, stride = face.stride
    cdef double *inverse = face.arena.doubles(d * stride)
    cdef double *row
    for top in range(0, d, PANEL):
        for first in range(0, top, STRIP):   # above `first`, these columns are 0
            face.kernels.add_outer_products(
                inverse + top * stride + first, -1, face.factor + first * stride + top,
                inverse + first * (stride + 1), stride, top - first, min(PANEL, d - top),
                min(STRIP, top - first),
            )
        for i in range(top, min(top + PANEL, d)):
            row = inverse + i * stride
            row[i] = 1
            for j in range(top, i):
                face.column[j] = face.factor[j * stride + i]
            face.kernels.combine(row, -1, face.column + top, inverse + top * stride, stride,
                                 i - top, i)
            rescale(row, face.inverse_pivots[i], i + 1)
    return inverse


cdef bint factorise_backwards(Face face, const double[:, ::1] hessian, double least_share,
                              double *pivots) except -1:
    """Stop, and return False, at the first column that keeps too little."""
    cdef Py_ssize_t k, d = hessian.shape[0]
    face.kernels, face.hessian = chosen_kernels(), &hessian[0, 0]
    for k in range(d):
        face.enrol(d - 1 - k)
    for k in range(d):
        if k % PANEL == 0:
            face.factorise_panel(k, min(k + PANEL, d))
        pivots[k] = face.factor[k * (face.stride + 1)]
        if not pivots[k] ** 2 > least_share * hessian[d - 1 - k, d - 1 - k]:
            return False
    return True

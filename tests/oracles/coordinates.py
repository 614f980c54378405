"""A narrow table's rows in the anchors' coordinates, as the theory page defines them."""

import numpy as np


def coordinates(basis, X):
    return np.c_[(X - basis.centre) / basis.scale, np.ones(len(X))] @ basis.axes.of_rows

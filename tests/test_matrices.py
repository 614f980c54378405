"""Every form of a matrix reads as the same numbers in dense float64."""

import numpy as np
import pytest
import scipy.sparse

from fairpool._matrices import column_of, dense_rows, is_sparse, product, stacked

FORMS = {
    "float64": lambda X: X,
    "float32": lambda X: X.astype(np.float32),
    "columns first": lambda X: np.asfortranarray(X, dtype=np.float32),
    "sparse": scipy.sparse.csr_array,
}
rng = np.random.default_rng(0)
# More than one block, of numbers that float32 holds exactly.
X = (rng.normal(size=(3000, 40)) * (rng.random((3000, 40)) < 0.2)).astype(np.float32).astype(float)
ROWS = rng.permutation(3000)[:2000]

pytestmark = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


@pytest.mark.parametrize("rows", [slice(5, 900, 7), ROWS])
@pytest.mark.parametrize("columns", [slice(None), np.array([7, 2])])
def test_rows_and_columns(form, rows, columns):
    part = dense_rows(form(X), rows, columns)
    np.testing.assert_array_equal(part, X[rows][:, columns], strict=True)
    np.testing.assert_array_equal(column_of(form(X), 3, rows), X[rows, 3], strict=True)


@pytest.mark.parametrize("shape", [(40,), (40, 3)])
def test_products_are_taken_in_double_precision(form, shape):
    factor = np.random.default_rng(1).normal(size=shape)
    np.testing.assert_allclose(product(form(X), factor), X @ factor, rtol=0, atol=1e-13)
    np.testing.assert_allclose(product(form(X), factor, ROWS), X[ROWS] @ factor, rtol=0, atol=1e-13)


def test_stacking_keeps_a_sparse_part_sparse(form):
    both = stacked(X[:10], form(X))
    assert is_sparse(both) == is_sparse(form(X))
    np.testing.assert_array_equal(dense_rows(both), np.vstack([X[:10], X]))

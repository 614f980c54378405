"""Narrow sparse tables with so few entries that a packed copy would dwarf them."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from support import LOSSES, declared

import fairpool as fp
from fairpool._inputs.samples import as_samples
from fairpool._matrices import bytes_of
from fairpool._solving import choice
from fairpool.bounds.anchored import AnchoredBound, menu, others
from fairpool.bounds.anchored.encoding import Encoding


def thin_rows(loss, n=20_000, d=100):
    rng = np.random.default_rng(0)
    places = np.arange(n).repeat(3), rng.integers(d, size=3 * n)
    X = sparse.csr_array((rng.uniform(0.5, 1, 3 * n), places), (n, d))
    y = X @ rng.normal(size=d) / 2 + rng.logistic(size=n) / 2
    return X, y > 0 if loss == "logistic" else y.clip(-4, 4), rng.choice(3, n, p=[0.7, 0.25, 0.05])


@pytest.fixture
def scaled_down(monkeypatch):
    monkeypatch.setattr(choice, "SPARE_NUMBERS", 10_000)
    monkeypatch.setattr(others, "CURVATURE_ROWS", 3000)


@pytest.mark.parametrize("loss", LOSSES)
def test_they_get_the_dense_tables_intervals_in_little_memory(loss, scaled_down):
    X, y, groups = thin_rows(loss)
    model, limits = fp.fit(X, y, groups, loss=loss, radius=20), declared(loss)["target_range"]
    dense = fp.certify(model, X.toarray(), y, groups, target_range=limits)
    tracemalloc.start()
    found = fp.certify(model, X, y, groups, target_range=limits)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(found.upper - found.lower, dense.upper - dense.lower, rtol=0.02)
    assert peak < 8 * bytes_of(X)


@pytest.mark.parametrize("loss", LOSSES)
def test_a_groups_own_entries_do_not_choose_its_anchors_solver(loss, scaled_down):
    def anchors_for(X):
        samples = as_samples(X, y, groups, classify=loss == "logistic", n_threads=None)
        bound = AnchoredBound(samples, declared(loss)["target_range"], None)
        recipes = [menu.USUAL, menu.USUAL._replace(penalty="lasso")]
        encoding = Encoding(bound.folded(), 0)
        (found,) = bound.anchors_of(encoding, [recipes])
        assert encoding.others.is_streamed
        return found.basis.axes, found.fitted

    X, y, groups = thin_rows(loss)
    full = sparse.csr_array(X.toarray() + (groups == 0)[:, None])
    np.testing.assert_equal(anchors_for(full), anchors_for(X))

"""Which of the anchors' rows are wild, and the summaries that decide it."""

import numpy as np
import pytest
from scipy import sparse
from support import LOSSES, declared, make_rows

import fairpool as fp
from fairpool._inputs.samples import as_samples
from fairpool.bounds.anchored import AnchoredBound
from fairpool.bounds.anchored.others import Others
from fairpool.bounds.anchored.outliers import without_wild_rows

pytestmark = pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])


def without_the_last_group(X, y, groups):
    samples = as_samples(X, y, groups, classify=True, n_threads=1)
    return Others.of(AnchoredBound(samples, None, 1).folded(), groups.max())


def wild_rows(*rows):
    others = without_the_last_group(*rows)
    return set(others.samples.order) - set(without_wild_rows(others).order)


def test_a_wild_entry_is_found_in_a_column_that_the_sample_misses(form):
    X, y, groups = make_rows(sizes=(5000, 100))
    rows = np.flatnonzero(groups == 0)[1:13]
    X[:, 0] = 0
    X[rows, 0] = [*range(2, 13), 400]
    assert wild_rows(form(X), y, groups) == {rows[-1]}


def test_a_long_tail_is_not_wild_and_a_code_for_missing_is(form):
    X, y, groups = make_rows(sizes=(20_000, 10_000, 100))
    X[:, 0] = np.random.default_rng(0).lognormal(0, 1.3, len(X))
    assert X[:, 0].max() > 30 * np.quantile(X[:, 0], 0.9)
    assert wild_rows(form(X), y, groups) == set()
    X[row := np.argmax(groups == 1), 0] = 999_999
    assert row in wild_rows(form(X), y, groups)


@pytest.mark.parametrize("code", [999, -1e7])
@pytest.mark.parametrize("loss", LOSSES)
def test_a_common_code_for_missing_costs_about_what_any_column_does(form, loss, code):
    X, y, groups = make_rows(loss, (4000, 2000, 600))
    coded, widths = np.where(np.arange(len(X)) % 20 == 0, code, X[:, 0]), []
    for column in (np.random.default_rng(0).normal(size=len(X)), coded):
        rows = form(np.c_[column, X[:, 1:]]), y, groups
        model = fp.fit(*rows, loss=loss)
        found = fp.certify(model, *rows, target_range=declared(loss)["target_range"])
        widths.append(found.upper - found.lower)
    assert np.all(widths[1] < 1.2 * widths[0])


def test_the_variances_are_those_of_the_other_folds_rows(form):
    X, y, groups = make_rows(sizes=(300, 80, 7, 40))
    X += 1e6 + groups[:, None]
    found = without_the_last_group(form(X), y, groups).variances()
    np.testing.assert_allclose(found, X[groups < 3].var(axis=0), rtol=1e-8)
    X[groups == 3] *= 1e30
    np.testing.assert_array_equal(without_the_last_group(form(X), y, groups).variances(), found)

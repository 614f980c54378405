"""The passes over the rows, against NumPy."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from support import LOSSES, make_case

import fairpool as fp
from fairpool._core.minimum import minimise
from fairpool._core.objective import Objective
from fairpool._core.risks import objective_values, weighted_hessian
from fairpool._core.rows import (
    KERNEL_NAMES,
    Rows,
    kernel_name,
    packed_bytes,
    repack,
    summarise_columns,
)

pytestmark = pytest.mark.usefixtures("kernels")
# Around the edges of a vector, a tile and a chunk.
SHAPES = [((1, 31, 33), 1), ((32, 64, 1025), 2), ((5, 2100, 97), 7), ((300, 3, 40), 13)]
WIDE = ((1100, 70, 9), 150)  # several panels of a Hessian


def sparse_case(loss, sizes, d):
    case = make_case(loss, 2, 1e4, sizes=sizes, d=d)
    case.X[:, ::3] *= np.random.default_rng(0).random(case.X[:, ::3].shape) < 0.02
    case.threshold = 1e9
    return case, case.restricted_class()._objective


def test_the_environment_chooses_the_kernels(kernels, monkeypatch):
    assert kernel_name() == kernels
    monkeypatch.setenv("FAIRPOOL_KERNELS", "mmx")
    with pytest.raises(ValueError, match=r"FAIRPOOL_KERNELS is 'mmx'.* one of: .*portable"):
        kernel_name()
    monkeypatch.delenv("FAIRPOOL_KERNELS")
    assert kernel_name() == KERNEL_NAMES[0]


def test_every_set_that_the_processor_runs_is_offered():
    processor = Path("/proc/cpuinfo")
    if not processor.exists():
        pytest.skip("the processor's features are unknown")
    features = set(processor.read_text().split())
    needs = {"avx512": {"avx512f", "avx512dq"}, "avx2": {"avx2", "fma"}, "portable": set()}
    assert tuple(name for name in needs if needs[name] <= features) == KERNEL_NAMES


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("sizes", "d"), SHAPES)
def test_values_lie_within_their_rounding_allowance(loss, sizes, d):
    case, objective = sparse_case(loss, sizes, d)
    coefs = np.random.default_rng(1).normal(size=(19, d)) * np.geomspace(1e-8, 1e3, 19)[:, None]
    coefs[0] = 0
    values, noise = objective_values(objective, coefs, 2)
    exact = np.array([case.value(coef) for coef in coefs])
    assert np.all(np.abs(values - exact) <= noise)
    assert np.all(noise <= 1e-12 * exact)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("sizes", "d"), [*SHAPES, WIDE])
def test_hessian(loss, sizes, d):
    case, objective = sparse_case(loss, sizes, d)
    coef, multipliers = np.linspace(-0.4, 0.5, d), np.array([0.5, 2, 0])
    chance = expit(case.X @ coef)
    curvature = chance * (1 - chance) if loss == "logistic" else 2
    weights = curvature * (multipliers / sizes)[case.groups]
    expected = case.X.T @ (weights[:, None] * case.X)
    np.testing.assert_allclose(
        weighted_hessian(objective, coef, multipliers, 2), expected, atol=1e-13
    )


@pytest.mark.parametrize(("sizes", "d"), SHAPES)
def test_signed_means(sizes, d):
    case, objective = sparse_case("logistic", sizes, d)
    for group, size in enumerate(sizes):
        words = np.random.default_rng(2).integers(2**32, size=(21, -(-size // 32)), dtype=np.uint32)
        bits = (words[:, :, None] >> np.arange(32)) & 1
        expected = (1 - 2.0 * bits.reshape(21, -1)[:, :size]) @ case.X[case.groups == group] / size
        np.testing.assert_allclose(
            objective.rows.signed_means(group, words, 2), expected, atol=1e-14
        )


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("sizes", "d"), SHAPES)
def test_unpacking_gives_back_the_rows(loss, sizes, d):
    case, _ = sparse_case(loss, sizes, d)
    order, offsets = np.argsort(case.groups), np.arange(d) % 3 / 4
    rows = Rows(case.X, case.y, order, np.array(sizes), loss, offsets, True, 2)
    X = np.column_stack([case.X[order] - offsets, np.ones(len(order))])
    np.testing.assert_equal(rows.unpacked(), (X, case.y[order], np.array(sizes), loss))
    np.testing.assert_equal(repack(*rows.unpacked()).unpacked(), rows.unpacked())


@pytest.mark.parametrize("d", [3, 8, 19])
@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray, np.flip])
def test_packing_reads_any_layout_and_keeps_tiny_entries(d, layout):
    X = layout(np.random.default_rng(3).normal(size=(75, d)) * np.geomspace(1, 1e-300, d))
    packed, *_ = repack(X, np.ones(75), np.array([70, 5]), "squared").unpacked()
    np.testing.assert_array_equal(packed, X)


def test_compacting_sorts_rows_within_their_groups():
    rng = np.random.default_rng(4)
    X, sizes = np.eye(20)[rng.integers(20, size=500)], np.array([300, 200])
    labels = np.arange(500.0)
    packed, targets, *_ = repack(X, labels, sizes, "squared").compacted(2).unpacked()
    order = targets.astype(int)
    np.testing.assert_array_equal(packed, X[order])
    np.testing.assert_array_equal(np.append(np.sort(order[:300]), np.sort(order[300:])), labels)
    assert np.count_nonzero(np.diff(packed[:300].argmax(axis=1))) == 19

    dense = repack(X + 1, labels, sizes, "squared")
    assert dense.compacted(2) is dense


@pytest.mark.parametrize("d", [1, 3, 4, 9, 16])
@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray, np.flip])
def test_column_summary(d, layout):
    X = layout(np.random.default_rng(3).normal(size=(700, d)))
    for rows in (np.arange(1), np.arange(0, 700, 2)):
        low, high, total = summarise_columns(X, rows, 2)
        np.testing.assert_array_equal([low, high], [X[rows].min(axis=0), X[rows].max(axis=0)])
        np.testing.assert_allclose(total, X[rows].sum(axis=0), atol=1e-12)


def fitted_bits(rows):
    """All that a fit reports, down to the rounding allowances."""
    shares = np.full(rows.n_groups, 1 / rows.n_groups)
    objective = Objective(rows, 2, shares, np.zeros(rows.n_groups), 3.0)
    found = minimise(objective, np.zeros(rows.n_features), 1e-8, 2)
    return found.coef, found.risks, found.lower_bound, rows.unpacked()


@pytest.mark.parametrize(("sizes", "d"), [*SHAPES, WIDE])
@pytest.mark.parametrize(
    "form",
    [np.float32, lambda X: np.asfortranarray(X, np.float32), sparse.csr_array],
    ids=["floats", "floats by column", "sparse"],
)
def test_every_form_of_a_matrix_gives_the_same_bits(form, sizes, d):
    case, _ = sparse_case("logistic", sizes, d)
    X, order = case.X.astype(np.float32).astype(float), np.argsort(case.groups)
    np.testing.assert_equal(summarise_columns(form(X), order, 2), summarise_columns(X, order, 2))
    for offsets in (np.zeros(d), np.arange(d) % 4 / 3):
        rest = case.y, order, np.array(sizes), "logistic", offsets, True, 2
        np.testing.assert_equal(fitted_bits(Rows(form(X), *rest)), fitted_bits(Rows(X, *rest)))


def test_a_sparse_matrix_takes_room_for_its_used_columns_only():
    X, order, sizes = sparse.eye_array(640, 10_000, format="csr"), np.arange(640), np.array([640])
    needed = 640 * 32 * 8
    assert needed <= packed_bytes(X, order, sizes, np.zeros(10_000), False) < 1.1 * needed


@pytest.mark.parametrize("size", [1, 3, 16, 17, 33, 500])
@pytest.mark.parametrize(("dtype", "most"), [(np.float32, 1), (np.float64, 2)])
def test_small_groups_and_floats_are_not_padded_out(dtype, most, size):
    X, sizes = np.ones((20 * size, 400), dtype), np.full(20, size)
    packing = np.zeros(len(X)), np.arange(len(X)), sizes, "squared", np.zeros(400), False, 1
    tracemalloc.start()
    Rows(X, *packing)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    beside_the_values = 20 * -(-size // 32) * (4 * 400 + 8 * 32) + 10_000
    assert X.nbytes < peak <= most * X.nbytes + beside_the_values


@pytest.mark.parametrize(("sizes", "d"), SHAPES)
@pytest.mark.parametrize("flags", [[True, False, True], [False, True, False]])
def test_a_view_of_some_groups_equals_packing_them_alone(flags, sizes, d):
    case, _ = sparse_case("logistic", sizes, d)
    flags, sizes, order = np.array(flags), np.array(sizes), np.argsort(case.groups)
    rest = "logistic", np.zeros(d), True, 2
    view = Rows(case.X, case.y, order, sizes, *rest).of_groups(flags)
    alone = Rows(case.X, case.y, order[np.repeat(flags, sizes)], sizes[flags], *rest)
    np.testing.assert_equal(fitted_bits(view), fitted_bits(alone))


def test_all_kernel_sets_fit_the_same_model(monkeypatch):
    case = make_case("logistic", 2, 3, sizes=(900, 200, 50), d=9)
    first = fp.fit(case.X, case.y, case.groups, loss="logistic", radius=3)
    monkeypatch.setenv("FAIRPOOL_KERNELS", "portable")
    second = fp.fit(case.X, case.y, case.groups, loss="logistic", radius=3)
    np.testing.assert_allclose(first.coef, second.coef, atol=1e-9)

"""Inputs as users hold them work at every public entry point."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from entries import (
    ENTRIES,
    NAMES,
    clean,
    every_entry,
    via_audit,
    via_certify,
    via_class,
    via_estimator,
    via_fit,
    via_pooling,
    via_restricted,
)
from support import LOSSES, make_rows, small_minimax

import fairpool as fp
from fairpool.sklearn import MalfareClassifier

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.DataConversionWarning")


def read_only(X):
    X = X.copy()
    X.setflags(write=False)
    return X


def unaligned(X):
    packed = np.zeros(X.shape, dtype=[("pad", "i1"), ("value", "f8")])
    packed["value"] = X
    return packed["value"]


def untidy(X):
    """Each entry in two halves, with zeros stored, columns reversed and 64-bit indices."""
    n, d = X.shape
    halves, columns = np.tile(X[:, ::-1] / 2, 2).ravel(), np.tile(np.arange(d)[::-1], 2 * n)
    matrix = scipy.sparse.csr_array((halves, columns, 2 * d * np.arange(n + 1)), X.shape)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    return matrix


def sparse_frame(X, **types):
    table = pd.DataFrame(X, columns=NAMES).astype(types)
    return table.astype({name: pd.SparseDtype(table[name].dtype, 0) for name in "bcd"})


FEATURES = {
    "float32": lambda X: X.astype(np.float32),
    "integer": lambda X: X.astype(np.int8),
    "boolean": lambda X: X.astype(bool),
    "object": lambda X: X.astype(object),
    "big-endian": lambda X: X.astype(">f8"),
    "Fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X[::-1], 2, axis=1)[::-1, ::2],
    "unaligned": unaligned,
    "read-only": read_only,
    "lists": lambda X: X.tolist(),
    "pandas": lambda X: pd.DataFrame(X, columns=NAMES),
    "pandas, repeated names": lambda X: pd.DataFrame(X, columns=list("aabb")),
    "pandas, nullable": lambda X: pd.DataFrame(X).astype(
        {0: "Int64", 1: "boolean", 2: bool, 3: "Float64"}
    ),
    "polars": lambda X: pl.DataFrame(X, schema=NAMES).cast({"a": pl.Boolean, "b": pl.Int16}),
    "pyarrow": lambda X: pa.table(pd.DataFrame(X, columns=NAMES).astype({"a": bool})),
    "sparse matrix": scipy.sparse.csr_matrix,
    "sparse array": lambda X: scipy.sparse.coo_array(X.astype(int)),
    "sparse columns of float32": lambda X: scipy.sparse.csc_matrix(X, dtype=np.float32),
    "sparse lists of truths": lambda X: scipy.sparse.lil_array(X, dtype=bool),
    "sparse dictionary": scipy.sparse.dok_matrix,
    "sparse blocks": lambda X: scipy.sparse.bsr_array(X, blocksize=(2, 2)),
    "sparse and untidy": untidy,
    "sparse, with repeated coordinates": lambda X: untidy(X).tocoo(),
    "pandas, float32": lambda X: pd.DataFrame(X, dtype=np.float32),
    "pandas, sparse": lambda X: pd.DataFrame(X).astype(pd.SparseDtype(float, 0)),
    "pandas, partly sparse": lambda X: sparse_frame(X, b=np.int8, c=np.float32),
    "pandas, sparse in ones": lambda X: pd.DataFrame(X).astype(pd.SparseDtype(float, 1)),
}
TARGETS = {
    "signs": lambda y: 2.0 * y - 1,
    "0 and 2": lambda y: 2 * y,
    "boolean": lambda y: y.astype(bool),
    "strings": lambda y: np.array(["no", "yes"])[y],
    "list": lambda y: [["no", "yes"][k] for k in y],
    "categorical": lambda y: pd.Series(pd.Categorical.from_codes(y, ["no", "yes", "unused"])),
    "ordered the other way": lambda y: pd.Categorical.from_codes(
        1 - y, ["yes", "no"], ordered=True
    ),
    "pyarrow": lambda y: pa.array(np.array(["no", "yes"])[y]).dictionary_encode(),
    "nullable": lambda y: pd.Series(y, dtype="boolean"),
    "polars": pl.Series,
    "column": lambda y: y[:, None],
    "frame": pd.DataFrame,
}
AGES = ["young", "middle", "old"]
BY_AGE = pd.CategoricalDtype(["unused", *AGES], ordered=True)
TUPLES = [("a", "b,c"), ("a,b", "c"), ("b", "c")]
GROUPS = {
    "strings": (np.array, ["<b>$x_1$</b>", "nan", "é"]),
    "floats": (np.array, [-1.5, 0.0, 2.0]),
    "integer list": (list, [-3, 2, 10]),
    "dates": (
        lambda g: np.array(g, dtype="datetime64[D]"),
        list(pd.date_range("2020-01-01", periods=3).date),
    ),
    "nanoseconds": (
        lambda g: pd.Series(g).astype("datetime64[ns]"),
        list(pd.date_range("2020-01-01", periods=3)),
    ),
    "categorical": (lambda g: pd.Categorical(g, ["z", "c", "b", "a"]), ["a", "b", "c"]),
    "polars": (lambda g: pl.Series(g, dtype=pl.Categorical), ["a", "b", "c"]),
    "integers past 63 bits": (list, [7, 2**63 + 1, 2**63 + 2]),
    "pandas text": (lambda g: pd.Series(g, dtype="string[pyarrow]"), ["a", "b", "c"]),
    "polars text": (pl.Series, ["a", "b", "c"]),
    "pyarrow chunks": (
        lambda g: pa.chunked_array([pa.array(part).dictionary_encode() for part in (g[:7], g[7:])]),
        ["a", "b", "c"],
    ),
    "pandas, ordered": (lambda g: pd.Series(g, dtype=BY_AGE), AGES),
    "polars, ordered": (lambda g: pl.Series(g, dtype=pl.Enum(AGES)), AGES),
    "pyarrow, ordered": (lambda g: pa.array(pd.Series(g, dtype=BY_AGE)), AGES),
    "an ordered column of two": (
        lambda g: pd.DataFrame(g).astype({1: BY_AGE}),
        [("a", "young"), ("a", "old"), ("b", "middle")],
    ),
    "one-column frame": (pd.DataFrame, ["a", "b", "c"]),
    "tuples": (list, TUPLES),
    "series of tuples": (pd.Series, TUPLES),
    "array of columns": (np.array, TUPLES),
    "columns that share a name": (lambda g: pd.DataFrame(g, columns=["x", "x"]), TUPLES),
    "polars columns": (
        lambda g: pl.DataFrame(g, orient="row"),
        [(1, False), (1, True), (2, False)],
    ),
}


@pytest.fixture(scope="module")
def expected():
    return {(entry, loss): entry(*clean(loss), loss)[1] for entry in ENTRIES for loss in LOSSES}


@every_entry
@pytest.mark.parametrize("form", FEATURES)
def test_features_in_any_form(entry, form, expected):
    X, y, groups = clean()
    rows = FEATURES[form](X), y, groups
    before = pickle.dumps(rows)
    np.testing.assert_allclose(entry(*rows, "logistic")[1], expected[entry, "logistic"], atol=1e-9)
    assert pickle.dumps(rows) == before


CATEGORIES = {
    "text": lambda table: table.astype({"d": str}),
    "integer levels": lambda table: table.astype({"d": "category"}),
    "missing for one level": lambda table: table.assign(d=np.where(table["d"] > 10, None, "low")),
    "Polars": lambda table: pl.from_pandas(table.astype({"d": str})),
    "pyarrow dictionary": lambda table: pa.table(table.astype({"d": "category"})),
}


@pytest.mark.parametrize(
    "entry", [each for each in ENTRIES if each not in (via_restricted, via_class)]
)
@pytest.mark.parametrize("form", CATEGORIES)
def test_categories_in_any_form(entry, form):
    X, y, groups = clean()
    table = pd.DataFrame(X, columns=NAMES).assign(d=10 + 10 * X[:, 3].astype(int))
    rows = CATEGORIES[form](table), y, groups
    before = pickle.dumps(rows)
    letters = table.assign(d=np.where(X[:, 3], "b", "a"))
    np.testing.assert_array_equal(
        entry(*rows, "logistic")[1], entry(letters, y, groups, "logistic")[1]
    )
    assert pickle.dumps(rows) == before


@every_entry
def test_memory_mapped_rows(entry, expected, tmp_path):
    mapped = []
    for k, array in enumerate(clean("squared")):
        np.save(tmp_path / f"{k}.npy", array)
        mapped.append(np.load(tmp_path / f"{k}.npy", mmap_mode="r"))
    np.testing.assert_array_equal(entry(*mapped, "squared")[1], expected[entry, "squared"])


@every_entry
@pytest.mark.parametrize("form", TARGETS)
def test_classes_in_any_form(entry, form, expected):
    X, y, groups = clean()
    np.testing.assert_array_equal(
        entry(X, TARGETS[form](y), groups, "logistic")[1], expected[entry, "logistic"]
    )


@pytest.mark.parametrize("form", TARGETS)
def test_predictions_come_back_in_the_users_labels(form):
    X, y, groups = clean()
    labels = np.ravel(np.asarray(TARGETS[form](fp.fit(X, y, groups, loss="logistic").predict(X))))
    for model in (
        fp.fit(X, TARGETS[form](y), groups, loss="logistic"),
        MalfareClassifier().fit(X, TARGETS[form](y), groups),
    ):
        assert repr(model.predict(X).tolist()) == repr(labels.tolist())


@every_entry
@pytest.mark.parametrize(
    "form", [list, pl.Series, lambda y: y[:, None], lambda y: pd.Series(y, dtype="Float64")]
)
def test_numeric_targets_in_any_form(entry, form, expected):
    X, y, groups = clean("squared")
    np.testing.assert_array_equal(
        entry(X, form(y), groups, "squared")[1], expected[entry, "squared"]
    )


@every_entry
@pytest.mark.parametrize("form", GROUPS)
def test_groups_in_any_form(entry, form, expected):
    X, y, groups = clean()
    container, labels = GROUPS[form]
    found, numbers = entry(X, y, container([labels[k] for k in groups]), "logistic")
    assert found.tolist() == labels
    np.testing.assert_array_equal(numbers, expected[entry, "logistic"])


@every_entry
def test_boolean_groups_and_signed_zeros(entry):
    X, y, groups = clean()
    zeros = np.where(groups == 0, 1.0, np.where(groups == 1, 0.0, -0.0))
    flags, floats = entry(X, y, groups == 0, "logistic"), entry(X, y, zeros, "logistic")
    assert repr(flags[0].tolist()) == "[False, True]"
    np.testing.assert_array_equal(flags[1], floats[1])


@pytest.mark.parametrize(
    ("entry", "tolerance"), [(via_certify, 1e-4), (via_class, 1e-3), (via_restricted, 0.25)]
)
def test_rows_in_any_order(entry, tolerance, expected):
    order = np.random.default_rng(0).permutation(120)
    found = entry(*(part[order] for part in clean()), "logistic")[1]
    np.testing.assert_allclose(found, expected[entry, "logistic"], rtol=tolerance, atol=1e-5)


def with_tiny_groups(X, y, groups):
    groups = groups.copy()
    groups[0] = 7
    groups[1 + np.argsort(y[1:])[:2]] = 8  # of one class
    return X, y, groups


AWKWARD = {
    "tiny groups": with_tiny_groups,
    "duplicated, constant and zero columns": lambda X, y, g: (np.c_[X, X, 0 * y + 1, 0 * y], y, g),
    "only a zero column": lambda X, y, g: (0 * X[:, :1], y, g),
    "full one-hot": lambda X, y, g: (np.c_[X, 1 - X, np.eye(3)[g]], y, g),
    "more features than rows": lambda X, y, g: (
        np.random.default_rng(0).uniform(-1, 1, (20, 50)),
        y[:20],
        g[:20],
    ),
    "separable": lambda X, y, g: (X, X[:, 0], g),
}


@every_entry
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("kind", AWKWARD)
def test_awkward_rows_get_a_finite_answer(entry, loss, kind):
    assert np.isfinite(entry(*AWKWARD[kind](*clean(loss)), loss)[1]).all()


@every_entry
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("p", "radius"), [(1.0001, 3), (1000, 3), (2, 1e-6), (2, 1e6)])
@small_minimax
def test_extreme_settings_do_not_overflow(entry, loss, p, radius):
    assert np.isfinite(entry(*clean(loss), loss, fp.PowerMean(p), radius)[1]).all()


@pytest.mark.parametrize("entry", [via_fit, via_estimator, via_certify, via_pooling])
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(
    "kind", ["tiny groups", "duplicated, constant and zero columns", "full one-hot"]
)
def test_awkward_rows_without_a_radius(entry, loss, kind):
    assert np.isfinite(entry(*AWKWARD[kind](*clean(loss)), loss, radius=None)[1]).all()


def test_raw_scales_get_the_certificate_of_the_rescaled_problem():
    X, y, groups = make_rows(sizes=(900, 300))
    plain, raw = (
        via_certify(each, y, groups, "logistic", radius=None)[1]
        for each in (X, X * [1e-3, 1, 1e3, 1] + 2e4)
    )
    np.testing.assert_allclose(raw, plain, atol=0.004)


@pytest.mark.parametrize("metric", ["error", "brier"])
def test_five_rows_without_an_error_are_not_taken_for_perfection(metric):
    X, y, groups = make_rows(sizes=(2000,))
    model = fp.fit(X, y, groups, loss="logistic")
    groups[np.argsort(model.decision_function(X) * (1 - 2 * y))[:5]] = 1
    certificate = fp.certify(model, X, y, groups, metric=metric)
    assert certificate.empirical[1] < 0.05
    assert certificate.upper[1] > 0.5


@every_entry
def test_one_group(entry):
    X, y, groups = clean()
    if entry in (via_certify, via_audit, via_pooling):
        advice = "nothing to pool" if entry is via_pooling else "method='uniform'"
        with pytest.raises(ValueError, match=f"only one group.*{advice}"):
            entry(X, y, 0 * groups, "logistic")
    else:
        assert np.isfinite(entry(X, y, 0 * groups, "logistic")[1]).all()


@pytest.mark.slow
@every_entry
def test_a_thousand_groups(entry):
    labels, numbers = entry(*make_rows(sizes=(2,) * 1000, d=1), "logistic", radius=0.01)
    assert len(labels) == 1000
    assert np.isfinite(numbers).all()


SPLIT = pd.Index(np.random.default_rng(0).permutation(500)[:120])
PANEL = pd.MultiIndex.from_arrays([SPLIT % 3, SPLIT])
PAIRED_INDEXES = {
    "a range beside the default": (range(500, 620), None),
    "a split beside the default": (None, SPLIT),
    "a split beside the default, written out": (np.arange(120), SPLIT),
    "a panel beside the default": (PANEL, None),
    "the same labels in another type": (SPLIT, SPLIT.astype("Int32")),
    "a level added": (PANEL, SPLIT),
    "levels swapped": (PANEL, PANEL.swaplevel()),
    "dates beside a split": (pd.date_range("2020-01-01", periods=120), SPLIT),
}


@pytest.mark.parametrize("indexes", PAIRED_INDEXES.values(), ids=PAIRED_INDEXES)
def test_indexes_that_show_no_mismatch_pair_by_position(indexes, expected):
    X, y, groups = clean()
    found = via_fit(pd.DataFrame(X, indexes[0]), pd.Series(y, indexes[1]), groups, "logistic")
    np.testing.assert_allclose(found[1], expected[via_fit, "logistic"], atol=1e-12)

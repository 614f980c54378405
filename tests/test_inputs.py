"""Inputs as users hold them, at every public entry point."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from support import LOSSES, TARGET_RANGE, declared, make_rows

import fairpool as fp
from fairpool.sklearn import MalfareClassifier, MalfareRegressor

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.DataConversionWarning")
NAMES = list("abcd")


def clean(loss="logistic"):
    """Whole numbers, so that every type below holds them exactly."""
    X, y, groups = make_rows(loss, sizes=(60, 40, 20))
    return (X > 0).astype(float), y, groups


def via_fit(X, y, groups, loss, malfare=None, radius=3):
    model = fp.fit(X, y, groups, loss=loss, malfare=malfare or fp.PowerMean(), radius=radius)
    return model.groups, np.r_[model.parameters, model.risks, model.decision_function(X)]


def via_estimator(X, y, groups, loss, malfare=None, radius=3):
    kind, malfare = (
        MalfareClassifier if loss == "logistic" else MalfareRegressor,
        malfare or fp.PowerMean(),
    )
    estimator = kind(malfare.p, malfare.weights, radius).fit(X, y, sensitive_features=groups)
    scores = getattr(estimator, "decision_function", estimator.predict)(X)
    return estimator.model_.groups, np.r_[estimator.coef_.ravel(), scores]


def via_certify(X, y, groups, loss, malfare=None, radius=3, model=None, method="anchored"):
    model = model or fp.fit(
        X, y, groups, loss=loss, malfare=malfare or fp.PowerMean(), radius=radius
    )
    result = fp.certify(
        model, X, y, groups, method=method, n_draws=60, random_state=0, **declared(loss)
    )
    assert np.all(result.upper > result.lower)
    return result.groups, np.r_[result.lower, result.upper]


def via_restricted(*arguments, **options):
    return via_certify(*arguments, **options, method="restricted")


def via_class(X, y, groups, loss, malfare=None, radius=3):
    malfare = malfare or fp.PowerMean()
    members = fp.RestrictedClass(
        X, y, groups, loss=loss, malfare=malfare, radius=radius, threshold=5
    )
    return members.groups, members.sup(np.ones(len(members.centre))).upper


def via_pooling(X, y, groups, loss, malfare=None, radius=3):
    report = fp.compare_pooling(
        X, y, groups, loss=loss, malfare=malfare or fp.PowerMean(), radius=radius,
        target_range=declared(loss)["target_range"], cv=2, random_state=0,
    )  # fmt: skip
    table = report.to_frame().drop(columns="verdict")
    return report.groups, table.to_numpy(float).ravel()


ENTRIES = [via_fit, via_estimator, via_certify, via_restricted, via_class, via_pooling]
every_entry = pytest.mark.parametrize("entry", ENTRIES)


def read_only(X):
    X = X.copy()
    X.setflags(write=False)
    return X


def unaligned(X):
    packed = np.zeros(X.shape, dtype=[("pad", "i1"), ("value", "f8")])
    packed["value"] = X
    return packed["value"]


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
    "sparse matrix": scipy.sparse.csr_matrix,
    "sparse array": lambda X: scipy.sparse.coo_array(X.astype(int)),
}
TARGETS = {
    "signs": lambda y: 2.0 * y - 1,
    "0 and 2": lambda y: 2 * y,
    "boolean": lambda y: y.astype(bool),
    "strings": lambda y: np.array(["no", "yes"])[y],
    "list": lambda y: [["no", "yes"][k] for k in y],
    "categorical": lambda y: pd.Series(pd.Categorical.from_codes(y, ["no", "yes", "unused"])),
    "nullable": lambda y: pd.Series(y, dtype="boolean"),
    "polars": pl.Series,
    "column": lambda y: y[:, None],
    "frame": pd.DataFrame,
}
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
    if entry in (via_certify, via_pooling):
        with pytest.raises(ValueError, match=r"only one group.*method='uniform'"):
            entry(X, y, 0 * groups, "logistic")
    else:
        assert np.isfinite(entry(X, y, 0 * groups, "logistic")[1]).all()


@pytest.mark.slow
@every_entry
def test_a_thousand_groups(entry):
    labels, numbers = entry(*make_rows(sizes=(2,) * 1000, d=1), "logistic", radius=0.01)
    assert len(labels) == 1000
    assert np.isfinite(numbers).all()


def replaced(array, where, value, dtype=None):
    array = array.astype(dtype or array.dtype)
    array[where] = value
    return array


def framed(X):
    return pd.DataFrame(X, columns=NAMES)


BAD_ROWS = {
    "X column 2 has a missing value .* row 5": lambda X, y, g: (
        replaced(X, ([5, 9], 2), np.nan),
        y,
        g,
    ),
    "X column 'b' has an infinity in row 7": lambda X, y, g: (
        framed(replaced(X, (7, 1), -np.inf)),
        y,
        g,
    ),
    "X column 'a' has a missing value .* row 3": lambda X, y, g: (
        framed(replaced(X, (3, 0), np.nan)).astype("Int64"),
        y,
        g,
    ),
    "X column 'd' has a missing value .* row 1": lambda X, y, g: (
        pl.DataFrame(replaced(X, (1, 3), np.nan), schema=NAMES).fill_nan(None),
        y,
        g,
    ),
    "X column 0 has 1e\\+200 in row 0": lambda X, y, g: (replaced(X, (0, 0), 1e200), y, g),
    "X column 'c' holds text in row 0: '1.5'": lambda X, y, g: (framed(X).assign(c="1.5"), y, g),
    "X column 1 holds text in row 4: '\\?'": lambda X, y, g: (
        replaced(X, (4, 1), "?", object).tolist(),
        y,
        g,
    ),
    "X column 'a' holds datetime": lambda X, y, g: (framed(X).assign(a=pd.Timestamp(0)), y, g),
    "X has masked": lambda X, y, g: (np.ma.masked_equal(X, 1), y, g),
    "X must be a table": lambda X, y, g: (X[:, 0], y, g),
    "X must be rectangular": lambda X, y, g: ([*X[1:].tolist(), [1]], y, g),
    "X is a lazy frame": lambda X, y, g: (pl.LazyFrame(X), y, g),
    "X has no rows": lambda X, y, g: (X[:0], y[:0], g[:0]),
    "y has a missing value .* row 6": lambda X, y, g: (X, replaced(y, 6, np.nan, float), g),
    "y has an infinity in row 2": lambda X, y, g: (X, replaced(y, 2, np.inf, float), g),
    "y has only one class": lambda X, y, g: (X, 0 * y, g),
    "y has 3 classes": lambda X, y, g: (X, replaced(y, 0, 2), g),
    "X has 120 rows and y has 119": lambda X, y, g: (X, y[1:], g),
    "X has 120 rows and groups has 119": lambda X, y, g: (X, y, g[1:]),
    "X has 120 rows and groups has 2": lambda X, y, g: (X, y, [g, g]),
    "groups is the text 'race'": lambda X, y, g: (X, y, "race"),
    r"groups has a missing value \(None\) in row 8": lambda X, y, g: (
        X,
        y,
        replaced(g, 8, None, object),
    ),
    r"groups has a missing value \(nan\) in row 8": lambda X, y, g: (
        X,
        y,
        replaced(g, 8, np.nan, float),
    ),
    r"groups has a missing value \(nan\) in row 119": lambda X, y, g: (
        X,
        y,
        ["a"] * 119 + [np.nan],
    ),
    r"groups has a missing value \(<NA>\) in row 1": lambda X, y, g: (
        X,
        y,
        pd.Series(replaced(g, 1, None, object), dtype="string"),
    ),
    r"groups column 'b' has a missing value .* row 2\.": lambda X, y, g: (
        X,
        y,
        pd.DataFrame({"a": g, "b": replaced(g, 2, None, object)}),
    ),
    "groups mixes labels of different types": lambda X, y, g: (X, y, [1, "1"] * 60),
    "indexes of X and groups hold the same labels in a different order": lambda X, y, g: (
        framed(X),
        y,
        pd.Series(g)[::-1],
    ),
    "indexes of y and groups hold the same labels in a different order": lambda X, y, g: (
        X,
        pd.Series(y)[::-1],
        pd.Series(g),
    ),
    "Features in X: 5,001 is past the limit": lambda X, y, g: (
        np.broadcast_to(1.0, (120, 5001)),
        y,
        g,
    ),
}


@pytest.mark.parametrize("entry", [entry for entry in ENTRIES if entry is not via_restricted])
@pytest.mark.parametrize("message", BAD_ROWS)
def test_bad_rows_are_refused_with_their_cause(entry, message):
    given = {"model": fp.fit(*clean(), loss="logistic")} if entry is via_certify else {}
    with pytest.raises((ValueError, TypeError), match=message):
        entry(*BAD_ROWS[message](*clean()), "logistic", **given)


@pytest.mark.parametrize(
    "message", [message for message in BAD_ROWS if message.startswith(("X column", "X must"))]
)
def test_bad_features_are_refused_at_prediction(message):
    for model in (fp.fit(*clean(), loss="logistic"), MalfareClassifier().fit(*clean())):
        for method in (model.predict, model.predict_proba, model.decision_function):
            with pytest.raises((ValueError, TypeError), match=message):
                method(BAD_ROWS[message](*clean())[0])


@every_entry
@pytest.mark.parametrize(
    ("value", "message"),
    [(np.nan, "y has a missing value .* row 3"), ("high", "y holds text in row 3")],
)
def test_bad_numeric_targets(entry, value, message):
    X, y, groups = clean("squared")
    with pytest.raises((ValueError, TypeError), match=message):
        entry(X, replaced(y, 3, value, object), groups, "squared")


def test_unrelated_indexes_pair_by_position(expected):
    X, y, groups = clean()
    found = via_fit(
        framed(X).set_axis(range(500, 620)), pd.Series(y), pd.Series(groups), "logistic"
    )
    np.testing.assert_allclose(found[1], expected[via_fit, "logistic"], atol=1e-12)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame[NAMES[::-1]], "another order"),
        (lambda frame: frame.rename(columns={"a": "e"}), r"missing \['a'\], unexpected \['e'\]"),
        (lambda frame: frame.to_numpy()[:, 1:], "X has 3 features, but the model was fitted on 4"),
    ],
)
def test_columns_that_differ_from_the_fit(change, message):
    X, y, groups = clean()
    for model in (
        fp.fit(framed(X), y, groups, loss="logistic"),
        MalfareClassifier().fit(framed(X), y, groups),
    ):
        with pytest.raises(ValueError, match=message):
            model.predict(change(framed(X)))
        with pytest.raises(ValueError, match=message):
            fp.certify(model, change(framed(X)), y, groups)


@every_entry
@pytest.mark.parametrize(
    ("p", "weights", "radius", "message"),
    [
        (0.5, "equal", 3, "p must be at least 1"),
        (1, "sizes", 3, "weights must be 'equal' or 'size'"),
        (1, [1, 2, 3], 3, "weights must be .* a mapping"),
        (1, {0: 1, 1: 0, 2: 1}, 3, "weights for 1 must be positive"),
        (1, {0: 1, 1: 1}, 3, "weights is missing an entry for the group 2"),
        (
            1,
            {0: 1, 1: 1, "2": 1},
            3,
            "weights (has an entry for '2', which names no group|is missing)",
        ),
        (1, "equal", 0, "radius must be positive"),
        (1, "equal", np.nan, "radius must be positive"),
        (1, "equal", "3", "radius must be a number"),
    ],
)
def test_bad_settings(entry, p, weights, radius, message):
    with pytest.raises((ValueError, TypeError), match=message):
        entry(*clean(), "logistic", fp.PowerMean(p, weights), radius)


@pytest.mark.parametrize("entry", [entry for entry in ENTRIES if entry is not via_estimator])
def test_a_weight_that_names_no_group(entry):
    with pytest.raises(ValueError, match="weights has an entry for 9, which names no group"):
        entry(*clean(), "logistic", fp.PowerMean(1, {0: 1, 1: 1, 2: 1, 9: 1}))


@pytest.mark.parametrize(
    ("loss", "options", "message"),
    [
        ("logistic", {"delta": 0}, "delta must lie strictly between"),
        ("logistic", {"delta": 95}, "delta must lie strictly between"),
        ("logistic", {"method": "best"}, "method must be"),
        ("logistic", {"n_threads": 0}, "n_threads must be from 1"),
        (
            "logistic",
            {"metric": "log_loss"},
            "method='anchored' and a classifier, metric must be 'brier' or 'error'",
        ),
        (
            "logistic",
            {"method": "uniform", "metric": "error"},
            "metric must be 'log_loss' or 'brier'",
        ),
        ("squared", {"metric": "brier"}, "regression, metric must be 'squared_error'"),
        ("logistic", {"constants": "published"}, "Only method='restricted'"),
        ("logistic", {"method": "restricted", "constants": "poster"}, "constants must be"),
        ("logistic", {"target_range": (0, 1)}, "target_range is for regression"),
        ("squared", {}, "needs target_range"),
        ("squared", {"method": "uniform", "feature_bound": 1}, "needs target_range"),
        ("squared", {"target_range": (0, 1)}, r"y has .* in row \d+, outside target_range"),
        ("squared", {"target_range": (4, -4)}, "width of target_range"),
        ("squared", {"target_range": 4}, "target_range must be a pair"),
        ("logistic", {"method": "uniform"}, "needs feature_bound"),
        ("logistic", {"method": "restricted", "metric": "brier"}, "needs feature_bound"),
        (
            "logistic",
            {"method": "uniform", "feature_bound": 0.5},
            r"X column 0 has 1.0 in row \d+, beyond",
        ),
        (
            "logistic",
            {"method": "uniform", "metric": "brier", "n_draws": 20},
            "too few draws .* at least 22",
        ),
        (
            "logistic",
            {"method": "uniform", "metric": "brier", "n_draws": 10**9},
            "n_draws must be from",
        ),
        (
            "logistic",
            {"method": "uniform", "metric": "brier", "random_state": "x"},
            "random_state must be",
        ),
    ],
)
def test_bad_arguments_of_certify(loss, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fp.certify(fp.fit(*clean(loss), loss=loss, radius=3), *clean(loss), **options)


@pytest.mark.parametrize(
    ("loss", "options", "message"),
    [
        ("hinge", {}, "loss must be 'logistic' or 'squared'"),
        ("logistic", {"delta": 1}, "delta must lie"),
        ("logistic", {"cv": 1}, "cv must be from 2"),
        ("logistic", {"malfare": 2}, "malfare must be a PowerMean"),
        ("logistic", {"metric": "log_loss"}, "metric must be"),
        ("logistic", {"target_range": TARGET_RANGE}, "target_range is for regression"),
        ("squared", {}, "needs target_range"),
    ],
)
def test_bad_arguments_of_compare_pooling(loss, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fp.compare_pooling(*clean(), loss=loss, **options)


def test_bad_arguments_of_a_restricted_class():
    options = {"loss": "logistic", "malfare": fp.PowerMean(), "radius": 1, "threshold": 1}
    with pytest.raises(ValueError, match="shifts has an entry for 'x', which names no group"):
        fp.RestrictedClass(*clean(), **options, shifts={"x": 1})
    with pytest.raises(ValueError, match="threshold must be finite"):
        fp.RestrictedClass(*clean(), **options | {"threshold": np.nan})
    members = fp.RestrictedClass(*clean(), **options)
    with pytest.raises(ValueError, match=r"directions must have shape \(4,\) or \(n, 4\)"):
        members.sup(np.ones((2, 5)))
    with pytest.raises(ValueError, match=r"directions has a missing value .* row 1"):
        members.sup([[1, 1, 1, 1], [1, np.nan, 1, 1]])
    with pytest.raises(ValueError, match="rtol must be positive"):
        members.sup(np.ones(4), rtol=0)


def test_certify_checks_the_model_against_the_rows():
    X, y, groups = clean()
    model = fp.fit(X, y, groups, loss="logistic")
    with pytest.raises(ValueError, match="needs a model fitted with a radius"):
        fp.certify(model, X, y, groups, method="uniform", feature_bound=1)
    with pytest.raises(ValueError, match=r"the model's classes are \[0, 1\]"):
        fp.certify(model, X, y + 1, groups)
    unneeded = fp.certify(
        model, X, y, groups, feature_bound=1, random_state=np.random.RandomState(0)
    )
    assert unneeded.to_dict() == fp.certify(model, X, y, groups).to_dict()
    assert fp.certify(model, X, y, groups == 0).malfare_interval is None


@pytest.mark.parametrize("entry", [via_fit, via_estimator, via_class, via_pooling])
def test_work_that_cannot_fit_is_refused_before_allocating(entry):
    n = 900_000_000
    X, column = scipy.sparse.coo_array((n, 5000)), np.broadcast_to(0, n)
    tracemalloc.start()
    with pytest.raises(ValueError, match=r"needs about .* GiB of memory"):
        entry(X, column, column, "logistic")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e7


def test_too_many_groups():
    n = 100_001
    with pytest.raises(ValueError, match="Distinct labels in groups: 100,001 is past the limit"):
        fp.fit(np.ones((n, 1)), np.ones(n), np.arange(n), loss="squared")

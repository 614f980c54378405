"""Copied rows are refused and independent rows are not, however coarse.

Each scenario runs for a few seeds. For the rates of misses and false refusals, run many:

    FAIRPOOL_SEEDS=200 pytest tests/test_copies.py
"""

import os
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from oracles import resampling as make
from oracles.resampling import as_draws, as_split, both_unindexed, public, unindexed
from oracles.tables import LAYOUTS
from support import needs_tables, run_python

from fairpool._inputs.copies import Draws, fingerprint, refuse_copies, refuse_overlap, row_index
from fairpool._inputs.labels import encode_groups

N_SEEDS = int(os.environ.get("FAIRPOOL_SEEDS", "2"))


def scenarios(table):
    return pytest.mark.parametrize("scenario", table.values(), ids=table)


def count_refusals(check, scenario):
    refusals = 0
    for seed in range(N_SEEDS):
        rows = scenario(np.random.default_rng(seed))
        try:
            check(rows)
        except ValueError as error:
            if "original rows" not in str(error):
                raise
            refusals += 1
    return refusals


def check_table(frame):
    refuse_copies(as_draws(frame))


def check_split(parts):
    refuse_overlap(*as_split(*parts))


def thresholded(frame):
    return frame.assign(y=frame[0] > 0.5)


def in_small_groups(rng, frame):
    return frame.assign(group=rng.integers(len(frame) // 30, size=len(frame)))


def with_text_and_gaps(frame):
    return frame.assign(word=np.where(frame[0] > 0, "high", None), gap=frame[1].where(frame[2] > 0))


INDEPENDENT = {
    "continuous features": make.features,
    "text and missing values": lambda rng: with_text_and_gaps(make.features(rng)),
    "one row": lambda rng: make.features(rng, n=1),
    "rounded features": lambda rng: make.features(rng, d=2).round(1),
    "a zero-inflated feature": lambda rng: make.zero_inflated(rng, d=1),
    "zero-inflated features": lambda rng: make.zero_inflated(rng, d=4),
    "a tree's probabilities": lambda rng: make.leaves(rng, 30),
    "a forest's probabilities": lambda rng: make.leaves(rng, 1000),
    "saturated float32 scores": lambda rng: make.scores(rng, 20_000, spread=15).astype({0: "f4"}),
    "confident rounded scores": lambda rng: make.scores(rng, 20_000, spread=15).round(4),
    "rounded scores, rare class": lambda rng: make.scores(rng, offset=-5).round(4),
    "rounded scores, no outcomes": lambda rng: make.scores(rng).round(3).drop(columns="y"),
    "rounded scores that decide y": lambda rng: thresholded(make.scores(rng).round(3)),
    "rounded scores, small groups": lambda rng: in_small_groups(rng, make.scores(rng).round(2)),
    "one group's scores rounded": make.one_group_rounded,
    "large areas": lambda rng: make.areas(rng, 100),
    "small areas": lambda rng: make.areas(rng, 3000),
    "small areas, rare class": lambda rng: make.areas(rng, 1000, offset=-3.4),
    "concat of scores": lambda rng: make.concat_of_halves(rng, make.scores(rng).round(6)),
    "concat of decisions": lambda rng: make.concat_of_halves(rng, make.decisions(rng)),
    "concat of a few decisions": lambda rng: make.concat_of_halves(rng, make.decisions(rng, 30)),
    "concat of sorted decisions": lambda rng: make.concat_of_halves(
        rng, make.decisions(rng).sort_values(["group", "y", 0])
    ),
    "indexed by group": lambda rng: make.decisions(rng).set_index("group", drop=False),
    "indexed by state": lambda rng: make.indexed_by(rng, make.decisions(rng), 50),
    "indexed by date": lambda rng: make.indexed_by(rng, make.decisions(rng), 2000),
}
COPIED = {
    "one row, indexed": lambda rng: make.with_copies(rng, make.features(rng, 120), 1),
    "one score, indexed": lambda rng: make.with_copies(rng, make.scores(rng), 1),
    "bootstrap of decisions, indexed": lambda rng: make.bootstrap(rng, make.decisions(rng)),
    "bootstrap with a MultiIndex": lambda rng: make.bootstrap(
        rng, make.decisions(rng).set_index("group", drop=False, append=True)
    ),
}
SOURCES = {
    "features": make.features,
    "scores": make.scores,
    "two-digit features": lambda rng, **shape: make.features(rng, d=8, **shape).round(2),
    "features with text": lambda rng, **shape: with_text_and_gaps(make.features(rng, **shape)),
}
RESAMPLINGS = {
    "bootstrap": (make.bootstrap, 0),
    "100 rows to 3,000": (make.with_inflated_group, 0),
    "balanced from 5%": (make.balanced, -3.4),
    "balanced from 30%": (make.balanced, -1),
}
COPIED_WITHOUT_INDEX = {
    "100 rows to 3,000, three rounded features": lambda rng: make.with_inflated_group(
        rng, make.features(rng, d=3).round(2)
    ),
    "balanced from 5%, three rounded features": lambda rng: make.balanced(
        rng, make.features(rng, d=3, offset=-3.4).round(2)
    ),
    "100 rows to 3,000, no outcomes": lambda rng: make.with_inflated_group(
        rng, make.scores(rng)
    ).drop(columns="y"),
    "bootstrap of a regression": lambda rng: make.bootstrap(
        rng, make.features(rng).assign(y=rng.normal(size=3000))
    ),
    "bootstrap of small groups": lambda rng: make.bootstrap(
        rng, in_small_groups(rng, make.features(rng))
    ),
    "bootstrap, zero-inflated": lambda rng: make.bootstrap(rng, make.zero_inflated(rng, d=4)),
}


@scenarios(INDEPENDENT)
def test_independent_rows_pass(scenario):
    assert count_refusals(check_table, scenario) == 0


@pytest.mark.parametrize("n_rows", [100, 3000, 150_000])
@pytest.mark.parametrize("digits", [2, 3, 4, 5, 6])
def test_rounded_scores_pass(n_rows, digits):
    assert count_refusals(check_table, lambda rng: make.scores(rng, n_rows).round(digits)) == 0


@scenarios(COPIED)
def test_copies_that_the_index_shows_are_refused(scenario):
    assert count_refusals(check_table, scenario) == N_SEEDS


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
@pytest.mark.parametrize(("resample", "offset"), RESAMPLINGS.values(), ids=RESAMPLINGS)
def test_resampled_rows_are_refused_without_an_index(source, resample, offset):
    def scenario(rng):
        return unindexed(resample(rng, source(rng, offset=offset)))

    assert count_refusals(check_table, scenario) == N_SEEDS


@scenarios(COPIED_WITHOUT_INDEX)
def test_other_copies_are_refused_without_an_index(scenario):
    assert count_refusals(check_table, lambda rng: unindexed(scenario(rng))) == N_SEEDS


def test_copies_are_found_in_a_long_table():
    rng = np.random.default_rng(0)
    with pytest.raises(ValueError, match="same index label"):
        check_table(make.bootstrap(rng, make.decisions(rng, 400_000)))
    with pytest.raises(ValueError, match="rows of the group 9 are copies"):
        check_table(unindexed(make.with_inflated_group(rng, make.scores(rng, 400_000))))


def test_a_long_table_under_one_index_label_passes():
    frame = make.decisions(np.random.default_rng(0), 400_000).astype({0: object})
    for label in range(4):  # some labels fall in the sample, and some leave it empty
        check_table(frame.set_axis(np.full(len(frame), label)))


@needs_tables
def test_a_score_of_discrete_features_passes_where_they_decide_the_outcome():
    by_rule = (public("compas").priors_count > 3) ^ (public("compas").age < 25)

    def scenario(rng):
        return make.linear_score(rng, "compas").assign(y=by_rule)

    assert count_refusals(check_table, scenario) == 0


PUBLIC_FORMS = {
    "raw": lambda rng, name: public(name),
    "standardised": lambda rng, name: make.standardised(name),
    "a few columns": make.few_columns,
    "a score": make.linear_score,
    "a score, no outcomes": lambda rng, name: make.linear_score(rng, name).drop(columns="y"),
}


@needs_tables
@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize("form", PUBLIC_FORMS.values(), ids=PUBLIC_FORMS)
def test_public_tables_pass_whole_joined_and_split(name, form):
    def check(frame_and_rng):
        frame, rng = frame_and_rng
        check_table(make.concat_of_halves(rng, frame))
        check_split(both_unindexed(make.split(rng, frame, share=rng.uniform(0.05, 0.95))))

    assert count_refusals(check, lambda rng: (form(rng, name), rng)) == 0


@needs_tables
@pytest.mark.parametrize("name", LAYOUTS)
def test_copies_in_public_tables_are_refused(name):
    def inside_train(rng):
        return both_unindexed(make.subset(rng, public(name)))

    assert count_refusals(check_table, lambda rng: make.bootstrap(rng, public(name))) == N_SEEDS
    assert count_refusals(check_split, lambda rng: make.leaking(rng, public(name), 20)) == N_SEEDS
    assert count_refusals(check_split, inside_train) == N_SEEDS


@needs_tables
def test_a_test_set_that_is_largely_training_rows_is_refused_on_discrete_arrays():
    def scenario(rng):
        return both_unindexed(make.subset(rng, public("compas"), fresh_share=0.2))

    assert count_refusals(check_split, scenario) == N_SEEDS


@needs_tables
def test_a_resampled_group_of_rounded_features_is_refused():
    def scenario(rng):
        frame = public("communities")
        is_small = frame.group == frame.group.value_counts().idxmin()
        resampled = frame[is_small].sample(3000, replace=True, random_state=rng)
        return unindexed(pd.concat([frame[~is_small], resampled]))

    assert count_refusals(check_table, scenario) == N_SEEDS


@needs_tables
def test_a_leak_of_the_small_groups_alone_is_refused():
    def scenario(rng):
        train, test = make.split(rng, public("adult"), 0.3)
        return both_unindexed([pd.concat([train, test[test.group != "White"]]), test])

    assert count_refusals(check_split, scenario) == N_SEEDS


@scenarios({name: each for name, each in INDEPENDENT.items() if name != "one row"})
def test_honest_splits_pass(scenario):
    def split(rng):
        return both_unindexed(make.split(rng, scenario(rng), share=0.4))

    assert count_refusals(check_split, split) == 0


def in_single_precision(parts):
    train, test = both_unindexed(parts)
    return train, test.astype(dict.fromkeys(range(5), "f4"))


OVERLAPPING = {
    "stored as float32": lambda rng: in_single_precision(make.subset(rng, make.features(rng))),
    "one row, indexed": lambda rng: make.leaking(rng, make.features(rng, d=1), 1),
    "one row of five features": lambda rng: both_unindexed(
        make.leaking(rng, make.features(rng), 1)
    ),
    "twenty rows of one feature": lambda rng: both_unindexed(
        make.leaking(rng, make.features(rng, d=1), 20)
    ),
    "decisions, indexed": lambda rng: make.subset(rng, make.decisions(rng)),
    "train inside test": lambda rng: both_unindexed(make.subset(rng, make.scores(rng)))[::-1],
}


@scenarios(OVERLAPPING)
def test_rows_in_both_tables_are_refused(scenario):
    def without_test_outcomes(rng):
        train, test = scenario(rng)
        return train, test.drop(columns="y")

    assert count_refusals(check_split, scenario) == N_SEEDS
    assert count_refusals(check_split, without_test_outcomes) == N_SEEDS


NUMERIC_CONTAINERS = {
    "float32": lambda X: X.astype(np.float32),
    "Fortran": np.asfortranarray,
    "objects": lambda X: X.astype(object),
    "lists": np.ndarray.tolist,
    "sparse": scipy.sparse.coo_array,
    "pandas": pd.DataFrame,
    "polars": pl.DataFrame,
    "pyarrow": lambda X: pa.table(pd.DataFrame(X)),
}


@pytest.mark.parametrize("container", NUMERIC_CONTAINERS.values(), ids=NUMERIC_CONTAINERS)
def test_every_container_gives_the_same_answers(container):
    rng = np.random.default_rng(0)
    draws = as_draws(make.bootstrap(rng, make.zero_inflated(rng, d=4)))
    X = draws.X.to_numpy(np.float32).astype(float)
    plain, held = (draws._replace(X=each, index=None) for each in (X, container(X)))
    assert fingerprint(held) == fingerprint(plain)
    with pytest.raises(ValueError, match="copies"):
        refuse_copies(held)
    with pytest.raises(ValueError, match="in both train and test"):
        refuse_overlap(plain, held)


def small_draws(X, outcomes=(True, False, True), groups=("a", "b", "a")):
    outcomes = None if outcomes is None else np.array(outcomes)
    return Draws(X, None, outcomes, encode_groups(groups)[0])


def test_the_fingerprint_of_text_is_the_same_in_any_container_and_process(tmp_path):
    rows = [["x", 1.5, True], [None, None, False], ["y", -0.0, None]]
    frame = pd.DataFrame(rows, columns=list("abc"))
    ordered = pd.Categorical(["a", "b", "a"], ["b", "a"], ordered=True)
    script = f"""
    import sys
    import numpy as np
    from fairpool._inputs.copies import Draws, fingerprint, refuse_copies
    from fairpool._inputs.labels import encode_groups

    draws = Draws({rows}, None, np.array([True, False, True]), encode_groups(list("aba"))[0])
    refuse_copies(draws)
    print(fingerprint(draws))
    assert not {{"pandas", "narwhals", "scipy"}} & set(sys.modules)
    """
    expected = run_python(script, tmp_path).strip()
    typed = frame.astype({"a": "category", "b": "Float32", "c": "boolean"})
    for X in (frame, typed, pa.table(typed), pl.from_pandas(frame)):
        assert fingerprint(small_draws(X, groups=ordered)) == expected


def test_the_fingerprint_changes_with_any_part_of_the_rows():
    X = [[1, 2], [3, 4], [5, 6]]
    variants = [
        small_draws(X),
        small_draws(X[::-1]),
        small_draws(np.fliplr(X)),
        small_draws([[1, 2], [3, 4], [5, 6 + 1e-15]]),
        small_draws(pd.DataFrame({"lists": X})),
        small_draws(X, outcomes=(False, False, False)),
        small_draws(X, outcomes=None),
        small_draws(X, groups=("a", "c", "a")),
    ]
    digests = {*map(fingerprint, variants), fingerprint(*variants[:2])}
    assert len(digests) == len(variants) + 1


def test_the_row_index_is_the_one_that_names_the_rows():
    plain, named = pd.Series([1, 2, 3]), pd.Series([1, 2, 3], index=[7, 7, 2])
    assert row_index(plain.to_frame(), named, [0, 0, 1]).tolist() == [7, 7, 2]
    assert row_index(plain.to_numpy(), None, pl.Series([0, 0, 1])) is None


def test_a_column_of_predictions_is_read_without_a_copy():
    rng, n_rows = np.random.default_rng(0), 4_000_000
    groups, _ = encode_groups(rng.integers(1000, size=n_rows))
    draws = Draws(rng.random(n_rows, np.float32), None, rng.random(n_rows) < 0.5, groups)
    tracemalloc.start()
    refuse_copies(draws)
    fingerprint(draws)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < draws.X.nbytes

"""Categories and missing numbers in the anchored bound."""

import numpy as np
import pandas as pd
import pytest
from oracles.coordinates import coordinates
from support import make_rows

import fairpool as fp
from fairpool._inputs.numeric import Layout
from fairpool._inputs.samples import as_samples
from fairpool._score import LinearScore, Lookup
from fairpool.bounds.anchored import AnchoredBound, candidates, menu
from fairpool.bounds.anchored.encoding import Encoding

LAYOUT = Layout(None, 6, numbers=(0, 1, 2), categories=(3, 4, 5), may_be_missing=(0, 1, 2))
SCORE = LinearScore(
    np.array([0.5, -1.0, 2.0]),
    0.3,
    (
        Lookup({"a": 1.0, "b": -0.5, "new": 3.0, "absent": -2.0, None: 0.7}, 0.2),
        Lookup({k: np.sin(k) for k in range(600)}, -0.4),
        Lookup({"g0": 0.1, "g1": 0.6, "g2": -0.3}, 0.0),
    ),
    missing=np.array([0.9, -0.2, 1.5]),
)


def make_table():
    """A gap in the first number, a small category, one of 700 levels, and the group's own."""
    X, y, groups = make_rows(sizes=(900, 200, 300), d=3)
    rng, labels = np.random.default_rng(1), np.array(["g0", "g1", "g2"])[groups]
    X[::7, 0] = np.nan
    table = pd.DataFrame(X).assign(
        small=rng.choice(["a", "b", "c"], len(y)), large=rng.integers(700, size=len(y)), own=labels
    )
    return table, y, labels


def with_novelties(table, own):
    """Levels, and a gap in the second number, that only those rows have."""
    table, rows = table.copy(), np.flatnonzero(own)
    table.loc[rows[:60], "small"] = ["new", "A", None] * 20
    table.loc[rows[40:90], "large"] = -np.arange(50)
    table.loc[rows[80:100], "own"] = "another"
    table.loc[rows[::9], 1] = np.nan
    return table


def prepared(table, y, labels, after=(), layout=LAYOUT):
    """For group 1, once those other groups have had their turn."""
    samples = as_samples(table, y, labels, classify=True, n_threads=1, layout=layout)
    bound = AnchoredBound(samples, None, 1)
    folded = bound.folded()
    for group in (*after, 1):
        encoding = Encoding(folded, group)
        (anchors,) = bound.anchors_of(encoding, [[menu.USUAL]])
    return samples, anchors, encoding


@pytest.mark.parametrize("n_large", [5, 700])  # with few, the folds can share their columns
@pytest.mark.parametrize("others_have_gaps", [True, False])
def test_what_only_the_group_has_changes_no_candidate_or_share(others_have_gaps, n_large):
    table, y, labels = make_table()
    table["large"] %= n_large
    table = table if others_have_gaps else table.fillna(0.0)

    def candidates_of(table):
        _, anchors, encoding = prepared(table, y, labels, after=[0])
        columns = [block[:2] for block in encoding.blocks]
        return [
            *anchors.basis,
            anchors.fitted,
            encoding.gaps.fills,
            encoding.gaps.indicated,
            columns,
        ]

    np.testing.assert_equal(
        candidates_of(with_novelties(table, labels == "g1")), candidates_of(table)
    )


@pytest.mark.parametrize(
    ("n_numbers", "n_levels", "replacement"),
    [(256, 256, 999), (3, 3, True)],
    ids=["a level that makes other folds sparse", "another spelling of a level"],
)
def test_one_level_in_the_groups_first_row_changes_no_anchor(n_numbers, n_levels, replacement):
    rng, rows = np.random.default_rng(0), np.arange(2400)
    table = pd.DataFrame(rng.normal(size=(len(rows), n_numbers)))
    y, groups = table[0] + rng.logistic(size=len(rows)) > 0, (rows + 1) % 3
    layout = Layout(None, n_numbers + 1, tuple(range(n_numbers)), (n_numbers,))

    def anchor_with(first):
        levels = np.array([first, *(rows[1:] // 3 % n_levels).tolist()], dtype=object)
        _, anchors, _ = prepared(table.assign(kind=levels), y, groups, after=[0], layout=layout)
        return anchors.fitted

    np.testing.assert_equal(anchor_with(replacement), anchor_with(1))


def test_the_coordinates_against_an_explicit_design():
    table, y, labels = make_table()
    table = with_novelties(table, labels == "g1")
    samples, anchors, encoding = prepared(table, y, labels)
    small, large, own = encoding.blocks
    assert (set(small.levels), large.has_other, own.levels) == (
        set("abc"),
        True,
        ("g0", "g1", "g2"),
    )

    # The theory page's spare coordinates, one column each, with their coefficients.
    spare = [
        (table[k].isna(), SCORE.missing[k] - SCORE.coef[k] * encoding.gaps.fills[k]) for k in (1, 2)
    ]
    for name, block, lookup in zip(table.columns[3:], encoding.blocks, SCORE.lookups, strict=True):
        column = table[name].astype(object).where(table[name].notna(), None).tolist()
        if not block.has_other:
            shared = lookup.unknown - lookup.of(block.levels).mean()
            spare.append(([level not in block.levels for level in column], shared))
        for level in (set(column) | set(lookup.known)) - set(block.levels):
            jump = lookup.known.get(level, lookup.unknown) - lookup.unknown
            spare.append(([each == level for each in column], jump))
    design, jumps = (np.array(part, dtype=float) for part in zip(*spare, strict=True))

    features, rows, basis = samples.features, np.arange(len(y)), anchors.basis
    encoded, distance = encoding.of_model(SCORE)
    listed = coordinates(basis, encoding.matrix_of(features)) @ basis.of_model(encoded)
    np.testing.assert_allclose(listed + jumps @ design, SCORE.of_table(features), atol=1e-11)
    np.testing.assert_array_equal(encoding.spare_squares(features, rows), design.sum(axis=0))
    assert distance == pytest.approx(jumps @ jumps)


def test_the_spare_axes_shares_sum_to_one():
    costs = candidates.spare_costs(0, np.array([0, 0.5]))
    np.testing.assert_allclose(np.exp(-costs).sum(axis=1), 1)


def test_a_level_for_every_other_row_does_not_hide_a_coin():
    # The labels are fair coins, so every model's true error rate is exactly one half.
    rng, groups = np.random.default_rng(0), np.repeat([0, 1], [600, 200])
    table, y = (
        pd.DataFrame({"pair": np.arange(800) // 2}, dtype="category"),
        rng.integers(2, size=800),
    )
    model = fp.fit(table, y, groups, loss="logistic", radius=300)
    certificate = fp.certify(model, table, y, groups, metric="error")
    assert np.all(certificate.empirical < 0.32)
    assert np.all(certificate.upper >= 0.5)

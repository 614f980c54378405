"""Gaps, ratios and the four-fifths rule, from tables whose counts are known."""

import numpy as np
import pytest

import fairpool as fp


def audit_of(counts, **options):
    """`counts` maps each group to its selected rows and all its rows."""
    groups = np.repeat(list(counts), [size for _, size in counts.values()])
    selected = np.concatenate([np.arange(size) < count for count, size in counts.values()])
    return fp.audit(test=(selected, None, groups), **options)


COUNTS = {"a": (2500, 5000), "b": (650, 1000), "c": (300, 1000), "d": (230, 500), "e": (0, 15)}
audit = audit_of(COUNTS, desired=True)
rates = audit["selection_rate"]
lower, upper = rates.lower, rates.upper


def test_gaps_against_the_largest_group():
    gaps = audit.gaps("selection_rate")
    assert gaps.reference == "a"
    assert gaps.verdict.tolist() == ["reference", "higher", "lower", "undecided", "lower"]
    np.testing.assert_allclose(gaps.empirical, [0, 0.15, -0.2, -0.04, -0.5])
    np.testing.assert_allclose(gaps.lower, [0, *(lower[1:] - upper[0])])
    np.testing.assert_allclose(gaps.upper, [0, *(upper[1:] - lower[0])])
    assert audit.to_frame()["verdict"].tolist() == gaps.verdict.tolist()


def test_ratios_against_a_reference_chosen_afterwards():
    ratios = audit.ratios("selection_rate", reference="c")
    assert ratios.verdict.tolist() == ["higher", "higher", "reference", "higher", "undecided"]
    others = [0, 1, 3, 4]
    np.testing.assert_allclose(ratios.empirical, np.array([0.5, 0.65, 0.3, 0.46, 0]) / 0.3)
    np.testing.assert_allclose(ratios.lower[others], lower[others] / upper[2])
    np.testing.assert_allclose(ratios.upper[others], upper[others] / lower[2])
    assert audit_of(COUNTS, reference="c").ratios("selection_rate").reference == "c"


def test_a_ratio_over_zero_has_no_upper_end():
    ratios = audit.ratios("selection_rate", reference="e")
    assert ratios.upper.tolist() == [np.inf] * 4 + [1]
    assert ratios.lower[0] == pytest.approx(lower[0] / upper[4])
    assert ratios.to_dict()["upper"][0] == "inf"
    assert " inf " in str(ratios)


def test_the_four_fifths_rule():
    found = audit.four_fifths()
    assert found.verdict.tolist() == ["undecided", "pass", "fail", "undecided", "fail"]
    np.testing.assert_allclose(found.empirical, np.array([0.5, 0.65, 0.3, 0.46, 0]) / 0.65)
    np.testing.assert_allclose(found.lower, [*lower[:1] / upper[1], 1, *lower[2:] / upper[1]])
    np.testing.assert_allclose(found.upper, [*upper[:1] / lower[1], 1, *upper[2:] / lower[1]])


def test_the_desired_decision_may_be_the_negative_one():
    flipped = {group: (size - count, size) for group, (count, size) in COUNTS.items()}
    found, expected = audit_of(flipped, desired=False).four_fifths(), audit.four_fifths()
    np.testing.assert_allclose(
        [found.lower, found.upper], [expected.lower, expected.upper], atol=1e-12
    )


@pytest.mark.parametrize(("size", "verdict"), [(11, "pass"), (250, "fail")])
def test_only_a_group_with_two_percent_of_the_rows_can_set_the_highest_rate(size, verdict):
    counts = {"a": (2500, 5000), "b": (2500, 5000), "c": (size, size)}
    assert audit_of(counts, desired=True).four_fifths().verdict[0] == verdict


def test_the_two_largest_groups_can_always_set_it():
    counts = {"a": (1000, 10_000), "b": (50, 50)}
    assert audit_of(counts, desired=True).four_fifths().verdict.tolist() == ["fail", "pass"]


@pytest.mark.parametrize("contrast", [lambda a: a.gaps("selection_rate"), fp.Audit.four_fifths])
def test_the_rows_needed_would_about_settle_the_verdict(contrast):
    def with_rows(size):
        counts = {"a": (10_000, 20_000), "b": (round(0.45 * size), round(size))}
        return contrast(audit_of(counts, desired=True))

    first = with_rows(100)
    needed = first.rows_needed[1]
    assert first.verdict[1] == with_rows(0.6 * needed).verdict[1] == "undecided"
    assert with_rows(1.2 * needed).verdict[1] != "undecided"
    assert np.isnan(with_rows(1.2 * needed).rows_needed[1])
    assert "an estimate, not a proof" in " ".join(str(first).split())


def test_no_number_of_rows_settles_a_tie():
    gaps = audit_of({"a": (50, 100), "b": (25, 50)}).gaps("selection_rate")
    assert gaps.rows_needed[1] == np.inf


def test_an_empty_cell_is_undecided():
    decisions, y, groups = np.arange(400) % 3 == 0, np.arange(400) < 100, np.arange(400) // 200
    audit = fp.audit(test=(decisions, y, groups))
    for contrast in (audit.gaps, audit.ratios):
        for reference in (0, 1):
            found = contrast("false_negative_rate", reference)
            assert found.verdict[1 - reference] == "undecided"
            assert np.isnan(found.empirical[1 - reference])
            assert not np.isnan([found.lower, found.upper]).any()


def test_a_single_group_is_its_own_reference():
    alone = audit_of({"a": (5, 10)}, desired=True)
    assert alone.gaps("selection_rate").verdict.tolist() == ["reference"]
    with pytest.raises(ValueError, match="needs two groups or more"):
        alone.four_fifths()


def test_what_cannot_be_asked():
    chances, y, groups = np.linspace(0, 1, 40), np.arange(40) % 2, np.arange(40) // 20
    audit = fp.audit(test=(chances, y, groups), metrics="bias", desired=1)
    with pytest.raises(ValueError, match="can be negative, so it has no ratios"):
        audit.ratios("bias")
    with pytest.raises(ValueError, match="reference='x' names no group"):
        audit.gaps("bias", "x")
    with pytest.raises(KeyError, match=r"no 'error'\. It has \['bias'\]"):
        audit.gaps("error")
    with pytest.raises(ValueError, match="needs 'selection_rate' among"):
        audit.four_fifths()
    with pytest.raises(ValueError, match="needs desired"):
        audit_of(COUNTS).four_fifths()

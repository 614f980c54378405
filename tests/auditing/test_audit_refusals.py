"""What an audit refuses beyond bad rows, which tests/test_inputs_refused.py covers."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import make_rows

import fairpool as fp
from fairpool.sklearn import MalfareScorer

X, y, groups = rows = make_rows(sizes=(700, 300))
chances = (X[:, 0] + 1) / 2
model = LogisticRegression().fit(X, y)
forest = RandomForestClassifier(2, random_state=0).fit(X, y)
words = np.array(["no", "yes"])[y]


def column(predictions=chances, outcomes=y, labels=groups, **options):
    return {"test": (predictions, outcomes, labels), **options}


def with_entry(array, value):
    changed = array.astype(object)
    changed[3] = value
    return changed


def part(rows, which):
    return tuple(each[which] for each in rows)


REFUSED = {
    "no rows given": ({"model": model}, "audit needs rows"),
    "two things": ({"test": (chances, y)}, "test must be three things"),
    "training predictions": ({"train": (chances, y, groups)}, "pass those as test"),
    "no predict": ({"model": chances, "test": rows}, "must have a predict method"),
    "an empty column": (column(chances[:0], y[:0], groups[:0]), "In test: X has no rows"),
    "a column's name": (column("score"), "X is the text 'score'"),
    "a short column": (column(chances[1:]), "X has 999 rows and y has 1,000"),
    "two columns": (column(model.predict_proba(X)), "must be one column"),
    "a missing score": (column(with_entry(chances, np.nan).astype(float)), "missing .* row 3"),
    "a missing decision": (column(with_entry(words, None), words), "missing .* row 3"),
    "an infinite score": (column(with_entry(chances, np.inf), threshold=1), "infinity in row 3"),
    "decimal commas": (column(np.char.replace(chances.astype(str), ".", ",")), "decimal comma"),
    "scores without a threshold": (column(10 * chances), "holds scores.*Pass threshold"),
    "a threshold on words": (column(words, words, threshold=1), "decisions already"),
    "a threshold of NaN": (column(threshold=np.nan), "threshold must be finite"),
    "a threshold of 30%": ({"model": model, "test": rows, "threshold": 30}, "between 0 and 1"),
    "other labels": (column(np.char.upper(words), words), "holds the label 'NO'"),
    "shifted labels": (column(y, y + 1), "unclear which stands for which"),
    "booleans beside words": (column(y == 1, words), "Pass positive: the label that 1"),
    "a threshold on flipped labels": (column(y, positive=0, threshold=0.5), "with no threshold"),
    "three bands": (column(np.array(["low", "mid", "high"])[y + groups]), "a decision has two"),
    "the model's labels": ({"model": model, "test": (X, words, groups)}, "holds the label 'no'"),
    "three outcomes": (column(outcomes=y + groups), "y has 3 classes.*target_range"),
    "one unnamed class": (column(outcomes=["no"] * 1000), "only one class, 'no'"),
    "an absent positive": (column(words, words, positive="Yes"), "positive='Yes' does not occur"),
    "an absent desired": (column(desired="repaid"), "desired='repaid' does not occur"),
    "an absent reference": (column(reference=7), "reference=7 names no group"),
    "an unknown metric": (column(metrics=["recall"]), "must be 'selection_rate' or .*not 'recall'"),
    "no metric": (column(metrics=[]), "metrics is empty"),
    "brier of scores": (column(9 * chances, threshold=4, metrics="brier"), "needs probabilities"),
    "error without y": (column(outcomes=None, metrics=["error"]), "needs y"),
    "trained precision": ({"model": model, "train": rows, "metrics": "precision"}, "Pass test"),
    "training without y": ({"model": model, "train": (X, None, groups)}, "In train: y is None"),
    "a delta of 95": (column(delta=95), "delta must lie"),
    "a classifier's range": ({"model": model, "test": rows, "target_range": (0, 1)}, "is for reg"),
    "a regression's threshold": (column(threshold=1, target_range=(0, 1)), "threshold is for dec"),
    "a regression's desired": (column(desired=1, target_range=(0, 1)), "desired is for decisions"),
    "a regression without y": (column(outcomes=None, target_range=(0, 1)), "needs y"),
    "a target out of range": (column(target_range=(0, 0.5)), "outside target_range"),
    "misaligned columns": (column(pd.Series(chances), pd.Series(y)[::-1]), "would be mismatched"),
    "resampled predictions": (
        {"test": part((chances, y, groups), np.random.default_rng(0).integers(200, size=3000))},
        "In test: .*copies of others",
    ),
    "the same rows twice": ({"model": model, "train": rows, "test": rows}, "both train and test"),
    "a few shared rows": (
        {"model": forest, "train": part(rows, slice(610)), "test": part(rows, slice(600, None))},
        "both train and test",
    ),
    "groups of another type": (
        {"model": model, "train": rows, "test": (-X, y, groups.astype(str))},
        "label their groups in different ways",
    ),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_refusal_names_its_cause(case):
    arguments, message = REFUSED[case]
    with pytest.raises((TypeError, ValueError), match=message):
        fp.audit(**arguments)


@pytest.mark.parametrize(
    ("labels", "message"), [("race", "Pass the column itself"), ([0, None], "missing value")]
)
def test_hold_out_refuses_bad_groups(labels, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fp.hold_out(labels)


PROOFS = {
    "audit": lambda model, *rows: fp.audit(model, train=rows),
    "held out": lambda model, *rows: fp.audit(model, test=rows),
    "anchored": fp.certify,
    "uniform": lambda *rows: fp.certify(*rows, method="uniform", metric="brier"),
    "restricted": lambda *rows: fp.certify(*rows, method="restricted", feature_bound=1),
    "empirical_class": lambda *rows: fp.empirical_class(*rows, 0, feature_bound=1),
    "compare_pooling": lambda model, *rows: fp.compare_pooling(*rows, loss="logistic"),
}


@pytest.mark.parametrize("proof", PROOFS)
@pytest.mark.parametrize("keep_index", [True, False])
def test_oversampled_rows_may_train_a_model_but_prove_nothing(proof, keep_index):
    table = pd.DataFrame(X).assign(y=y, group=groups)
    small = table[table.group == 1][:100].sample(3000, replace=True, random_state=0)
    table = pd.concat([table[table.group == 0], small], ignore_index=not keep_index)
    copied = table[[0, 1, 2, 3]], table.y, table.group
    fitted = fp.fit(*copied, loss="logistic", radius=3)
    with pytest.raises(ValueError, match=r"copies of others.*Use the original rows"):
        PROOFS[proof](fitted, *copied)


@pytest.mark.parametrize("container", [np.array, pd.DataFrame])
def test_a_model_that_overwrites_its_input_gets_only_copies(container):
    raw = 5 * X + 3
    results = []
    for copy in (True, False):
        pipeline = make_pipeline(StandardScaler(copy=copy), LogisticRegression())
        pipeline.fit(container(raw[:600].copy()), y[:600])
        train, test = (
            (container(raw[which].copy()), y[which], groups[which])
            for which in (slice(600), slice(600, None))
        )
        certificate = fp.certify(pipeline, *train, metric="error")
        audit = fp.audit(pipeline, train=train, test=test)
        score = MalfareScorer()(pipeline, *test[:2], sensitive_features=test[2])
        results.append([certificate.to_dict(), audit.to_dict(), score])
        np.testing.assert_array_equal(np.vstack([train[0], test[0]]), raw)
    assert results[0] == results[1]

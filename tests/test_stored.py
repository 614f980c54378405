"""What users pickled keeps loading, and new pickles hold only public values."""

import pickle
import pickletools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from support import make_rows

import fairpool as fp
from fairpool.sklearn import MalfareClassifier, MalfareScorer

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")

ROW = pd.DataFrame({"a": [0.5], "b": [-0.25], "c": [0.75]})
# What version 0.1 gave for each object in the file that it wrote.
FORMAT_0 = {
    "model": (lambda model: model.predict_proba(ROW)[0, 1], 0.854007),
    "regression": (lambda model: model.predict(ROW)[0], 0.344274),
    "classifier": (lambda model: model.predict_proba(ROW)[0, 1], 0.854007),
    "regressor": (lambda model: model.predict(ROW)[0], 0.366270),
    "certificate": (lambda certificate: certificate.upper[1], 0.299427),
    "report": (lambda report: report.pooled_upper[1], 0.314799),
    "members": (lambda members: members.sup([[1, 0, 0]]).upper[0], 4.0),
}


@pytest.fixture(scope="module")
def released():
    return pickle.loads((Path(__file__).parent / "stored" / "format-0.pickle").read_bytes())


@pytest.mark.parametrize("key", FORMAT_0)
def test_format_0_loads_and_can_be_stored_again(released, key):
    read, expected = FORMAT_0[key]
    for loaded in (released[key], pickle.loads(pickle.dumps(released[key]))):
        assert read(loaded) == pytest.approx(expected, abs=1e-6)
        assert repr(loaded) == repr(released[key])


@pytest.mark.parametrize("key", ["certificate", "report"])
def test_format_0_results_have_every_form(released, key):
    result = released[key]
    assert "Brier score" in str(result)
    assert result.assumes in result._repr_html_()
    assert result.to_frame().index.tolist() == result.to_dict()["groups"] == ["north", "south"]


def test_format_0_keeps_the_weights_that_were_its_default(released):
    assert released["model"].malfare.weights == clone(released["classifier"]).weights == "equal"
    assert released["model"].status is None


def new_objects():
    rows = make_rows()
    settings = {"loss": "logistic", "malfare": fp.PowerMean(2, {0: 1, 1: 2, 2: 3}), "radius": 3}
    model = fp.fit(*rows, **settings)
    audit = fp.audit(model, train=rows, metrics="error")
    return {
        "malfare": model.malfare,
        "model": model,
        "estimator": MalfareClassifier().fit(*rows),
        "scorer": MalfareScorer(),
        "certificate": fp.certify(model, *rows),
        "audit": audit,
        "contrast": audit.gaps("error"),
        "report": fp.compare_pooling(*rows, **settings),
        "members": fp.RestrictedClass(*rows, **settings, threshold=0.7, shifts={1: 0.01}),
    }


NEW = new_objects()


@pytest.mark.parametrize("key", NEW)
def test_a_new_pickle_names_nothing_private(key):
    stored = pickle.dumps(NEW[key])
    words = [word for _, word, _ in pickletools.genops(stored) if isinstance(word, str)]
    assert "format" in words
    assert [word for word in words if word.startswith("fairpool") and "._" in word] == []
    assert {word for word in words if word.startswith("_")} <= {
        "_reconstruct", "_frombuffer", "_sklearn_version"
    }  # fmt: skip
    assert repr(pickle.loads(stored)) == repr(NEW[key])


def test_a_stored_class_has_the_same_suprema():
    loaded, directions = pickle.loads(pickle.dumps(NEW["members"])), np.eye(4)
    np.testing.assert_equal(loaded.sup(directions), NEW["members"].sup(directions))


@pytest.mark.parametrize("key", NEW)
def test_a_newer_format_is_refused(key):
    kind = type(NEW[key])
    with pytest.raises(ValueError, match=r"stored in format 99.*Upgrade fairpool"):
        kind.__new__(kind).__setstate__(NEW[key].__getstate__() | {"format": 99})

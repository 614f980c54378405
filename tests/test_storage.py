"""`save` and `load`: equal objects back, clear refusals, and no half-written file."""

import csv
import dataclasses
import datetime
import enum
import hashlib
import json
import os
import pickle
import zoneinfo
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import make_rows

import fairpool as fp

X, y, codes = make_rows(sizes=(90, 40, 1))
model = fp.fit(X, y, codes, loss="logistic", malfare=fp.PowerMean(2, {0: 1, 1: 2, 2: 1}), radius=3)
audit = fp.audit(model, train=(X, y, codes), desired=1)
OBJECTS = {
    "model": model,
    "audit": audit,
    "certificate": fp.certify(model, X, y, codes),
    "ratios": audit.ratios("false_positive_rate"),
    "pooling": fp.compare_pooling(X, y, codes, loss="logistic", radius=3, cv=2, random_state=0),
}
RESULTS = [name for name in OBJECTS if name != "model"]
DAYS = ["2024-01-01", "2024-02-01", "2024-07-01"]
LABELS = {
    "text": ["007", "NA", "\udcff é"],
    "big integers": [1, 2**63 + 1, 10**30],
    "fractions": np.array([0.1, 0.2, np.inf], np.float32),
    "booleans": [False, True, True],
    "bytes": [b"a", b"b", b"\xff"],
    "tuples": pd.DataFrame({"a": [True, False, True], "b": [1, 2, 3], "c": list("xyz")}),
    "dates": list(map(datetime.date.fromisoformat, DAYS)),
    "zoned times": [
        datetime.datetime(2024, k, 1, tzinfo=zoneinfo.ZoneInfo("CET")) for k in (1, 2, 7)
    ],
    "NumPy dates": np.array(DAYS, "datetime64[D]"),
    "NumPy durations": np.array([1, 2, 3], "timedelta64[h]"),
    "timestamps": pd.to_datetime(DAYS).tz_localize("Europe/Paris"),
    "durations": list(pd.to_timedelta([1, 2, 3], "ns")),
    "periods": pd.PeriodIndex(DAYS, freq="M"),
    "bins": pd.cut([1, 5, 9], [0, 3, 6, 10]),
    "decimals": [Decimal("1.10"), Decimal(2), Decimal(3)],
}


def audit_by(labels):
    if isinstance(labels, list):
        return fp.audit(test=(X[:, 0] > 0, y, [labels[code] for code in codes]))
    return fp.audit(test=(X[:, 0] > 0, y, labels.take(codes)))


def reloaded(value, folder):
    value.save(folder / "saved.json")
    return fp.load(folder / "saved.json")


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("name", OBJECTS)
def test_load_returns_an_equal_object(name, tmp_path):
    saved = OBJECTS[name]
    loaded = reloaded(saved, tmp_path)
    assert loaded == saved == pickle.loads(pickle.dumps(saved))
    assert len({loaded, saved}) == 1
    assert repr(loaded) == repr(saved)
    assert not loaded.sizes.flags.writeable
    json.loads((tmp_path / "saved.json").read_text(), parse_constant=pytest.fail)


def test_any_difference_makes_results_unequal():
    rates = audit["false_positive_rate"]
    assert rates != dataclasses.replace(rates, upper=np.nextafter(rates.upper, 0))
    assert rates != dataclasses.replace(rates, groups=rates.groups.astype(float))
    assert rates != dataclasses.replace(rates, proved=False)
    assert rates != audit


def test_a_loaded_model_predicts_the_same(tmp_path):
    np.testing.assert_array_equal(
        reloaded(model, tmp_path).predict_proba(X), model.predict_proba(X)
    )


@pytest.mark.parametrize("kind", LABELS)
def test_labels_keep_their_types(kind, tmp_path):
    saved = audit_by(LABELS[kind])
    loaded = reloaded(saved, tmp_path)
    assert loaded == saved
    assert repr(loaded.groups.tolist()) == repr(saved.groups.tolist())
    for name in ("page.html", "table.csv"):
        loaded.save(tmp_path / name)
    assert len(read_csv(tmp_path / "table.csv")) == len(saved.to_dict()["upper"])


@pytest.mark.parametrize("key", ["model", "regression", "certificate", "report"])
def test_objects_from_the_first_release_can_be_saved(key, tmp_path):
    old = pickle.loads((Path(__file__).parent / "stored/format-0.pickle").read_bytes())[key]
    assert reloaded(old, tmp_path) == old


def test_a_label_that_json_cannot_hold_is_refused(tmp_path):
    with pytest.raises(TypeError, match="JSON cannot hold the label"):
        audit_by(list(enum.Enum("Region", "a b c", type=str))).save(tmp_path / "audit.json")
    assert list(tmp_path.iterdir()) == []


def with_kind(text, kind, fields):
    checksum = hashlib.sha256(json.dumps([kind, fields], sort_keys=True).encode()).hexdigest()
    return json.dumps(json.loads(text) | {"kind": kind, "fields": fields, "sha256": checksum})


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text.replace('"format": 1', '"format": 2'), "format 2.*Upgrade"),
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: "[]", "damaged"),
        (lambda text: json.dumps(audit.to_dict()), "not saved by fairpool"),
        (lambda text: text.replace('"delta": 0.05', '"delta": 0.01'), "checksum"),
        (lambda text: with_kind(text, "Audit", {}), "holds no result"),
        (lambda text: with_kind(text, "pathlib.Path", ["x"]), "holds no result"),
    ],
)
def test_a_newer_or_damaged_file_is_refused(spoil, message, tmp_path):
    path = tmp_path / "audit.json"
    audit.save(path)
    path.write_text(spoil(path.read_text()))
    with pytest.raises(ValueError, match=message):
        fp.load(path)


def test_a_failed_save_leaves_the_earlier_file(tmp_path, monkeypatch):
    path = tmp_path / "kept.json"
    model.save(path)

    def full_disk(descriptor):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        audit.save(path)
    assert fp.load(path) == model
    assert list(tmp_path.iterdir()) == [path]


def test_a_path_that_cannot_be_used_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"must end in \.html or \.json or \.csv"):
        audit.save(tmp_path / "audit.pdf")
    with pytest.raises(ValueError, match=r"must end in \.json,"):
        model.save(tmp_path / "model.html")
    with pytest.raises(FileNotFoundError, match="no folder"):
        audit.save(tmp_path / "absent" / "audit.html")
    with pytest.raises(ValueError, match=r"Save the result as \.json"):
        fp.load(tmp_path / "audit.csv")


@pytest.mark.parametrize("name", RESULTS)
@pytest.mark.parametrize("suffix", [".html", ".json", ".csv"])
def test_every_form_states_its_assumptions(name, suffix, tmp_path):
    path = tmp_path / f"result{suffix}"
    OBJECTS[name].save(path)
    assert OBJECTS[name].assumes in path.read_text(encoding="utf-8")


def test_a_csv_holds_the_numbers_and_keeps_labels_as_text(tmp_path):
    saved = audit_by(["007", "=1+1", "a, b"])
    saved.save(tmp_path / "audit.csv")
    rows = read_csv(tmp_path / "audit.csv")
    assert [row["group"] for row in rows[:3]] == ["'007", "'=1+1", "a, b"]
    assert [float(row["upper"]) for row in rows] == saved.to_frame()["upper"].tolist()


@pytest.mark.parametrize("coef", [[0.5, -1], {"age": 0.5, "job": {"cook": 1, 7: 2, None: 3}}])
def test_a_scorecard_is_saved_too(coef, tmp_path):
    card = fp.Scorecard(coef, -1, ("no", "yes"))
    assert reloaded(card, tmp_path) == card != fp.Scorecard(coef, 1, ("no", "yes"))


def test_a_csv_guards_dates_and_sums_of_money(tmp_path):
    for labels, guard in [(["$5", "(5)", "Jan-5"], "'"), (["18 to 25", "E1", "May"], "")]:
        audit_by(labels).save(tmp_path / "audit.csv")
        written = [row["group"] for row in read_csv(tmp_path / "audit.csv")[:3]]
        assert written == [guard + label for label in labels]


def test_an_unproved_audit_says_so_first(tmp_path):
    unproved = dataclasses.replace(audit, proved=False, method="held out and anchored")
    for name in ("audit.csv", "audit.json", "audit.html"):
        unproved.save(tmp_path / name)
    assert next(iter(read_csv(tmp_path / "audit.csv")[0].values())) == "NOT PROVED"
    assert json.loads((tmp_path / "audit.json").read_text())["states"].startswith("NOT PROVED")
    page = (tmp_path / "audit.html").read_text(encoding="utf-8").partition("<body>")[2]
    assert page.index("NOT PROVED") < page.index("<h1>")
    assert "Proved" not in page

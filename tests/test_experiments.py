import csv
from pathlib import Path

import joblib
import numpy as np
import pytest
from distributed import Client
from matplotlib.image import imread
from sklearn.metrics import brier_score_loss, log_loss, mean_squared_error, zero_one_loss

import fairpool as fp
from fairpool.cli import main
from fairpool.experiments.coverage import coverage_study
from fairpool.experiments.figures import write_figures


def test_the_generators_sizes():
    for experiment, sizes in [
        (fp.datasets.LogisticExperiment(), [7500, 2000, 500]),
        (fp.datasets.RegressionExperiment(), [6500, 3000, 500]),
    ]:
        X, _, groups = experiment.sample(10_000, 0)
        assert np.bincount(groups)[1:].tolist() == sizes
        assert 0.99 < np.abs(X).max() <= 1


def test_logistic_true_risks_match_a_fresh_sample():
    experiment = fp.datasets.LogisticExperiment()
    model = fp.fit(*experiment.sample(400, 0), loss="logistic")
    X, y = experiment.sample_group(1, 300_000, 1)
    chances = model.predict_proba(X)[:, 1]
    sampled = log_loss(y, chances), brier_score_loss(y, chances), zero_one_loss(y, model.predict(X))
    true = [experiment.true_risks(model, metric)[0] for metric in ("log_loss", "brier", "error")]
    assert true == pytest.approx(sampled, abs=0.003)


def test_regression_true_risks_match_a_fresh_sample():
    experiment = fp.datasets.RegressionExperiment()
    model = fp.fit(*experiment.sample(20, 0), loss="squared")
    true = experiment.true_risks(model)[1]
    for (X, y), tolerance in [
        (experiment.sample_group(2, 300_000, 1), 0.003),
        (experiment.population(2), 1e-14),
    ]:
        assert true == pytest.approx(mean_squared_error(y, model.predict(X)), abs=tolerance)


def test_the_demo(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    main(["demo", "--rows", "2000"])
    output = capsys.readouterr().out
    report = Path(output.splitlines()[-1])
    assert report.parent == tmp_path
    assert "four-fifths rule fails for “South”" in report.read_text(encoding="utf-8")
    assert all(
        word in output
        for word in ("empirical", "true", "uniform", "restricted", "anchored", "verdict")
    )
    small = [line.split() for line in output.splitlines() if line.startswith("3 ")]
    assert [row[1] for row in small] == ["100"] * 3


def test_a_bad_option_is_one_line(capsys):
    with pytest.raises(SystemExit, match="1"):
        main(["demo", "--rows", "1"])
    assert capsys.readouterr().err.startswith("fairpool: n_rows must be from 4")


@pytest.mark.slow
def test_figures_are_the_same_on_a_dask_cluster(tmp_path):
    main(["figures", "--out", str(tmp_path / "serial"), "--quick", "--n-jobs", "1"])
    cluster = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with Client(**cluster) as client, joblib.parallel_config("dask"):
        pictures = write_figures(tmp_path / "dask", quick=True)
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0
    assert len(pictures) == 5
    for picture in pictures:
        assert imread(picture).std() > 0.02
        numbers = picture.with_suffix(".csv")
        assert numbers.read_text() == (tmp_path / "serial" / numbers.name).read_text()
    with (tmp_path / "serial" / "maximisers.csv").open() as file:
        points = list(csv.DictReader(file))
    assert {point["place"] for point in points} == {"corner", "restriction"}
    assert all(float(point["supremum"]) <= float(point["ball_supremum"]) for point in points)


def test_every_promise_is_kept():
    rates = coverage_study(5, n_rows=1500, delta=0.2, n_jobs=1)
    promised = [row for row in rates if row["promised"] is not None]
    assert len(promised) == 10
    assert all(min(row["regression"], row["logistic"]) >= row["promised"] for row in promised)

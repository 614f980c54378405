"""Results as text, HTML, frames, JSON and plots."""

import json
import pickle
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from support import make_rows

import fairpool as fp
from fairpool.report.cells import interval_text

LABELS = ["<b>$x_1$</b>", r"$\nonsense{$", "two\nlines"]
X, y, codes = make_rows(sizes=(400, 200, 1))
groups = np.array(LABELS)[codes]
model = fp.fit(X, y, groups, loss="logistic", radius=3)
certificate = fp.certify(model, X, y, groups)
report = fp.compare_pooling(X, y, groups, loss="logistic", radius=3, random_state=0)
both = pytest.mark.parametrize("result", [certificate, report], ids=["certificate", "report"])


def test_a_certificate_states_its_guarantee_and_marks_what_says_nothing():
    lines = str(certificate).splitlines()
    assert lines[0].startswith("With probability at least 95%, every group's true Brier score")
    assert [line.split()[0] for line in lines if line.endswith("says nothing")] == ["'two\\nlines'"]
    assert any(line.startswith(LABELS[0]) for line in lines)
    weights = certificate.sizes / (certificate.sizes + 400)
    assert certificate.malfare_interval == pytest.approx(
        np.average([certificate.lower, certificate.upper], axis=1, weights=weights)
    )


def test_published_constants_are_marked():
    published = fp.certify(
        model, X, y, groups, method="restricted", constants="published", feature_bound=1
    )
    assert str(published).startswith("NOT PROVED")
    assert "NOT PROVED" in published.plot(Figure().subplots()).get_title()


def test_a_report_keeps_estimates_and_guarantees_apart():
    header = str(report).splitlines()[2]
    assert header.index("estimated") < header.index("proved at most")
    assert "are not guarantees" in " ".join(str(report).split())


def test_printed_ends_are_rounded_outwards():
    assert interval_text(0.12349, 0.20001) == "[0.1234, 0.2001]"
    assert interval_text(0.0, 1.0) == "[0.0000, 1.0000]"
    assert interval_text(1.23499e-7, 1.00001e9) == "[1.234e-7, 1.001e+9]"


def test_a_long_table_is_shortened():
    rows = make_rows(sizes=(3,) * 70)
    many = fp.certify(
        fp.fit(*rows, loss="logistic", radius=1), *rows, method="uniform", metric="brier"
    )
    assert len(str(many).splitlines()) < 70 == len(many.to_frame())


@both
def test_labels_stay_text_in_a_notebook(result):
    page = ElementTree.fromstring(result._repr_html_())
    assert page.find(".//b") is None
    first_cells = ["".join(row[0].itertext()) for row in page.find("table/tbody")]
    assert first_cells[:2] == sorted(LABELS)[:2]
    assert all(text.count("$") < 2 for text in page.itertext())


@both
def test_frame_json_and_pickle(result):
    frame, plain = result.to_frame(), json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert frame.index.tolist() == plain["groups"] == sorted(LABELS)
    assert frame["size"].tolist() == plain["sizes"] == [200, 400, 1]
    assert all(frame[name].tolist() == plain[name] for name in frame.columns[1:])
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


@both
def test_plots_draw_on_the_callers_axes(result):
    figure = Figure()
    ax = figure.subplots()
    assert result.plot(ax) is ax
    figure.draw_without_rendering()  # would fail if a label were read as mathematics
    assert ax.get_yticklabels()[1].get_text().startswith(LABELS[0])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Brier score", "group")
    assert {"says nothing", "no limit proved"} & {text.get_text() for text in ax.get_legend().texts}
    assert pyplot.get_fignums() == []
    pyplot.close(result.plot().figure)


def test_a_bar_appears_only_when_asked(capsys):
    fp.certify(model, X, y, groups)
    assert capsys.readouterr() == ("", "")
    fp.certify(model, X, y, groups, progress=True)
    assert "certify: 100%" in capsys.readouterr().err

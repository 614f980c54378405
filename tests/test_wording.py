"""What a reader must be able to tell from a result: its assumptions, labels and numbers."""

import json

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.text import Text
from support import make_rows

import fairpool as fp
from fairpool.report.cells import label_text, number_cells

rows = make_rows(sizes=(400, 200))
other_rows = make_rows(sizes=(400, 200), seed=1)
model = fp.fit(*rows, loss="logistic", radius=3)
RESULTS = {
    "anchored": fp.certify(model, *rows),
    "uniform": fp.certify(model, *rows, method="uniform", metric="brier"),
    "pooling": fp.compare_pooling(*rows, loss="logistic", radius=3),
    "held out": fp.audit(model, test=other_rows),
    "both": fp.audit(model, train=rows, test=other_rows, metrics="error"),
}
RESULTS["contrast"] = RESULTS["held out"].gaps("error")


@pytest.mark.parametrize("kind", RESULTS)
def test_every_form_states_the_assumptions(kind):
    result = RESULTS[kind]
    forms = [str(result), result._repr_html_(), json.dumps(result.to_dict(), allow_nan=False)]
    forms.append(result.to_frame().attrs["assumes"])
    if hasattr(result, "plot"):
        figure = np.ravel(result.plot())[0].figure
        forms.append(" ".join(text.get_text() for text in figure.findobj(Text)))
        pyplot.close(figure)
    for form in forms:
        words = " ".join(form.split())
        assert "independent rows, no oversampling" in words
        assert "not learned from these rows" in words


def test_labels_that_look_alike_are_told_apart():
    labels = ["p", "p ", " p", "", " ", "'p '", "p\u00a0", "p\u200b", "\u00e9", "e\u0301"]
    labels += [("a", "b, c"), ("a, b", "c"), ("a", ""), ("a", " ")]
    printed = [label_text(label) for label in labels]
    assert len({text.strip() for text in printed} - {""}) == len(labels)
    assert (printed[0], printed[8], printed[9]) == ("p", "\u00e9", "'e\\u0301'")


def test_one_value_near_zero_leaves_a_column_in_plain_decimals():
    assert number_cells([0.18734, 3e-9, 0]) == ["0.1873", "0.0000", "0.0000"]
    assert number_cells([0.18734, 3e-9], outwards=1) == ["0.1874", "0.0001"]
    assert number_cells([np.nan, np.inf, -2]) == ["-", "inf", "-2.0000"]

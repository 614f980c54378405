"""The page that an audit saves: what it says, and how a browser lays it out."""

import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import brier_score_loss, mean_absolute_error, zero_one_loss
from support import TARGET_RANGE, make_rows

import fairpool as fp
from fairpool.report.scale import PERCENT

MARKUP = "<img src=x>&amp;{{ 7 * 7 }}"


def page_of(audit, folder):
    audit.save(folder / "audit.html")
    return (folder / "audit.html").read_text(encoding="utf-8")


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page.partition("<body>")[2])).split())


def audit_of_counts(**counts):
    """Each group has so many rows decided "yes", of so many."""
    groups = np.repeat(list(counts), [size for _, size in counts.values()])
    chosen = np.concatenate([np.arange(size) < yes for yes, size in counts.values()])
    return fp.audit(test=(np.where(chosen, "yes", "no"), None, groups), desired="yes")


def calibrated_rows(shifts, size=4000):
    """The best possible probabilities, for groups that differ only in their base rates."""
    rng = np.random.default_rng(0)
    groups = np.repeat(list(shifts), size)
    chances = expit(rng.normal(size=len(groups)) + np.repeat(list(shifts.values()), size))
    return chances, rng.random(len(groups)) < chances, groups


def test_the_findings_come_first_and_match_the_verdicts(tmp_path):
    audit = audit_of_counts(north=(3000, 5000), south=(600, 2000), isles=(15, 30))
    text = words(page_of(audit, tmp_path))
    assert "fails for “south”. It passes for “north”. It is undecided for “isles”." in text
    gaps = audit.gaps("selection_rate")
    least, most = np.floor(-1000 * gaps.upper[2]) / 10, np.ceil(-1000 * gaps.lower[2]) / 10
    finding = f"“south” is lower by {least} to {most} percentage points"
    assert text.index(finding) < text.index("range of the true value")


def test_the_extra_rows_are_about_what_settles_a_gap(tmp_path):
    text = words(page_of(audit_of_counts(big=(30_000, 50_000), small=(50, 100)), tmp_path))
    (more,) = re.findall(r"selection rate is undecided.*?“small” \(about (\d+)\)", text)
    for factor, verdict in [(0.5, "undecided"), (1.2, "lower")]:
        size = 100 + round(factor * int(more))
        grown = audit_of_counts(big=(30_000, 50_000), small=(size // 2, size))
        assert grown.gaps("selection_rate").verdict[1] == verdict


def test_a_gap_in_a_loss_is_set_beside_the_base_rates(tmp_path):
    chances, y, groups = calibrated_rows({"even": 0, "rare": -3})
    audit = fp.audit(test=(chances, y, groups), metrics=["brier", "error", "precision"])
    own = [y[groups == group] for group in audit.groups]
    briers = [brier_score_loss(each, np.full(len(each), each.mean())) for each in own]
    errors = [zero_one_loss(each, np.full(len(each), each.mean() >= 0.5)) for each in own]
    assert audit["brier"].baseline == pytest.approx(briers)
    assert audit["error"].baseline == pytest.approx(errors)
    assert audit["precision"].baseline is None
    caveat = f"same direction: {briers[1]:.3f} for “rare” against {briers[0]:.3f} for “even”"
    assert caveat in words(page_of(audit, tmp_path))


def test_a_regressions_baseline_is_on_the_rows_of_its_interval(tmp_path):
    X, y, groups = make_rows("squared", sizes=(3000, 200))
    held = fp.hold_out(groups, 0)
    train, test = ((X[rows], y[rows], groups[rows]) for rows in (~held, held))
    audit = fp.audit(
        fp.fit(*train, loss="squared"), train=train, test=test, target_range=TARGET_RANGE
    )
    errors = audit["absolute_error"]
    for group, source in enumerate(errors.source):
        own = y[(groups == group) & (held | (source != "held out"))]
        expected = mean_absolute_error(own, np.full(len(own), own.mean()))
        assert errors.baseline[group] == pytest.approx(expected)
    assert "Training rows 2,300 Held-out rows 900" in words(page_of(audit, tmp_path))


def test_the_fingerprint_follows_the_values_and_not_their_container(tmp_path):
    chances, y, groups = calibrated_rows({"a": 0, "b": 1}, 100)
    audit = fp.audit(test=(chances, y, groups))
    assert fp.audit(test=(pd.Series(chances), y.tolist(), groups)).provenance == audit.provenance
    y[-1] = not y[-1]
    assert (
        fp.audit(test=(chances, y, groups)).provenance.fingerprint != audit.provenance.fingerprint
    )
    assert audit.provenance.fingerprint in page_of(audit, tmp_path)


def test_percentages_are_rounded_outwards():
    assert PERCENT.span(0.12349, 0.20001) == "12.3% to 20.1%"
    assert PERCENT.gap(-0.00001, 0.07) == "−0.1 to 7.0 points"


def test_one_group_and_empty_cells_still_make_a_page(tmp_path):
    audit = fp.audit(test=([0, 0, 0], [0, 0, 0], ["all"] * 3), desired=1)
    text = words(page_of(audit, tmp_path))
    assert "nothing to compare" in text
    assert "no rows" in text
    assert "nan" not in text.split()


# Each page is measured from a frame around it, since it allows no script of its own.
MEASURING_PAGE = """<!DOCTYPE html><pre></pre>{frames}<script>
onload = () => document.querySelector("pre").textContent = JSON.stringify(
  [...document.querySelectorAll("iframe")].map(({{contentDocument: page}}) => ({{
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    foreign: page.querySelectorAll("script, img, link, [src]").length,
    bars: [...page.querySelectorAll("figure")].map(f => f.querySelectorAll(".label").length),
    axis: page.querySelector(".track").getBoundingClientRect().width,
    labels: [...page.querySelector("tbody").rows].map(row => row.cells[0].textContent),
  }})));
</script>"""


@pytest.mark.skipif(
    not (shutil.which("chromium") or os.environ.get("FAIRPOOL_NEEDS_BROWSER")),
    reason="chromium is not installed",
)
def test_a_browser_fits_the_page_to_a_phone_and_a_desktop(tmp_path):
    cases = [(count, width) for count in (2, 200) for width in (360, 1200)]
    audits = {}
    for count in (2, 200):
        names = [MARKUP, "a_long_name_" * 6, *(f"branch {k}" for k in range(count - 2))]
        rows = calibrated_rows({name: k % 3 - 1 for k, name in enumerate(names)}, 200)
        audits[count] = fp.audit(test=rows, desired=True)
        audits[count].save(tmp_path / f"{count}.html")
    frames = "".join(
        f'<iframe src="{count}.html" width={width}></iframe>' for count, width in cases
    )
    (tmp_path / "frames.html").write_text(MEASURING_PAGE.format(frames=frames))
    command = [
        *("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--dump-dom"),
        *("--disable-background-networking", "--allow-file-access-from-files"),
        f"--user-data-dir={tmp_path / 'profile'}",
        (tmp_path / "frames.html").as_uri(),
    ]
    done = subprocess.run(command, capture_output=True, check=True, timeout=120)
    measured = json.loads(html.unescape(re.search("<pre>(.*?)</pre>", done.stdout.decode())[1]))
    for (count, _), page in zip(cases, measured, strict=True):
        assert page["overflow"] == page["foreign"] == 0
        assert page["axis"] > 250
        assert page["bars"] == [min(count, 24)] * (len(audits[count].metrics) + 1)
        assert page["labels"] == audits[count].groups.tolist()

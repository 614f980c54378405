"""Every code block of the README and the manual, and the worked example."""

import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from oracles import tables
from support import needs_tables, run_python

import fairpool as fp

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NUMBER = re.compile(r"\d+\.\d+(?:e-?\d+)?")


def blocks(page, language=None):
    found = re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)
    return [code for kind, code in found if kind == language] if language else found


def test_every_block_is_of_a_kind_that_gets_run():
    for page in PAGES:
        run_elsewhere = {"README.md": {"sh"}, "embedding.md": {"cython"}}  # by .ci/run, and below
        allowed = {"python", "text"} | run_elsewhere.get(page.name, set())
        assert {kind for kind, _ in blocks(page)} <= allowed, page
    assert len(blocks(PAGES[0], "sh")) == 2


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_blocks_print_what_the_page_shows(page, tmp_path):
    strict = "import warnings, fairpool; warnings.simplefilter('error', fairpool.FairpoolWarning)\n"
    printed = run_python(strict + "\n".join(blocks(page, "python")), tmp_path)
    shown = "".join(blocks(page, "text"))
    assert NUMBER.sub("#", printed).split() == NUMBER.sub("#", shown).split()
    printed, shown = (np.array(NUMBER.findall(text), dtype=float) for text in (printed, shown))
    np.testing.assert_allclose(printed, shown, atol=2e-4)


def test_links_and_public_names():
    for page in PAGES:
        for target in re.findall(r"\]\(([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page, target)
    reference = (ROOT / "docs" / "api.md").read_text()
    assert [
        name for name in fp.__all__ if not re.search(rf"`(fairpool\.)?{name}\b", reference)
    ] == []


def test_a_separate_cython_package_calls_the_core(tmp_path):
    (tmp_path / "embedded.pyx").write_text(*blocks(ROOT / "docs" / "embedding.md", "cython"))
    cythonize = [Path(sysconfig.get_path("scripts"), "cythonize"), "-i", "embedded.pyx"]
    environment = os.environ | {"CFLAGS": "-O0"}
    if not Path(fp.__file__).is_relative_to(sysconfig.get_path("platlib")):
        environment["PYTHONPATH"] = str(ROOT)  # an editable install is not on Cython's path
    subprocess.run(cythonize, cwd=tmp_path, env=environment, check=True, capture_output=True)
    script = """
        import numpy as np, fairpool as fp, embedded
        rows = fp.datasets.LogisticExperiment().sample(500, 0)
        options = {"loss": "logistic", "malfare": fp.PowerMean(2), "radius": 15}
        members = fp.RestrictedClass(*rows, **options, threshold=0.7)
        direction, argmax = np.arange(15.0), np.empty(15)
        found, expected = embedded.support(members, direction, argmax), members.sup(direction)
        assert found == {"upper": expected.upper[0], "lower": expected.lower[0], "status": 0}
        assert np.array_equal(argmax, expected.argmax[0])
        assert embedded.support(members, direction * np.nan, argmax)["status"] == -1
        print(embedded.malfare(1, 7, 2), embedded.malfare(1, 7, 0.5))
    """
    mean, invalid = map(float, run_python(script, tmp_path).split())
    assert mean == pytest.approx(5)
    assert np.isnan(invalid)


def audit(path):
    command = [sys.executable, ROOT / "docs" / "examples" / "audit_adult.py", path]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def test_the_worked_example_on_a_simulated_table(tmp_path):
    rng = np.random.default_rng(0)
    numeric = ["age", "education_num", "hours_per_week", "capital_gain", "capital_loss"]
    table = pd.DataFrame(rng.integers(1, 17, (800, 5)), columns=numeric).assign(
        relationship=rng.choice(["Husband", "Unmarried"], 800),
        occupation=rng.choice(["Sales", "?"], 800),
        race=rng.choice(["A", "B"], 800),
        sex=rng.choice(["Female", "Male"], 800),
        income=rng.choice(["<=50K", ">50K", ">50K."], 800),
    )
    table.to_csv(tmp_path / "adult.csv", index=False)
    assert audit(tmp_path / "adult.csv").count("\nB, Female ") == 3


@needs_tables
def test_the_worked_example_on_adult():
    (row, _, _) = [
        line
        for line in audit(tables.path_of("adult")).splitlines()
        if line.startswith("Black, Female")
    ]
    empirical, lower, upper = map(float, NUMBER.findall(row))
    assert lower < empirical < upper < empirical + 0.03

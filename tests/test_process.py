"""Living in somebody else's process: threads, signals, forks, memory and imports."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pytest
import threadpoolctl
from support import make_rows, run_python

import fairpool as fp
from fairpool._core.team import HAS_OPENMP

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
PRELUDE = """
import os, signal, sys, threading, time
import numpy as np
import fairpool as fp

def rows(n, d, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (n, d))
    return X, X[:, 0] + rng.logistic(size=n) > 0, rng.choice(3, n, p=[0.75, 0.2, 0.05])

def fitted(n, d, **options):
    return fp.fit(*rows(n, d), loss="logistic", radius=15, **options)

def status(field):
    return int(open("/proc/self/status").read().split(field + ":")[1].split()[0])
"""


def run(script, folder, **options):
    return run_python(PRELUDE + script, folder, **options)


def job(seed, rows=None):
    rows = make_rows(sizes=(3000, 900, 200), d=8, seed=seed) if rows is None else rows
    model = fp.fit(*rows, loss="logistic", radius=5)
    options = {"feature_bound": 1, "n_draws": 60, "random_state": seed}
    return [
        fp.certify(model, *rows, method=m, **options).to_dict() for m in ("anchored", "restricted")
    ]


def test_python_threads_get_serial_results_and_leave_the_settings_alone():
    serial, before = [job(seed) for seed in range(6)], threadpoolctl.threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(job, range(6))) == serial
    assert threadpoolctl.threadpool_info() == before


def test_threads_share_one_restricted_class():
    members = fp.RestrictedClass(
        *make_rows(), loss="logistic", malfare=fp.PowerMean(2), radius=5, threshold=0.7
    )
    directions = np.random.default_rng(0).normal(size=(8, 200, 4))
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_equal(
            list(pool.map(members.sup, directions)), list(map(members.sup, directions))
        )


def test_joblib_with_read_only_memory_maps():
    rows = make_rows(sizes=(3000, 900, 200), d=8)
    results = joblib.Parallel(2, max_nbytes=100, mmap_mode="r")(
        joblib.delayed(job)(0, rows) for _ in range(2)
    )
    assert results == [job(0, rows)] * 2


@linux_only
@pytest.mark.parametrize(
    ("environment", "limit", "n_threads", "expected"),
    [
        ("3", None, None, 3),
        ("1", None, None, 1),
        ("3", 1, None, 1),
        ("3", None, 1, 1),
        ("1", None, 4, 4),
    ],
)
def test_the_number_of_threads(environment, limit, n_threads, expected, tmp_path):
    script = f"""
import threadpoolctl
before, data = status("Threads"), rows(50_000, 20)
with threadpoolctl.threadpool_limits({limit}, "openmp"):
    model = fp.fit(*data, loss="logistic", radius=5, n_threads={n_threads})
    options = dict(method="restricted", feature_bound=1, n_draws=40, n_threads={n_threads})
    fp.certify(model, *data, **options)
    fp.fit(*data, loss="logistic", radius=5, n_threads={n_threads})
print(1 + status("Threads") - before)
"""
    output = run(script, tmp_path, env=os.environ | {"OMP_NUM_THREADS": environment})
    assert int(output) == (expected if HAS_OPENMP else 1)


@pytest.mark.parametrize(
    "work",
    [
        "fp.fit(wide[0].cumsum(axis=1), *wide[1:], loss='logistic')",
        "fp.certify(wide_model, wide[0].cumsum(axis=1), *wide[1:])",
        "fp.certify(model, *tall, method='restricted', feature_bound=1, n_draws=50_000)",
        "fp.certify(model, *tall, method='uniform', feature_bound=1, n_draws=1_000_000)",
    ],
)
def test_ctrl_c_stops_long_work_within_a_second(work, tmp_path):
    script = f"""
signal.signal(signal.SIGINT, signal.default_int_handler)
tall, wide, model = rows(100_000, 15), rows(6000, 3000), fitted(100_000, 15)
wide_model = fp.fit(*wide, loss="logistic", radius=1, tol=1)
# This loads SciPy. After a Ctrl-C in its import, even a caught one, CPython may exit as if killed.
fp.certify(wide_model, *(part[:300] for part in wide))
sent = []
def interrupt():
    sent.append(time.monotonic())
    os.kill(os.getpid(), signal.SIGINT)
threading.Timer(0.7, interrupt).start()
try:
    {work}
except KeyboardInterrupt:
    print(time.monotonic() - sent[0])
assert fitted(100_000, 15).objective == model.objective
"""
    assert float(run(script, tmp_path)) < 1


@pytest.fixture(params=["as built", "LLVM's under GCC's name"])
def openmp_environment(request, tmp_path):
    """The second is what conda's MKL environments give a GCC build."""
    if request.param == "as built":
        return os.environ
    llvm_libraries = sorted(Path("/usr/lib").glob("llvm-*/lib/libomp.so"))
    if not llvm_libraries:
        pytest.skip("LLVM's OpenMP is not installed")
    (tmp_path / "libgomp.so.1").symlink_to(llvm_libraries[0])
    folders = [str(tmp_path), os.environ.get("LD_LIBRARY_PATH", "")]
    return os.environ | {"LD_LIBRARY_PATH": os.pathsep.join(folders)}


@pytest.mark.parametrize(
    "llvm_guard",
    ["os.environ.pop('KMP_INIT_AT_FORK', None)", "os.environ['KMP_INIT_AT_FORK'] = 'FALSE'"],
    ids=["by default", "as scikit-learn leaves it"],
)
def test_a_forked_child_can_fit(llvm_guard, openmp_environment, tmp_path):
    script = f"""
{llvm_guard}
signal.alarm(60)
parent = fitted(50_000, 15, n_threads=2).objective
if (child := os.fork()) == 0:
    signal.alarm(60)
    os._exit(int(fitted(50_000, 15, n_threads=2).objective != parent))
print(os.waitpid(child, 0)[1], fitted(50_000, 15, n_threads=2).objective == parent)
"""
    assert run(script, tmp_path, env=openmp_environment).split() == ["0", "True"]


@linux_only
@pytest.mark.slow
def test_ten_thousand_calls_leak_nothing(tmp_path):
    script = """
data, directions = rows(60, 3), np.ones((1, 3))
def calls(count):
    for k in range(count):
        options = {"loss": ("logistic", "squared")[k % 2], "malfare": fp.PowerMean(2), "radius": 9}
        threshold = fp.fit(*data, **options, fit_intercept=False).objective + 0.01
        fp.RestrictedClass(*data, **options, threshold=threshold).sup(directions)
    return status("VmRSS")
settled = calls(500)
print(calls(10_000) - settled)
"""
    assert int(run(script, tmp_path)) < 300  # kB: a leak of one 32-byte block a call would show


@linux_only
def test_a_failed_allocation_is_a_memory_error(tmp_path):
    script = """
import resource
tall, before = rows(400_000, 50), fitted(50_000, 15).objective
scattered = *rows(6000, 250)[:2], np.arange(6000).astype(str)  # each group has a gradient
resource.setrlimit(resource.RLIMIT_AS, (1024 * status("VmSize") + 60 * 2**20, -1))
for data in (tall, scattered):
    try:
        fp.fit(*data, loss="logistic", radius=1, malfare=fp.PowerMean(2))
    except MemoryError as error:
        print(error)
assert fitted(50_000, 15).objective == before
"""
    rows, workspace = run(script, tmp_path).splitlines()
    assert rows.startswith("Unable to allocate")
    assert workspace.startswith("fairpool could not allocate")


def test_the_main_job_is_silent_and_imports_no_extra(tmp_path):
    script = """
assert not {"scipy", "joblib", "narwhals", "tqdm"} & set(sys.modules)
data, state = rows(500, 3), np.random.get_state()[1].copy()
for method in ("anchored", "restricted", "uniform"):
    str(fp.certify(fitted(500, 3), *data, method=method, feature_bound=1))
fp.compare_pooling(*data, loss="logistic")
assert not {"pandas", "sklearn", "matplotlib"} & set(sys.modules)
assert np.array_equal(state, np.random.get_state()[1])
"""
    assert run("import sys; sys.stderr = sys.stdout\n" + script, tmp_path) == ""


def test_a_missing_extra_is_named(tmp_path):
    script = """
sys.modules.update(matplotlib=None, sklearn=None, pandas=None)
certificate = fp.certify(fitted(500, 3), *rows(500, 3))
for attempt in (certificate.plot, certificate.to_frame, lambda: __import__("fairpool.sklearn")):
    try:
        attempt()
    except ImportError as error:
        print(str(error).split()[-1])
"""
    assert run(script, tmp_path).split() == ['".[plot]"', '".[frames]"', '".[sklearn]"']


@linux_only
def test_predicting_starts_no_thread(tmp_path):
    script = """
from fairpool.sklearn import MalfareClassifier
X, y, groups = rows(200_000, 20)
estimator = MalfareClassifier(n_threads=1).fit(X[:500], y[:500], groups[:500])
before = status("Threads")
for method in (estimator.predict, estimator.predict_proba, estimator.decision_function):
    method(X)
print(status("Threads") - before)
"""
    assert int(run(script, tmp_path, env=os.environ | {"OMP_NUM_THREADS": "3"})) == 0


def test_ctrl_c_stops_the_workers_of_compare_pooling(tmp_path):
    script = """
signal.signal(signal.SIGINT, signal.default_int_handler)
X, y, _ = rows(60_000, 100)
threading.Timer(1.5, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    fp.compare_pooling(X, y, np.arange(len(y)) % 2000, loss="logistic", cv=50, n_jobs=2)
except KeyboardInterrupt:
    time.sleep(1)
    used = time.process_time()
    time.sleep(0.5)
    print(time.process_time() - used)
"""
    assert float(run(script, tmp_path)) < 0.1  # seconds of processor time, after the stop

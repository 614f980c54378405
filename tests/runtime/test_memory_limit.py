"""A container's memory limit, on a mock of the kernel's files."""

import numpy as np
import pytest

import fairpool as fp
from fairpool._inputs import limits

HALF_GIB = 2**29
NO_LIMIT_IN_VERSION_1 = 2**63 - 4096
VERSION_1 = "5:cpu,cpuacct:/other\n4:memory:/docker/abc\n0::/\n"


@pytest.fixture
def cgroups(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(limits, "CGROUP_ROOT", tmp_path)

    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}".strip() + "\n")

    return write


@pytest.mark.parametrize(
    "files",
    [
        {"own": "0::/", "memory.max": HALF_GIB},
        {"own": "0::/pod/job", "pod/job/memory.max": HALF_GIB, "pod/memory.max": 2 * HALF_GIB},
        {"own": "0::/pod/job", "pod/job/memory.max": "max", "pod/memory.max": HALF_GIB},
        {"own": VERSION_1, "memory/docker/abc/memory.limit_in_bytes": HALF_GIB},
        {"own": VERSION_1, "memory/memory.limit_in_bytes": HALF_GIB},
    ],
)
def test_the_tightest_limit_counts(files, cgroups):
    cgroups(files)
    limits.require_memory(HALF_GIB / 8, "This", "Do less.")
    with pytest.raises(limits.TooLargeError, match=r"container is limited to 0\.5 GiB\. Do less"):
        limits.require_memory(HALF_GIB / 8 + 1, "This", "Do less.")


def test_the_estimates_tell_float32_from_float64_and_count_the_copy_for_suprema(cgroups):
    rng = np.random.default_rng(0)
    X, y, groups = rng.random((90_000, 50)), rng.random(90_000) < 0.5, np.zeros(90_000)
    cgroups({"own": "0::/", "memory.max": int(1.5 * X.nbytes)})
    fp.fit(X.astype(np.float32), y, groups, loss="logistic")
    with pytest.raises(limits.TooLargeError, match="Fitting 90,000 rows"):
        fp.fit(X, y, groups, loss="logistic")
    cgroups({"memory.max": int(2.5 * X.nbytes)})
    options = {"loss": "logistic", "malfare": fp.PowerMean(), "radius": 1}
    fp.fit(X, y, groups, **options)
    with pytest.raises(limits.TooLargeError, match="A restricted class needs"):
        fp.RestrictedClass(X, y, groups, threshold=1, **options)


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"own": "0::/job", "job/memory.max": "max", "other/memory.max": HALF_GIB},
        {"own": VERSION_1, "memory/memory.limit_in_bytes": NO_LIMIT_IN_VERSION_1},
    ],
)
def test_without_a_limit_the_machines_memory_counts(files, cgroups):
    cgroups(files)
    with pytest.raises(limits.TooLargeError, match="this machine has"):
        limits.require_memory(1e15, "This", "Do less.")

import os

import pytest
from hypothesis import settings

from fairpool._core.rows import KERNEL_NAMES

os.environ["MPLBACKEND"] = "Agg"
# scikit-learn skips one of its estimator checks without this.
os.environ["SCIPY_ARRAY_API"] = "1"
# The workers of `pytest -n` fill every core, so their idle threads must not spin.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(params=KERNEL_NAMES)
def kernels(request, monkeypatch):
    """Run a test on each kernel set that this processor supports."""
    monkeypatch.setenv("FAIRPOOL_KERNELS", request.param)
    return request.param

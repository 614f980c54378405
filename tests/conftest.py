import os

import pytest
from hypothesis import settings

os.environ["MPLBACKEND"] = "Agg"
# scikit-learn skips one of its estimator checks without this.
os.environ["SCIPY_ARRAY_API"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(params=["fastest", "portable"])
def kernels(request, monkeypatch):
    """Run a test on the vector path and on the fallback."""
    monkeypatch.setenv("FAIRPOOL_KERNELS", request.param)

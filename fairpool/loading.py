"""`load`: a result or a model from the JSON that its `save` wrote."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from .auditing.contrast import Contrast
from .auditing.provenance import Provenance
from .auditing.result import Audit
from .bounds.certificate import Certificate
from .imputing import ImputingModel
from .malfare import PowerMean
from .model import Model
from .pooling import PoolingReport
from .scorecard import Scorecard
from .storage.document import from_json

_RESULTS = (Audit, Certificate, Contrast, PoolingReport)
_CLASSES = (*_RESULTS, ImputingModel, Model, PowerMean, Provenance, Scorecard)


def load(path: str | os.PathLike[str]) -> Any:
    """The result, `Model` or `Scorecard` in a `.json` file.

    It equals the one that was saved. Unlike unpickling, this runs nothing that the file names.
    A damaged file, or one of a newer format, raises `ValueError`.
    """
    file = Path(path).expanduser()
    if file.suffix.lower() in (".html", ".csv"):
        raise ValueError(f"{file} is for reading only. Save the result as .json to load it again.")
    return from_json(file.read_bytes(), {kind.__name__: kind for kind in _CLASSES}, str(file))

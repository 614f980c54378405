"""Importing the optional dependencies."""

import importlib
from typing import Any


def import_extra(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"This needs {module.partition('.')[0]}, from the '{extra}' extra (fairpool[{extra}]). "
            f'In a clone of fairpool, run: pip install ".[{extra}]"'
        ) from error

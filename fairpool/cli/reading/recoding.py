"""Text in the encoding that the user names. DuckDB would download a plug-in for most of them."""

from __future__ import annotations

import contextlib
import gzip
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO


def open_text(path: Path, encoding: str) -> TextIO:
    if path.suffix.lower() == ".gz":
        return gzip.open(path, "rt", encoding=encoding)
    return path.open(encoding=encoding)


@contextlib.contextmanager
def as_utf8(path: Path, encoding: str) -> Iterator[Path]:
    """A temporary copy, whose lines also all end alike."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy.csv")
        try:
            with open_text(path, encoding) as source, copy.open("w", encoding="utf-8") as target:
                shutil.copyfileobj(source, target)
        except LookupError:
            raise ValueError(f"--encoding {encoding} is unknown. Try cp1252 or utf-16.") from None
        except (EOFError, UnicodeError) as error:
            raise ValueError(
                f"{path} cannot be read with --encoding {encoding}: {error}."
            ) from None
        yield copy

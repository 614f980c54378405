"""Where a result may be saved, and writing it there whole."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path


def as_destination(path: str | os.PathLike[str], suffixes: Sequence[str]) -> Path:
    destination = Path(path).expanduser()
    if destination.suffix.lower() not in suffixes:
        raise ValueError(
            f"The name of {destination} must end in {' or '.join(suffixes)}, which sets its form."
        )
    if not destination.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {destination.parent} to save in. Create it.")
    if destination.is_dir():
        raise IsADirectoryError(f"{destination} is a folder. Give the name of a file.")
    return destination


def write_whole(path: Path, text: str) -> None:
    """If this fails, any earlier file stays as it was."""
    path = path.expanduser().resolve()  # a link keeps pointing at the new file
    # A folder, since a temporary file would be readable by its owner alone.
    with tempfile.TemporaryDirectory(prefix=".fairpool-", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        with draft.open("wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)

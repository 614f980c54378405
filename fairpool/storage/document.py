"""The JSON file: a format number, what the result states, its fields, and a checksum of them."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from .values import decode, encode_fields

FORMAT = 1
_DAMAGED = "is damaged, or was not saved by fairpool"


def _checksum(kind: Any, fields: Any) -> str:
    return hashlib.sha256(json.dumps([kind, fields], sort_keys=True).encode()).hexdigest()


def as_json(value: Any, statements: Mapping[str, str]) -> str:
    """`statements` are for a person who opens the file. They are not read back."""
    kind, fields = type(value).__name__, encode_fields(value)
    header = {"format": FORMAT, "kind": kind, **statements, "sha256": _checksum(kind, fields)}
    return json.dumps(header | {"fields": fields}, indent=1, allow_nan=False) + "\n"


def from_json(content: bytes, classes: Mapping[str, type], name: str) -> Any:
    """`name` is the file's, for messages."""
    try:
        document = json.loads(content)
        is_newer = document["format"] > FORMAT
    except (KeyError, RecursionError, TypeError, ValueError):
        raise ValueError(f"{name} {_DAMAGED}: it is not JSON with a format number.") from None
    if is_newer:
        raise ValueError(
            f"{name} was saved in format {document['format']}, and this fairpool reads formats up "
            f"to {FORMAT}. Upgrade fairpool."
        )
    kind, fields = document.get("kind"), document.get("fields")
    if document["format"] != FORMAT or document.get("sha256") != _checksum(kind, fields):
        raise ValueError(f"{name} {_DAMAGED}: its contents do not match their checksum.")
    try:
        return decode({kind: fields}, classes)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise ValueError(f"{name} {_DAMAGED}: it holds no result or model ({error}).") from None

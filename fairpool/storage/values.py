"""Values to strict JSON and back, with their types.

What JSON lacks becomes an object with one key, which names its type. Only the types listed here,
and the dataclasses that the caller lists, are ever built.
"""

from __future__ import annotations

import dataclasses
import datetime
import decimal
import math
import uuid
import zoneinfo
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Labels
from .._runtime import import_extra
from ..status import Status


class _Codec(NamedTuple):
    """A type as a tuple of simpler values, and back."""

    parts: Callable[[Any], tuple[Any, ...]]
    build: Callable[..., Any]


def _from_pandas(name: str) -> Callable[..., Any]:
    return lambda *parts: getattr(import_extra("pandas", "frames"), name)(*parts)


def _moment_parts(moment: datetime.datetime) -> tuple[str, str | None]:
    return moment.isoformat(), getattr(moment.tzinfo, "key", None)


def _datetime(text: str, zone: str | None) -> datetime.datetime:
    moment = datetime.datetime.fromisoformat(text)
    return moment if zone is None else moment.astimezone(zoneinfo.ZoneInfo(zone))


def _timestamp(text: str, zone: str | None) -> Any:
    moment = _from_pandas("Timestamp")(text)
    return moment if zone is None else moment.tz_convert(zoneinfo.ZoneInfo(zone))


# By the type's package and name, so that pandas need not be imported to save.
_CODECS = {
    "builtins.bytes": _Codec(lambda value: (value.hex(),), bytes.fromhex),
    "datetime.date": _Codec(lambda value: (value.isoformat(),), datetime.date.fromisoformat),
    "datetime.time": _Codec(lambda value: (value.isoformat(),), datetime.time.fromisoformat),
    "datetime.datetime": _Codec(_moment_parts, _datetime),
    "datetime.timedelta": _Codec(
        lambda value: (value.days, value.seconds, value.microseconds), datetime.timedelta
    ),
    "decimal.Decimal": _Codec(lambda value: (str(value),), decimal.Decimal),
    "uuid.UUID": _Codec(lambda value: (str(value),), uuid.UUID),
    "fairpool.Status": _Codec(lambda value: (value.name,), lambda name: Status[name]),
    "pandas.Interval": _Codec(
        lambda value: (value.left, value.right, value.closed), _from_pandas("Interval")
    ),
    "pandas.Period": _Codec(lambda value: (str(value), value.freqstr), _from_pandas("Period")),
    "pandas.Timedelta": _Codec(lambda value: (value.to_numpy(),), _from_pandas("Timedelta")),
    "pandas.Timestamp": _Codec(_moment_parts, _timestamp),
}


def encode(value: Any) -> Any:
    if type(value) in (type(None), bool, int, str):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else {"float": str(value)}
    if isinstance(value, list):
        return list(map(encode, value))
    if isinstance(value, tuple):
        return {"tuple": list(map(encode, value))}
    if isinstance(value, Mapping):
        return {"mapping": [[encode(key), encode(item)] for key, item in value.items()]}
    if isinstance(value, np.ndarray | np.generic):
        return {"array": _encode_array(np.asarray(value))}
    kind = type(value)
    package = kind.__module__.partition(".")[0]
    if package == "fairpool" and dataclasses.is_dataclass(value):
        return {kind.__name__: encode_fields(value)}
    if (name := f"{package}.{kind.__name__}") in _CODECS:
        return {name: list(map(encode, _CODECS[name].parts(value)))}
    raise TypeError(
        f"JSON cannot hold the label {value!r}, of type {kind.__name__}. Use text or numbers as "
        "labels, or keep this object with pickle."
    )


def encode_fields(value: Any) -> dict[str, Any]:
    return {field.name: encode(getattr(value, field.name)) for field in dataclasses.fields(value)}


def _encode_array(array: Labels) -> dict[str, Any]:
    flat = array.ravel()
    if array.dtype.kind == "f":
        numbers = flat.astype(float).tolist()
        items = [x if math.isfinite(x) else None if math.isnan(x) else str(x) for x in numbers]
    elif array.dtype.kind in "mM":
        items = flat.astype(str if array.dtype.kind == "M" else np.int64).tolist()
    else:
        items = encode(flat.tolist())
    dtype = "T" if array.dtype.kind == "T" else str(array.dtype)
    return {"dtype": dtype, "shape": list(array.shape), "items": items}


def decode(plain: Any, classes: Mapping[str, type]) -> Any:
    """`classes` are the dataclasses that may be built, by name."""
    if isinstance(plain, list):
        return [decode(item, classes) for item in plain]
    if not isinstance(plain, dict):
        return plain
    ((name, content),) = plain.items()
    if name in classes:
        return classes[name](**{key: decode(item, classes) for key, item in content.items()})
    if name == "array":
        return _decode_array(content["dtype"], content["shape"], decode(content["items"], classes))
    if name in _CODECS:
        return _CODECS[name].build(*decode(content, classes))
    containers: dict[str, type] = {"float": float, "tuple": tuple, "mapping": dict}
    return containers[name](decode(content, classes))


def _decode_array(dtype: str, shape: list[int], items: list[Any]) -> Any:
    # NumPy would spread a tuple over a second axis.
    array = np.fromiter(items, object) if dtype == "object" else np.array(items, dtype)
    return array.reshape(shape)[()]

"""The library's messages, as someone at a command line needs them."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator, Mapping

_SETTINGS = "threshold|positive|desired|reference|delta|p"
# A setting's name counts only where it cannot be the ordinary word.
_FLAGS = {
    r"^In (train|test): ": "",
    r"\btarget_range=\(low, high\)": "--target-range LOW HIGH",
    r"\btarget_range\b": "--target-range",
    r"\bmath\.inf\b": "inf",
    rf"\b({_SETTINGS})=": r"--\1 ",
    rf"(^|Pass )({_SETTINGS})\b": r"\1--\2",
    r"Drop the column\.": "Leave it out with --ignore.",
    r"^X column": "The column",
}
_QUOTED = re.compile(r"((?<!\w)'[^']*')")


def one_line(message: object) -> str:
    return " ".join(str(message).splitlines())


@contextlib.contextmanager
def in_terms_of_flags(arguments: Mapping[str, str]) -> Iterator[None]:
    """`arguments` has the words to use in place of the library's own, such as `y`."""
    try:
        yield
    except (TypeError, ValueError) as error:
        message = str(error)
        for pattern, flag in _FLAGS.items():
            message = re.sub(pattern, flag, message)
        names = re.compile(rf"(?<![\w-])({'|'.join(map(re.escape, arguments))})(?![\w-])")
        parts = _QUOTED.split(message)  # what is quoted is the user's own text
        parts[::2] = [names.sub(lambda name: arguments[name[0]], part) for part in parts[::2]]
        message = "".join(parts)
        raise ValueError(message[:1].upper() + message[1:]) from error

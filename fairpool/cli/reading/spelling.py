"""What one cell's text means."""

from __future__ import annotations

import collections
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal

from ..._inputs.categories import Level

# Among numbers. In a column of labels, these are labels like any other.
MISSING = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", ".", "\\n"])
TRUTHS = {"true": True, "false": False}
_CURRENCY = re.compile(r"\s*[$€£¥]\s*")
_SPACE_BY_A_SIGN = re.compile(r"(?<=[-+(])\s+|\s+(?=[-%)])")
_SPACED_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(\s\d{3})+([.,]\d*)?%?")
_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?%?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?%?")
_AS_IN_ACCOUNTS = re.compile(r"\((.+)\)|(.+)-")  # a negative number
_WHOLE_OR_TRUTH = re.compile(r"-?(0|[1-9]\d{0,14})([.,]0+)?|true|false", re.IGNORECASE)
_SWAP_MARKS = str.maketrans(",.", ".,")
_INVISIBLE = str.maketrans("\xa0\u202f", "  ", "\0\u200b\ufeff")


def as_label(text: str) -> str:
    """Without the differences that nobody can see."""
    return unicodedata.normalize("NFC", text.translate(_INVISIBLE).strip())


def lookalikes(labels: Iterable[str]) -> list[str]:
    """Those that differ from another only in case, in width or by a final full stop."""
    spellings = collections.defaultdict(set)
    for label in labels:
        spellings[unicodedata.normalize("NFKC", label).casefold().removesuffix(".")].add(label)
    return [label for alike in spellings.values() if len(alike) > 1 for label in sorted(alike)]


def spells_missing(text: str) -> bool:
    return text.casefold() in MISSING


def as_number(text: str, decimal: str | None) -> float | None:
    """NaN if it is missing, and None if it is no number. A comma alone needs `decimal`."""
    if spells_missing(text):
        return math.nan
    text = unadorned(text)
    if decimal == ",":
        text = text.translate(_SWAP_MARKS)
    if (decimal is not None or "." in text) and _GROUPED.fullmatch(text):
        text = text.replace(",", "")
    if not _PLAIN.fullmatch(text):
        return None
    return float(Decimal(text[:-1]) / 100) if text.endswith("%") else float(text)


def unadorned(text: str) -> str:
    """Without a currency or spaces between thousands, and with any minus sign in front."""
    text = _SPACE_BY_A_SIGN.sub("", _CURRENCY.sub("", text).replace("−", "-"))
    if owed := _AS_IN_ACCOUNTS.fullmatch(text):
        text = f"-{owed[1] or owed[2]}"
    return "".join(text.split()) if _SPACED_THOUSANDS.fullmatch(text) else text


def as_number_by_either_mark(text: str) -> float | None:
    number = as_number(text, ".")
    return as_number(text, ",") if number is None else number


def could_be_number(text: str) -> bool:
    return as_number_by_either_mark(text) is not None


def as_class(text: str, decimal: str | None) -> bool | float | str:
    """So that 1 and 1.0 are one class, and so are TRUE and true."""
    label = as_label(text)
    if label.casefold() in TRUTHS:
        return TRUTHS[label.casefold()]
    number = as_number(label, decimal)
    if number is None or not math.isfinite(number):
        return label
    return int(number) if number.is_integer() else number


def respelled(texts: list[str], levels: Sequence[Level], decimal: str | None) -> list[str]:
    """Each text as the `str` of the level that it stands for, if any: 10.0 stands for 10."""
    if not levels:
        return texts

    def meaning(text: str) -> bool | float | str:
        # As numbers, the codes 007 and 7 would be one, and so would 1.10 and 1.1.
        return as_class(text, decimal) if _WHOLE_OR_TRUTH.fullmatch(text) else text

    words = {as_label(level): level for level in levels if isinstance(level, str)}
    meanings = {meaning(label): level for label, level in words.items()}
    numbers: dict[object, str] = {
        each: str(each) for each in levels if isinstance(each, int | float)
    }
    return [
        words.get(text) or meanings.get(meaning(text)) or numbers.get(as_class(text, decimal), text)
        for text in texts
    ]

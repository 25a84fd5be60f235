"""What a text looks like: a flag, a number, a date, a time, a code or a word.

These are quick tests of shape, made on single cells. `data/values.py` gives whole columns' values.
"""

import re
from collections.abc import Collection, Iterable
from itertools import filterfalse, islice
from typing import Literal, cast

from basketry.data.values import MISSING, MONTH

# A `code` is one word with a digit in it, such as `T100`.
CellType = Literal["flag", "integer", "decimal", "date", "time", "code", "word"]

NUMBERS = ("integer", "decimal")
NUMERIC = ("flag", *NUMBERS)
ID_TYPES = ("integer", "code")
_YES = "1 true t yes y x ja j wahr oui vrai si sí sim verdadero vero да истина ya 是 ✓ ✔"
_NO = "0 false f no n nein nee falsch non faux não nao falso tidak нет ложь 否"
TRUE, FALSE = frozenset(_YES.split()), frozenset(_NO.split())
ZERO = re.compile(r"0[0.,e+]*")

_MONTH = f"{MONTH}[a-z]*"
_SHAPES = re.compile(
    r"(?P<integer>[-+]?\d+)"
    rf"|(?P<date>(?:\d{{1,4}}[-/.年](?:\d\d?|{_MONTH})[-/.月]\d{{1,4}}日?"
    rf"|(?:\d\d? {_MONTH}|{_MONTH} \d\d?),? \d{{4}})(?:[t, ]+\d\d?:.*)?)"
    r"|(?P<time>\d\d?:\d\d[\d:.]* ?(?:[ap]m)?)"
    r"|(?P<decimal>[-+($€£¥₹ ]{0,3}(?:\d{1,3}(?:[,.' \xa0]\d{3})+|\d*?)[.,]?\d+"
    r"(?:e[-+]?\d+)?[-)$€£%\xa0 ]{0,3})"
    r"|(?P<code>[^\s\d]*\d\S*)"
)
# A column's type, and the types that its cells may have. The narrowest comes first.
_CELLS_OF_TYPE: dict[CellType, tuple[CellType, ...]] = {
    "date": ("date",),
    "time": ("time",),
    "integer": ("integer",),
    "decimal": ("integer", "decimal"),
    "code": ("integer", "decimal", "code"),
}
_JUDGED_TEXTS = 16
_JUDGED_CHARACTERS = 64
# The share of a column's cells that may be of another type, such as a total or a slip.
_MAX_EXCEPTIONS = 0.25
_DIGITS = re.compile(r"\d+")
_ZERO_OR_ONE = re.compile(r"[01][.,]0+(?:e[-+]0+)?")


def stem(text: str) -> str:
    """The text with 0 for each number, so that `sku_7` and `sku_12` have one stem."""
    return _DIGITS.sub("0", text)


def id_prefix(text: str) -> str:
    """`order` for `Order #12`."""
    return stem(text).rstrip("0-_#: ").lower()


def share_a_stem(some: Iterable[str], others: Iterable[str]) -> bool:
    """Whether any two texts, one of each, differ only in their numbers."""
    some_stems, other_stems = (stem("\0".join(texts)).split("\0") for texts in (some, others))
    return not set(some_stems).isdisjoint(other_stems)


def is_missing(text: str) -> bool:
    return text.lower() in MISSING


def is_absent(text: str) -> bool:
    """Whether a one-hot cell with this text says that its item is not there."""
    return text.lower() in FALSE or is_missing(text) or bool(ZERO.fullmatch(text))


def is_flag(text: str) -> bool:
    text = text.lower()
    return text in TRUE or text in FALSE or text in MISSING or bool(_ZERO_OR_ONE.fullmatch(text))


def is_figure(text: str) -> bool:
    """Whether it is an amount, a date or a time. A whole number may well be an item."""
    return not text[0].isalpha() and type_of(text) in ("decimal", "date", "time")


def type_of(text: str) -> CellType:
    """Any type but `flag`, which only a whole column can be."""
    if text.isdecimal():
        return "integer"
    match = _SHAPES.fullmatch(text[:_JUDGED_CHARACTERS].lower())
    return cast(CellType, match.lastgroup) if match else "word"


def common_type(texts: Collection[str]) -> CellType:
    """The type of most of the first texts."""
    if all(map(is_flag, texts)):
        return "flag"
    first = list(islice(texts, _JUDGED_TEXTS))
    if "".join(first).isdecimal():
        return "integer"
    types: list[CellType] = []
    for text in islice(filterfalse(is_missing, texts), _JUDGED_TEXTS):
        types.append(type_of(text))
        if types.count("word") > _MAX_EXCEPTIONS * len(first):
            return "word"
    for column_type, cell_types in _CELLS_OF_TYPE.items():
        if sum(map(types.count, cell_types)) >= (1 - _MAX_EXCEPTIONS) * len(types):
            return column_type
    return "word"

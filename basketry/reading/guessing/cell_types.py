"""What kind of thing a text looks like: a flag, a number, a date, a code or a word."""

import re
from collections.abc import Collection, Iterable
from itertools import filterfalse, islice
from typing import Literal, cast

from basketry.data.values import MISSING, MONTH

Kind = Literal["flag", "integer", "decimal", "date", "time", "code", "word"]

NUMBERS = ("integer", "decimal")
COUNTS = ("flag", *NUMBERS)
_YES = "1 true t yes y x ja j wahr oui vrai si sí sim verdadero vero да истина ya 是 ✓ ✔"
_NO = "0 false f no n nein nee falsch non faux não nao falso tidak нет ложь 否"
TRUE, FALSE = frozenset(_YES.split()), frozenset(_NO.split())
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
_FAMILIES: dict[Kind, tuple[Kind, ...]] = {
    "date": ("date",),
    "time": ("time",),
    "integer": ("integer",),
    "decimal": ("integer", "decimal"),
    "code": ("integer", "decimal", "code"),
}
# A comment, a code fence or a rule; and what may stand below a column's name.
ORNAMENT = re.compile(r"# .*|```\w*|[-=_+*~: ]{3,}")
UNIT = re.compile(r"[-=_+: ]+|[\[(](?:[a-z]{1,3}|[$€£%#-]|EUR|USD|GBP)[\])]")
# A long number as a spreadsheet saves it, and an item with its row's id still before it.
ROUNDED = re.compile(r"\d(?:[.,]\d{1,5})?E\+\d\d")
LEADING_ID = re.compile(r"([A-Za-z#]*\d+)(?:: ?| (?![x×] ))[^\d\s]")  # noqa: RUF001
ZERO = re.compile(r"0[0.,e+]*")
_BRACKET = re.compile(r"[][(){}]")
_DIGITS = re.compile(r"\d+")
_JUDGED_TEXTS = 16
_ZERO_OR_ONE = re.compile(r"[01][.,]0+(?:e[-+]0+)?")


def stem(text: str) -> str:
    """What `sku_7` and `sku_12` have in common."""
    return _DIGITS.sub("0", text)


def shares_stems(some: Iterable[str], others: Iterable[str]) -> bool:
    """Whether any two texts, one of each, differ only in their numbers."""
    stems = (set(stem("\0".join(texts)).split("\0")) for texts in (some, others))
    return bool(set.intersection(*stems))


def is_missing(text: str) -> bool:
    return text.lower() in MISSING


def is_figure(text: str) -> bool:
    """Whether it is an amount, a date or a time. A whole number may well be an item."""
    return not text[0].isalpha() and kind_of(text) in ("decimal", "date", "time")


def open_brackets(text: str) -> int:
    brackets = _BRACKET.findall(text)
    return sum(1 if bracket in "([{" else -1 for bracket in brackets) if brackets else 0


def is_flag(text: str) -> bool:
    text = text.lower()
    return text in TRUE or text in FALSE or text in MISSING or bool(_ZERO_OR_ONE.fullmatch(text))


def kind_of(text: str) -> Kind:
    """Any kind but `flag`, which only a whole column can be. A `code` is a word with digits."""
    if text.isdecimal():
        return "integer"
    match = _SHAPES.fullmatch(text[:64].lower())
    return cast(Kind, match.lastgroup) if match else "word"


def kind_of_most(texts: Collection[str]) -> Kind:
    """The kind of three in four of the first texts, which leaves room for a total or a slip."""
    if all(map(is_flag, texts)):
        return "flag"
    first = list(islice(texts, _JUDGED_TEXTS))
    if "".join(first).isdecimal():
        return "integer"
    kinds: list[Kind] = []
    for text in islice(filterfalse(is_missing, texts), _JUDGED_TEXTS):
        kinds.append(kind_of(text))
        if 4 * kinds.count("word") > len(first):
            break
    for kind, family in _FAMILIES.items():
        if 4 * sum(map(kinds.count, family)) >= 3 * len(kinds):
            return kind
    return "word"

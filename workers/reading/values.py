"""What texts mean as flags, numbers and dates, however they are spelt."""

import re
from typing import Literal, cast

from app.domain.values import MISSING, MONTH

Kind = Literal["flag", "integer", "decimal", "date", "time", "code", "word"]

_YES = "1 true t yes y x ja j wahr oui vrai si sí sim verdadero vero да истина 是 ✓ ✔"
_NO = "0 false f no n nein nee falsch non faux não falso нет ложь 否"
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
_ZERO_OR_ONE = re.compile(r"[01][.,]0+(?:e[-+]0+)?")


def is_flag(text: str) -> bool:
    text = text.lower()
    return text in TRUE or text in FALSE or text in MISSING or bool(_ZERO_OR_ONE.fullmatch(text))


def kind_of(text: str) -> Kind:
    """Any kind but `flag`, which only a whole column can be. A `code` is a word with digits."""
    match = _SHAPES.fullmatch(text[:64].lower())
    return cast(Kind, match.lastgroup) if match else "word"

"""The signs, codes and abbreviations that stand for a currency beside an amount.

They come from price-parser, which gathered them from shops' pages, and from the CLDR.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from price_parser._currencies import CURRENCIES
from price_parser.parser import SAFE_CURRENCY_SYMBOLS

from basketry.data.languages import locales

_LONGEST_LOCAL_SIGN = 3
_DIRECTION_MARKS = "\u200e\u200f"


def _folded(sign: str) -> str:
    """`Rp`, `RP` and `Rp.` are one sign."""
    return sign.strip(f" .{_DIRECTION_MARKS}").casefold()


@cache
def _codes_by_sign() -> dict[str, set[str]]:
    codes: dict[str, set[str]] = defaultdict(set)
    for code, currency in CURRENCIES.items():
        for sign in code, currency["s"], currency["sn"], *currency.get("sn2", ()):
            codes[_folded(sign)].add(code)
    for sign in map(_folded, SAFE_CURRENCY_SYMBOLS):
        codes.setdefault(sign, set())
    return {sign: found for sign, found in codes.items() if sign not in ("", "-", "xxx")}


@cache
def _codes_by_local_sign() -> dict[str, set[str]]:
    codes: dict[str, set[str]] = defaultdict(set)
    for locale in locales():
        for code, sign in locale.currency_symbols.items():
            codes[_folded(sign)] |= CURRENCIES.keys() & {code}
    return dict(codes)


def is_currency_sign(sign: str) -> bool:
    sign = _folded(sign)
    if sign in _codes_by_sign():
        return True
    # The locales are slow to load, and add only signs such as 元.
    return (
        len(sign) <= _LONGEST_LOCAL_SIGN and not sign.isascii() and sign in _codes_by_local_sign()
    )


def is_currency_code(text: str) -> bool:
    return text.upper() in CURRENCIES


def has_no_cents(sign: str) -> bool:
    """Whether prices in every currency that has this sign are whole numbers, as in yen."""
    codes = _codes_by_sign().get(_folded(sign))
    return bool(codes) and all(CURRENCIES[code]["d"] == 0 for code in codes or ())


def distinct_currencies(signs: Sequence[str]) -> list[str]:
    """One sign for each currency among them: `€` and `EUR` are one, but `$` and `CA$` are two."""
    if len(signs) < 2:
        return list(signs)
    by_currency: dict[str, str] = {}
    for sign in signs:
        by_currency.setdefault(_usual_sign(sign), sign)
    return list(by_currency.values())


def _usual_sign(sign: str) -> str:
    """The sign that all the currencies that it may stand for are usually written with."""
    folded = _folded(sign)
    codes = {sign.upper()} if is_currency_code(sign) else _codes_by_sign().get(folded)
    usual = {CURRENCIES[code]["s"] for code in codes or _codes_by_local_sign().get(folded, set())}
    return _folded(usual.pop()) if len(usual) == 1 else folded

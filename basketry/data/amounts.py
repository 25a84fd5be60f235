"""Takes what shops write around a number away from it: a currency, brackets, a dash for cents."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.data.currencies import is_currency_sign

# `RM12` and `R7` are money in a column of money. Anywhere else they are codes.
CODE_WITH_LETTERS = r"^(?:[A-Za-z]+-?\d+|\d+[A-Z]+|[A-Za-z]\d+[.,]\d+)$"
_SPACES = "' \xa0\u2009\u2019\u202f"
_PLAIN = r"^[-+]?[\d.,]*(?:\d[eE][-+]?\d+)?$"
_AROUND = r"\D{0,14}"
_DIGITS = rf"[.,]?\d(?:[\d.,{_SPACES}]*\d)?[.,]?(?:[eE][-+]?\d+)?"
_DASH = "[-\u2013\u2014]"
_REWRITES = (
    ("\u2212", "-"),
    # The point in `Rs.500` is the abbreviation's.
    (r"([A-Za-z/\x{400}-\x{4ff}])\.(\d)", r"\1. \2"),
    # `4,-`, `4:-` and `4/-` are whole amounts, and accountants write nothing as `$ -`.
    (rf"(\d[.,]){_DASH}{{1,2}}", r"\100"),
    (rf"(\d)[:/]{_DASH}", r"\1"),
    (rf"^([^\d-]+){_DASH}$|^{_DASH}([^\d-]+)$", r"\1 0 \2"),
)
_SIGN_AND_BRACKETS = re.compile(r"[-+()]")
_NEGATIVE_FORMS = ("-#", "#-", "(#)")


class Amounts(NamedTuple):
    # With a leading minus if negative. Null where the text is no amount.
    numbers: pa.Array
    currency_signs: list[str]


def split_amounts(texts: pa.Array, *, is_money: bool) -> Amounts:
    """Each text's bare number, in its own notation, and the currency signs that were met."""
    is_plain = np.asarray(pc.match_substring_regex(texts, _PLAIN).fill_null(True))
    if is_plain.all():
        return Amounts(texts, [])
    others = texts.filter(~is_plain)
    may_be_amount = pc.match_substring_regex(others, rf"^{_AROUND}(?:{_DIGITS}|-){_AROUND}$")
    if not is_money:
        may_be_amount = pc.and_not(
            may_be_amount, pc.match_substring_regex(others, CODE_WITH_LETTERS)
        )
    chosen = ~is_plain
    chosen[chosen] = np.asarray(may_be_amount)
    numbers, signs = _split(texts.filter(chosen), is_money=is_money)
    plain = pc.if_else(is_plain, texts, None)
    return Amounts(pc.replace_with_mask(plain, pa.array(chosen), numbers), signs)


def _split(texts: pa.Array, *, is_money: bool) -> Amounts:
    for pattern, replacement in _REWRITES:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    # A column has many numbers, but few ways of writing around them.
    frames = pc.dictionary_encode(pc.replace_substring_regex(texts, _DIGITS, "#"))
    meanings = [_read_frame(frame, is_money=is_money) for frame in frames.dictionary.to_pylist()]
    minuses = pa.array([meaning and meaning[0] for meaning in meanings], texts.type)
    digits = pc.replace_substring_regex(texts, rf"^(?:\D*[^\d.,])?({_DIGITS})\D*$", r"\1")
    digits = pc.replace_substring_regex(digits, f"[{_SPACES}]", "")
    nothing = pa.scalar("", texts.type)
    numbers = pc.binary_join_element_wise(minuses.take(frames.indices), digits, nothing)
    signs = dict.fromkeys(meaning[1] for meaning in meanings if meaning and meaning[1])
    return Amounts(numbers, list(signs))


def _read_frame(frame: str, *, is_money: bool) -> tuple[str, str] | None:
    """The minus and the currency sign of a frame such as `($#)`, or None if it is no amount."""
    if frame.count("#") != 1:
        return None
    form = re.sub(r"[^-+()#]", "", frame)
    if form not in ("#", "+#", *_NEGATIVE_FORMS):
        return None
    bare = _SIGN_AND_BRACKETS.sub("", frame)
    before, after = ("".join(side.split()).strip("'%") for side in bare.split("#"))
    # One letter is a currency only before money: `5K` is thousands, and `2 L` is litres.
    if _is_one_letter(after) or (_is_one_letter(before) and not is_money):
        return None
    if not all(is_currency_sign(side) for side in (before, after) if side):
        return None
    # In `$5 CAD` the code says more than the sign.
    return "-" if form in _NEGATIVE_FORMS else "", max(before, after, key=len)


def _is_one_letter(sign: str) -> bool:
    return len(sign) == 1 and sign.isascii() and sign.isalpha()

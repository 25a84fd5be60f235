"""Numbers and names as the report shows them. Everything here is plain text, not markup."""

import math
from collections.abc import Callable, Collection
from typing import Any

from pydantic import BaseModel

from basketry.hints import Hint
from basketry.results.headings import heading

_UNDEFINED = "\N{EN DASH}"
_MINUS = "\N{MINUS SIGN}"

VERDICT_WORDS = {
    "stronger": "Stronger",
    "weaker": "Weaker",
    "unclear": "No clear difference",
    "too_few": "Too few to tell",
    "not_sold": "Item not sold",
    "untested": "Not tested",
}


def on_one_line(text: str) -> str:
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def shorten(text: str, characters: int = 80) -> str:
    line = on_one_line(text[: characters + 1])
    return line if len(line) <= characters else f"{line[: characters - 1]}…"


def integer(number: float) -> str:
    return f"{round(number):,}".replace("-", _MINUS)


def pluralize(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def significant_digits(number: float | None) -> str:
    """About three significant digits."""
    if number is None:
        return _UNDEFINED
    if math.isinf(number):
        return "∞"
    if not number or abs(number) < 1e-4:
        return f"{number:.1e}".replace("-", _MINUS) if number else "0"
    decimals = max(2 - math.floor(math.log10(abs(number))), 0)
    return f"{number:,.{decimals}f}".replace("-", _MINUS)


def money(amount: float) -> str:
    return f"{amount:,.2f}".replace("-", _MINUS)


def percent(share: float | None) -> str:
    if share is None:
        return _UNDEFINED
    # Only what always holds may read 100%.
    return "100%" if share >= 1 else f"{significant_digits(100 * min(share, 0.999))}%"


def round_percent(share: float) -> str:
    return f"{round(100 * share, 8):.8f}".rstrip("0").rstrip(".") + "%"


def integer_percent(share: float | None) -> str:
    if share is None:
        return _UNDEFINED
    return "100%" if share == 1 else f"{min(round(100 * share), 99)}%"


def percentage_points(change: float | None) -> str:
    """The difference of two shares, in percentage points."""
    return _UNDEFINED if change is None else f"{100 * change:+.1f}".replace("-", _MINUS)


def p_value(value: float | None) -> str:
    if value is None:
        return _UNDEFINED
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def without_advice(hint: Hint) -> str:
    """A report's reader cannot change parameters, so common hints lose their advice to do so."""
    values = hint.values
    if hint.code == "outsized_baskets":
        baskets = pluralize(values["baskets"], "basket")
        return (
            f"A few outsized baskets hold most of the pairs: {baskets} of over "
            f"{integer(values['size'])} items, with {integer_percent(values['share_of_pairs'])} "
            "of all pairs of items."
        )
    if hint.code == "item_may_be_missing_value":
        return f"{values['item']!r} is read as an item. It may only mean that there was none."
    if hint.code == "level_merges_names":
        return (
            f"A name that is under several values of {values['parent']} counts as one item. "
            f"There are {values['names']:,} of those, such as {values['examples'][0]!r}."
        )
    if hint.code == "findings_given_up":
        return f"Only combinations of up to {values['searched_length']} items were searched."
    if hint.code == "unknown_item":
        return f"{values['item']!r} was not left out, since it is not one of these items."
    return hint.sentence


def byte_size(byte_count: int) -> str:
    # A hash table's counters, had they all been made, can pass the range of a float.
    power = max(byte_count.bit_length() - 1, 0) // 10
    units = ("KiB", "MiB", "GiB", "TiB", "PiB")
    if power > len(units):
        return f"about 10^{round(math.log10(byte_count))} bytes"
    if not power:
        return f"{byte_count} B"
    return f"{significant_digits(byte_count / 1024**power)} {units[power - 1]}"


def changed_settings(model: BaseModel, excluded: Collection[str] = ()) -> list[tuple[str, str]]:
    """What differs from the defaults, as it would be sent."""
    return [
        (name, _as_sent(value))
        for name, values in model.model_dump(exclude_defaults=True, exclude=set(excluded)).items()
        for value in (values if isinstance(values, list) else [values])
    ]


def _as_sent(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    text = str(value).removesuffix(".0") if isinstance(value, float) else str(value)
    return {"\t": "tab", " ": "space"}.get(text, shorten(text, 200))


_FORMATTER_BY_SUFFIX: dict[tuple[str, ...], Callable[..., str]] = {
    ("count", "transactions", "length", "customers"): integer,
    ("support", "confidence"): percent,
    ("change",): percentage_points,
    ("change_p_value",): p_value,
    ("p_value",): significant_digits,
    ("value",): money,
}


def column_value(number: float | None, name: str) -> str:
    for suffixes, formatter in _FORMATTER_BY_SUFFIX.items():
        if name.endswith(suffixes):
            return formatter(number)
    return significant_digits(number)


def exact_value(number: float, name: str) -> str:
    """A bound on a column, in that column's unit and not rounded."""
    if name.endswith(("support", "confidence")):
        return round_percent(number)
    return f"{number * (100 if name.endswith('change') else 1):,.12g}".replace("-", _MINUS)


def sort_order(sort: list[str]) -> str:
    keys = ((heading(key.lstrip("+-")).lower(), key.startswith("-")) for key in sort)
    return ", then by ".join(
        f"“{name}”, {'most' if is_descending else 'least'} first" for name, is_descending in keys
    )


FILTERS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (
        integer,
        significant_digits,
        money,
        byte_size,
        column_value,
        percent,
        round_percent,
        integer_percent,
        shorten,
        pluralize,
        heading,
        changed_settings,
        sort_order,
        without_advice,
    )
}

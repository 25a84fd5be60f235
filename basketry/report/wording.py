"""Numbers and names as the report shows them. Everything here is plain text, not markup."""

import math
from collections.abc import Callable, Collection
from typing import Any

from pydantic import BaseModel

from basketry.hints import Hint
from basketry.results.headings import heading

_UNDEFINED = "\N{EN DASH}"
_MINUS = "\N{MINUS SIGN}"


def on_one_line(text: str) -> str:
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def short(text: str, characters: int = 80) -> str:
    line = on_one_line(text[: characters + 1])
    return line if len(line) <= characters else f"{line[: characters - 1]}…"


def whole(number: float) -> str:
    return f"{round(number):,}".replace("-", _MINUS)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def figure(number: float | None) -> str:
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
    return "100%" if share >= 1 else f"{figure(100 * min(share, 0.999))}%"


def round_percent(share: float) -> str:
    return f"{round(100 * share, 8):.8f}".rstrip("0").rstrip(".") + "%"


def whole_percent(share: float | None) -> str:
    return _UNDEFINED if share is None else f"{min(round(100 * share), 99 + (share == 1))}%"


def points(change: float | None) -> str:
    """The difference of two shares, in percentage points."""
    return _UNDEFINED if change is None else f"{100 * change:+.1f}".replace("-", _MINUS)


def chance(p_value: float | None) -> str:
    if p_value is None:
        return _UNDEFINED
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def without_advice(hint: Hint) -> str:
    """Whoever is handed a report can send no parameter, so the commonest hints are worded anew."""
    values = hint.values
    if hint.code == "outsized_baskets":
        return (
            "A few outsized baskets hold most of the pairs: "
            f"{counted(values['baskets'], 'basket')} of over {whole(values['size'])} items, with "
            f"{whole_percent(values['share_of_pairs'])} of all pairs of items."
        )
    if hint.code == "item_may_be_missing_value":
        return f"{values['item']!r} is read as an item. It may only mean that there was none."
    return hint.sentence


def size(byte_count: int) -> str:
    # A hash table's counters, had they all been made, can pass the range of a float.
    power = max(byte_count.bit_length() - 1, 0) // 10
    units = ("KiB", "MiB", "GiB", "TiB", "PiB")
    if power > len(units):
        return f"about 10^{round(math.log10(byte_count))} bytes"
    return f"{figure(byte_count / 1024**power)} {units[power - 1]}" if power else f"{byte_count} B"


def settings(model: BaseModel, but: Collection[str] = ()) -> list[tuple[str, str]]:
    """What differs from the defaults, as it would be sent."""
    return [
        (name, _as_sent(value))
        for name, values in model.model_dump(exclude_defaults=True, exclude=set(but)).items()
        for value in (values if isinstance(values, list) else [values])
    ]


def _as_sent(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    text = str(value).removesuffix(".0") if isinstance(value, float) else str(value)
    return {"\t": "tab", " ": "space"}.get(text, short(text, 200))


_FORM_BY_ENDING = {
    ("count", "transactions", "length"): "whole",
    ("support", "confidence"): "percent",
    ("confidence_change",): "points",
    ("change_p_value",): "chance",
    ("p_value",): "figure",
    ("value",): "money",
}


def written(number: float | None, name: str) -> str:
    form = next((f for ends, f in _FORM_BY_ENDING.items() if name.endswith(ends)), "figure")
    return str(FILTERS[form](number))


def order(sort: list[str]) -> str:
    keys = ((heading(key.lstrip("+-")).lower(), key.startswith("-")) for key in sort)
    return ", then by ".join(
        f"“{name}”, {'most' if down else 'least'} first" for name, down in keys
    )


_FORMS = (whole, figure, money, percent, round_percent, whole_percent, points, chance, size)
FILTERS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (*_FORMS, short, counted, settings, heading, written, order, without_advice)
}

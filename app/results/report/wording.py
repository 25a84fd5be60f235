"""Numbers and names as the report shows them. Everything here is plain text, not markup."""

import math
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel


def short(name: str, characters: int = 60) -> str:
    """A name on one line, and cut if it is long."""
    line = "".join(letter if letter.isprintable() else " " for letter in name[: characters + 1])
    return line if len(line) <= characters else f"{line[: characters - 1]}…"


def whole(number: int) -> str:
    return f"{number:,}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def figure(number: float) -> str:
    """About three significant digits, and never an exponent."""
    return f"{number:,.{max(2 - math.floor(math.log10(abs(number) or 1)), 0)}f}"


def percent(share: float) -> str:
    # Only what always holds may read 100%.
    text = figure(100 * (share if share >= 1 else min(share, 0.999)))
    return f"{text.rstrip('0').rstrip('.') if '.' in text else text}%"


def size(byte_count: int) -> str:
    # A hash table's counters, had they all been made, can pass the range of a float.
    power = max(byte_count.bit_length() - 1, 0) // 10
    units = ("KiB", "MiB", "GiB", "TiB", "PiB")
    if power > len(units):
        return f"about 10^{round(math.log10(byte_count))} bytes"
    return f"{figure(byte_count / 1024**power)} {units[power - 1]}" if power else f"{byte_count} B"


def settings(model: BaseModel) -> list[tuple[str, str]]:
    """What differs from the defaults, as it would be sent."""
    return [
        (name, str(value).lower() if isinstance(value, bool) else _visible(str(value)))
        for name, values in model.model_dump(exclude_defaults=True).items()
        for value in (values if isinstance(values, list) else [values])
    ]


def _visible(value: str) -> str:
    return {"\t": "tab", " ": "space"}.get(value, short(value))


FILTERS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (short, whole, counted, figure, percent, size, settings)
}

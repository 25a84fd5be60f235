"""The error for a file with several plausible readings: each comes with its options."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from app.domain.conditions import listing
from app.domain.errors import AmbiguousFileError

# Values for read options, by name.
Choice: TypeAlias = dict[str, str | bool | list[str]]

SOME_COLUMN = "COLUMN"
AS_LONG: Mapping[str, Choice] = {
    "if each row is one item": {"transaction_column": [SOME_COLUMN], "item_column": SOME_COLUMN}
}
AS_BASKETS: Mapping[str, Choice] = {
    "if every row is a basket and every cell an item": {"layout": "baskets", "header": False}
}
AS_ATTRIBUTES: Mapping[str, Choice] = {
    "to make each cell the item column=value": {"layout": "attributes"}
}


def ambiguous(
    doubt: str, choices: Mapping[str, Choice], columns: Sequence[str] = ()
) -> AmbiguousFileError:
    ways = "; or ".join(f"{_spelt(choice)} {purpose}" for purpose, choice in choices.items())
    found = f" The columns are {listing(columns)}." if columns else ""
    return AmbiguousFileError(
        f"{doubt}.{found} Send {ways}.", columns=list(columns[:100]), choices=list(choices.values())
    )


def _spelt(choice: Choice) -> str:
    return " and ".join(
        f"{option}={str(value).lower() if isinstance(value, bool) else value}"
        for option, values in choice.items()
        for value in (values if isinstance(values, list) else [values])
    )

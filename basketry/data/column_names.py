"""Finding the column that a request names."""

import re
from collections.abc import Sequence

from basketry.data.names import as_text_array, fold_case
from basketry.errors import BasketryError, InvalidParameterError
from basketry.suggestions import quote_names

_MOST_COLUMNS_IN_ERROR = 30


def columns_named(columns: Sequence[str], name: str) -> list[int]:
    """The columns that have this name: exactly, or else in any letter case and spacing."""
    if exact := [at for at, column in enumerate(columns) if column == name]:
        return exact
    *keys, key = fold_case(as_text_array([*columns, name])).to_pylist()
    return [at for at, known in enumerate(keys) if known == key]


def columns_by_name_or_position(columns: Sequence[str], name: str) -> list[int]:
    """The columns with this name, or else the one at this position from 1, written `3` or `#3`."""
    if matches := columns_named(columns, name):
        return matches
    position = int(name.lstrip("#")) if re.fullmatch("#?[0-9]{1,9}", name) else 0
    return [position - 1] if 0 < position <= len(columns) else []


def find_column(
    columns: Sequence[str],
    name: str,
    parameter: str,
    error: type[BasketryError] = InvalidParameterError,
) -> int:
    """The one column with this name or position."""
    matches = columns_by_name_or_position(columns, name)
    if len(matches) == 1:
        return matches[0]
    if matches:
        positions = " or ".join(f"#{column + 1}" for column in matches[:5])
        raise error(f"Several columns are named {name!r}. In {parameter}, write {positions}.")
    raise error(
        f"{parameter} names {name!r}, which is not a column. "
        f"The columns are {quote_names(columns)}.",
        columns=list(columns[:_MOST_COLUMNS_IN_ERROR]),
    )

"""Dividing baskets by a column that has one value for each transaction, or by its dates' period."""

from typing import NamedTuple

import numpy as np

from basketry.arrays import Int32s
from basketry.data.grouping import ColumnGroups
from basketry.data.lines import Lines
from basketry.data.names import name_order
from basketry.data.periods import by_period, column_and_period
from basketry.data.profile import Profile
from basketry.data.selection import SelectedLines
from basketry.errors import InvalidParameterError
from basketry.suggestions import quote_names


class Segments(NamedTuple):
    """The segments that have baskets, in order, and each basket's. The blank one is last."""

    names: list[str]
    of_basket: Int32s


def segments_of(
    selected: SelectedLines, profile: Profile, request: str, parameter: str
) -> Segments:
    """`request` is a column, or a column of dates and a period, as in `Date:month`."""
    lines = selected.lines
    name, period = column_and_period(lines, request, parameter)
    if not selected.is_regrouped:
        require_per_transaction(lines, profile, name, parameter)
    groups = by_period(lines, name, period, parameter) if period else _by_value(lines, name)
    of_basket = selected.basket_values(name, groups.of_text)
    is_present = np.bincount(of_basket, minlength=len(groups.names)) > 0
    renumbered = (np.cumsum(is_present) - 1).astype(np.int32)
    return Segments(groups.names.filter(is_present).to_pylist(), renumbered.take(of_basket))


def require_per_transaction(lines: Lines, profile: Profile, name: str, parameter: str) -> None:
    """The profile tolerates a few exceptions, which the stored column's own `per` does not."""
    usable = [column.name for column in profile.columns if column.per == "transaction"]
    if name not in usable and lines.columns[name].per != "transaction":
        advice = f"Name one of {quote_names(usable)}, or select" if usable else "Select"
        raise InvalidParameterError(
            f"{parameter} needs a column with one value for each transaction, but {name!r} varies "
            f"within them. {advice} lines by it with where.",
            column=name,
        )


def _by_value(lines: Lines, name: str) -> ColumnGroups:
    column = lines.columns[name]
    order = np.append(name_order(column.texts[1:]) + 1, 0)
    return ColumnGroups(column, column.texts.take(order), np.argsort(order).astype(np.int32))

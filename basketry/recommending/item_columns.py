"""The items' columns that a recommender keeps, so that a request can filter by them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from basketry.arrays import Flags, Int64s
from basketry.data import grouping
from basketry.data.column_names import find_column
from basketry.data.conditions import Condition
from basketry.data.lines import Column
from basketry.data.selection import SelectedLines
from basketry.data.values import DateOrder
from basketry.errors import InvalidParameterError


@dataclass(frozen=True)
class ItemColumns:
    """Each column has a cell for each item of the job's selection."""

    columns: Mapping[str, Column]
    date_order: DateOrder | None = None
    # The column that names the items, if their spellings were merged.
    folded_column: str | None = None

    @property
    def nbytes(self) -> int:
        return sum(column.texts.nbytes + column.codes.nbytes for column in self.columns.values())

    def _find(self, name: str, parameter: str) -> str:
        if not self.columns:
            raise InvalidParameterError(
                f"{parameter} names {name!r}, but this job keeps no columns of its items. Make a "
                f"recommender from a data set that has them, or leave {parameter} out."
            )
        names = list(self.columns)
        return names[find_column(names, name, parameter)]

    def cells(self, names: Sequence[str], items: Int64s) -> dict[str, pa.Array]:
        """These items' texts in each of the columns that are named."""
        columns = {own: self.columns[own] for own in (self._find(n, "columns") for n in names)}
        return {name: column.texts.take(column.codes[items]) for name, column in columns.items()}

    def texts_to_test(self, condition: Condition) -> int:
        return len(self.columns[self._find(condition.column, "where")].texts)

    def passing(self, condition: Condition) -> Flags:
        name = self._find(condition.column, "where")
        passes, _ = condition.evaluate(
            self.columns[name], self.date_order, are_folded_names=name == self.folded_column
        )
        return passes.take(self.columns[name].codes)

    def blank_but_for(self, is_kept: Flags) -> "ItemColumns":
        """Otherwise a filter's outcome could tell what the other items' cells hold."""
        columns = {
            name: _without_unused_texts(
                replace(column, codes=np.where(is_kept[: len(column.codes)], column.codes, 0))
            )
            for name, column in self.columns.items()
        }
        return replace(self, columns=columns)


def _without_unused_texts(column: Column) -> Column:
    """The blank stays, as the first."""
    used, codes = np.unique(np.append(0, column.codes), return_inverse=True)
    return replace(column, texts=column.texts.take(used), codes=codes[1:])


def item_columns(
    selected: SelectedLines, names: Sequence[str], *, has_other_items: bool
) -> ItemColumns:
    """Where an item's lines differ, as in their price, it has their commonest value.

    `has_other_items` tells that `level` or `add_items` changed the data set's own items.
    """
    lines, columns = selected.lines, {}
    for name in names:
        column = lines.columns[name]
        if column.per == "item" and not has_other_items:
            texts, codes = column.texts, column.codes
        else:
            values = grouping.as_items(lines, name, "where").names
            texts = pa.concat_arrays([column.texts[:1], values])
            codes = selected.item_groups(name, "where") - grouping.BLANK
        by_item = replace(column, per="item", texts=texts, codes=codes[selected.item_positions])
        columns[name] = _without_unused_texts(by_item)
    return ItemColumns(columns, lines.date_order, None if lines.exact_names else lines.item_column)

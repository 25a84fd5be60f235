"""The rows that count, and how many times: `where`, returns and weights."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from basketry.arrays import Flags, Int32s, Int64s
from basketry.data.conditions import Condition, UnjudgedCellsError
from basketry.data.profile import DropReason
from basketry.data.values import numbers
from basketry.errors import BasketryError, LimitExceededError
from basketry.hints import Hint
from basketry.reading.columns import cell_error, find_column, is_in_catalog, mark_question
from basketry.reading.context import Reading
from basketry.reading.notation import which_order, with_mark
from basketry.reading.table import Table
from basketry.suggestions import did_you_mean

# Counts are 32-bit integers.
_MOST_TRANSACTIONS = 2**31 - 1


class RowFilter:
    """Which of a table's rows are `kept`, after the steps that every layout shares.

    `cells` gives a column's codes, which a layout may have filled in.
    """

    def __init__(self, table: Table, reading: Reading, cells: Callable[[int], Int32s]) -> None:
        self._table, self._reading, self._cells = table, reading, cells
        self.kept = np.ones(len(table), np.bool_)
        options = reading.read_as
        for condition in map(Condition.parse, options.where):
            if not is_in_catalog(table, condition.column, reading):
                self._apply(condition)
        if options.quantity_column and not options.keep_returns:
            cause = "dropping returns, whose quantity is 0 or less. Send keep_returns=true."
            self.drop(self._returns(options.quantity_column), "returns", cause)

    def drop(self, rows: Flags, reason: DropReason, cause: str) -> None:
        if (rows := rows & self.kept).any():
            self._reading.report(reason, self._table.numbers[rows])
            self.kept &= ~rows
            if not self.kept.any():
                self._reading.emptied_by = cause

    def weights(self) -> Int64s | None:
        """Each row's weight. The rows that weigh nothing are dropped."""
        if not (name := self._reading.read_as.weight_column):
            return None
        column = find_column(self._table, name, "weight_column")
        texts, positions = self._table.distinct(self._cells(column))
        readings = np.array(numbers(*with_mark(texts, column, self._reading)))[:, positions]
        is_whole = (readings >= 0) & (readings == np.floor(readings))
        # 1,234 is a thousand and more, since a weight has no decimals. 1.000 could be either.
        whole = readings[(is_whole | ~self.kept).all(axis=1)]
        if not len(whole):
            problem = (
                f"which is no whole number of times. Correct it, or send skip_columns={name} and "
                "no weight_column"
            )
            raise cell_error(self._table, column, self.kept & ~is_whole[0], problem)
        if (unclear := self.kept & (whole[0] != whole[-1])).any():
            raise mark_question(self._table, column, unclear, self._reading)
        weights = np.where(self.kept, whole[0], 1).clip(max=_MOST_TRANSACTIONS + 1)
        self.drop(weights == 0, "zero_weights", "dropping weights of 0. Check weight_column.")
        return weights.astype(np.int64)

    def _apply(self, condition: Condition) -> None:
        table, options = self._table, self._reading.read_as
        column = find_column(table, condition.column, "where")
        texts, positions = table.distinct(self._cells(column))
        item = options.item_column and find_column(table, options.item_column, "item_column")
        texts, mark = with_mark(texts, column, self._reading)
        try:
            are_folded_names = options.names == "folded" and column == item
            passes = condition.passing(
                texts, options.date_order, mark, are_folded_names=are_folded_names
            )
        except UnjudgedCellsError as error:
            raise self._unjudged(error, column, texts, error.texts[positions]) from None
        passing = passes[positions]
        if passing.all():
            self._reading.hints.append(condition.idle_hint(texts))
        cause = f"where={condition}. Check the value against the file's."
        if not passing.any():
            cause += did_you_mean(condition.empty_hint(texts).values["nearest"])
        self.drop(np.logical_not(passing), "filtered_rows", cause)

    def _unjudged(
        self, error: UnjudgedCellsError, column: int, texts: pa.Array, rows: Flags
    ) -> BasketryError:
        if error.settled_by == "decimal_mark":
            return mark_question(self._table, column, rows, self._reading)
        fault = cell_error(self._table, column, rows, error.problem)
        if error.settled_by == "date_order":
            question = which_order("To filter", texts.filter(error.texts), self._reading.options)
            question.detail = fault.detail
            question.extra |= fault.extra
            return question
        return fault

    def _returns(self, name: str) -> Flags:
        column = find_column(self._table, name, "quantity_column")
        texts, positions = self._table.distinct(self._cells(column))
        quantities = numbers(texts)[0]
        if len(texts) > 1 and np.isnan(quantities).all():
            problem = "and no row has a number there. Check quantity_column"
            raise cell_error(self._table, column, positions > 0, problem)
        returns: Flags = (quantities <= 0)[positions]
        if 2 * np.count_nonzero(returns) > len(returns):
            self._reading.hints.append(
                Hint(
                    "mostly_returns",
                    f"Most lines were dropped as returns, since {name!r} is 0 or less. If they "
                    "are sales, send keep_returns=true.",
                    {"column": name},
                    change={"keep_returns": True},
                )
            )
        return returns


def check_total_weight(weights: Int64s | None) -> None:
    if weights is not None and weights.sum() > _MOST_TRANSACTIONS:
        raise LimitExceededError(
            f"The weights add up to more than {_MOST_TRANSACTIONS:,} transactions. Divide them by "
            "a common factor, or check that weight_column holds counts.",
            limit="weight_column",
        )

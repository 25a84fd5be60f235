"""Which rows are kept, and how many times each counts: `where`, returns and weights."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from basketry.arrays import Flags, Int32s, Int64s
from basketry.data.conditions import Condition, UncomparableCellsError
from basketry.data.lines import Column, translate
from basketry.data.profile import DropReason
from basketry.data.values import parse_numbers
from basketry.errors import BasketryError, LimitExceededError, UnreadableFileError
from basketry.hints import Hint
from basketry.reading.context import Reading
from basketry.reading.tables.columns import (
    ask_mark_of_cells,
    cell_error,
    find_column,
    is_in_catalog,
)
from basketry.reading.tables.numbers_and_dates import ask_date_order, find_decimal_mark
from basketry.reading.tables.table import Table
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
            self.drop(
                self._returns(options.quantity_column), "returns", cause, {"keep_returns": True}
            )

    def drop(
        self, rows: Flags, reason: DropReason, cause: str, way_out: dict[str, Any] | None = None
    ) -> None:
        """`cause` and `way_out` are for the error, should this leave no row."""
        if (rows := rows & self.kept).any():
            self._reading.report(reason, self._table.row_numbers(rows))
            self.kept &= ~rows
            if not self.kept.any():
                error = UnreadableFileError(f"No row is left after {cause}")
                self._reading.no_rows_error = error.with_way_out(way_out)

    def weights(self) -> Int64s | None:
        """Each row's weight. The rows that weigh nothing are dropped."""
        if not (name := self._reading.read_as.weight_column):
            return None
        column = find_column(self._table, name, "weight_column")
        texts, positions = self._table.distinct(self._cells(column))
        readings = np.array(parse_numbers(*find_decimal_mark(texts, column, self._reading)))[
            :, positions
        ]
        is_whole = (readings >= 0) & (readings == np.floor(readings))
        # 1,234 is a thousand and more, since a weight has no decimals. 1.000 could be either.
        valid_readings = readings[(is_whole | ~self.kept).all(axis=1)]
        if not len(valid_readings):
            problem = (
                f"which is no whole number of times. Correct it, or send skip_columns={name} and "
                "no weight_column"
            )
            raise cell_error(self._table, column, self.kept & ~is_whole[0], problem)
        if (unclear := self.kept & (valid_readings[0] != valid_readings[-1])).any():
            raise ask_mark_of_cells(self._table, column, unclear, self._reading)
        weights = np.where(self.kept, valid_readings[0], 1).clip(max=_MOST_TRANSACTIONS + 1)
        self.drop(weights == 0, "zero_weights", "dropping weights of 0. Check weight_column.")
        return weights.astype(np.int64)

    def _apply(self, condition: Condition) -> None:
        table, options = self._table, self._reading.read_as
        column = find_column(table, condition.column, "where")
        texts, positions = table.distinct(self._cells(column))
        item = options.item_column and find_column(table, options.item_column, "item_column")
        texts, mark = find_decimal_mark(texts, column, self._reading)
        try:
            passes, hint = condition.evaluate(
                Column("line", texts, positions, mark),
                options.date_order,
                are_folded_names=options.names == "folded" and column == item,
            )
        except UncomparableCellsError as error:
            raise self._error_with_row(error, column, texts, error.texts[positions]) from None
        failing = translate(positions, ~passes)
        if hint and not failing.any():
            self._reading.hints.append(hint)
        advice = did_you_mean(hint.values["nearest"]) if hint else ""
        cause = f"where={condition}. Check the value against the file's.{advice}"
        self.drop(failing, "filtered_rows", cause)

    def _error_with_row(
        self, error: UncomparableCellsError, column: int, texts: pa.Array, rows: Flags
    ) -> BasketryError:
        if error.settled_by == "decimal_mark":
            return ask_mark_of_cells(self._table, column, rows, self._reading)
        fault = cell_error(self._table, column, rows, error.problem)
        if error.settled_by == "date_order":
            question = ask_date_order("To filter", texts.filter(error.texts), self._reading.options)
            question.detail = fault.detail
            question.extra |= fault.extra
            return question
        return fault

    def _returns(self, name: str) -> Flags:
        column = find_column(self._table, name, "quantity_column")
        texts, positions = self._table.distinct(self._cells(column))
        quantities = parse_numbers(texts)[0]
        if len(texts) > 1 and np.isnan(quantities).all():
            problem = "and no row has a number there. Check quantity_column"
            raise cell_error(self._table, column, positions > 0, problem)
        returns = translate(positions, quantities <= 0)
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

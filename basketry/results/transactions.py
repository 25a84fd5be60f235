"""A selection's transactions as a table: the receipts behind any rule."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from pydantic import Field

from basketry.arrays import offsets_of
from basketry.data.parameters import Selection
from basketry.data.selection import SelectedLines, TransactionBlock
from basketry.fields import ItemName
from basketry.kernels.constants import CODE_TYPES
from basketry.kernels.sets import list_column
from basketry.results.columns import (
    COUNT,
    NESTED_PREFIX,
    NUMBER,
    SET,
    TEXT,
    VALUE_COLUMN,
    StoredColumn,
    flatten,
)
from basketry.results.parameters import (
    ColumnNames,
    CommaSeparated,
    NonNegativeInt,
    SortedQuery,
)
from basketry.results.query import query_models
from basketry.results.selection_table import (
    MONEY_DIGITS,
    SelectionTable,
    basket_values,
    block_weights,
    resolve_columns,
)
from basketry.results.tables import TableDeclaration
from basketry.results.view import View


class TransactionParameters(SortedQuery, Selection):
    contains: list[ItemName] = []
    """Keep the transactions that hold all of these items. Repeatable."""
    excludes: list[ItemName] = []
    """Keep the transactions that hold none of these items. Repeatable."""
    columns: ColumnNames = []
    """Show this column, such as a date, as each transaction's first selected line has it.
    Repeatable."""
    show_items: bool = True
    """`false` gives only ids, `columns` and `measures`."""
    measures: CommaSeparated = Field(
        [], description="Further numbers to show, separated by commas: `length`, `value` or `all`."
    )


TRANSACTIONS = TableDeclaration(
    route="transactions",
    title="transactions",
    stored={
        "id": StoredColumn(TEXT, "The key, or else the row's number."),
        "items": StoredColumn(SET, "By name."),
        "length": StoredColumn(
            COUNT,
            "The number of items.",
            bound_type=NonNegativeInt,
            measure="length",
            is_shown_by_default=False,
        ),
        "value": StoredColumn(
            NUMBER, "The sum of the selected lines.", VALUE_COLUMN.only_if, measure="value"
        ),
    },
    computed={},
    query=TransactionParameters,
    formats=("csv", "jsonl", "parquet", "xlsx"),
    leading=("id", "items", "labels"),
    headings={"id": "Transaction", "length": "Number of items"},
)
_WITHOUT_ITEMS = replace(
    TRANSACTIONS,
    stored={
        name: column._replace(is_shown_by_default=name == "id")
        for name, column in TRANSACTIONS.stored.items()
    },
)

if TYPE_CHECKING:
    TransactionQuery = TransactionParameters
    TransactionPageQuery = TransactionParameters
    TransactionDownloadQuery = TransactionParameters
else:
    TransactionQuery, TransactionPageQuery, TransactionDownloadQuery = query_models((TRANSACTIONS,))


def transaction_view(
    selected: SelectedLines, query: TransactionQuery, limit: int | None = None, dataset_id: str = ""
) -> View:
    """In the file's order, unless sorted. A cursor holds only for the same `dataset_id`."""
    lines, columns = selected.lines, resolve_columns(selected, query.columns)
    chunks, weights, transactions = [], [], 0
    for block in selected.blocks(with_money=True):
        chunks.append(_chunk(selected, block, columns))
        own_weights = block_weights(selected, block)
        transactions += int(own_weights.sum())
        if lines.weights is not None:
            weights.append(own_weights)
    cells = {NESTED_PREFIX + name: lines.columns[name].texts.take for name in columns}
    table = _TransactionTable(
        selected,
        TRANSACTIONS if query.show_items else _WITHOUT_ITEMS,
        chunks,
        {"id": lines.keys, **cells},
        key=f"{dataset_id}/{query.selection}",
        transactions=transactions,
        weights=np.concatenate(weights) if weights else None,
    )
    return View(table, query, limit)


def _chunk(selected: SelectedLines, block: TransactionBlock, columns: list[str]) -> pa.RecordBatch:
    """Only codes and numbers, so that all the chunks take about as much memory as the lines."""
    code_type = next(each for each in CODE_TYPES if len(selected.item_names) <= np.iinfo(each).max)
    arrays: dict[str, Any] = {
        "id": block.transactions.astype(np.uint32),
        "items": list_column(offsets_of(block.sizes), block.items.astype(code_type, copy=False)),
        "length": block.sizes.astype(np.int32),
    }
    if block.money is not None:
        arrays["value"] = basket_values(selected.without_added_items(block)).round(MONEY_DIGITS)
    for name in columns:
        column = selected.lines.columns[name]
        cells = selected.first_cells(name, block)
        arrays[NESTED_PREFIX + name] = cells.astype(column.codes.dtype, copy=False)
    return pa.record_batch(arrays)


class _TransactionTable(SelectionTable):
    """A chunk's items are put in order when it is read, since most pages read only one."""

    def read(self, chunk: int, columns: Sequence[str]) -> pa.RecordBatch:
        batch = super().read(chunk, columns)
        if "items" not in columns:
            return batch
        codes, offsets = flatten(batch["items"])
        keys = np.repeat(np.arange(len(batch)) << 32, np.diff(offsets)) | codes
        keys.sort()
        in_order = list_column(offsets, keys.astype(codes.dtype))
        return batch.set_column(columns.index("items"), "items", in_order)

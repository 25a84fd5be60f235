"""A selection's items and transactions as rows: the receipts behind any rule."""

from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field

from basketry.arrays import Floats, Int64s, offsets_of, ranges
from basketry.cancellation import stop_if_abandoned
from basketry.data import grouping
from basketry.data.lines import Column
from basketry.data.names import NameIndex, fold_case
from basketry.data.parameters import Selection
from basketry.data.selection import SelectedLines, TransactionBlock
from basketry.errors import UnknownItemError
from basketry.fields import Documented, ItemName, Name
from basketry.hints import Hinted
from basketry.results.exports.lines import CSV
from basketry.results.exports.streams import Stream
from basketry.results.exports.text import Cells, number_cells, render_rows, wrap
from basketry.results.models import Page
from basketry.results.page_size import rows_that_fit, text_bytes
from basketry.results.parameters import DEFAULT_PAGE_ROWS, MAX_PAGE_ROWS

# Enough for any currency, and few enough to round a float's error away.
_MONEY_DIGITS = 4
_BATCH_ROWS = 65_536


class _OffsetPaging(Documented):
    limit: Annotated[int, Field(ge=1, le=MAX_PAGE_ROWS)] = DEFAULT_PAGE_ROWS
    """The most rows on a page. A page of large rows has fewer, and a `next_cursor`."""
    cursor: Annotated[str, Field(pattern=r"^[0-9]{0,18}$")] = ""
    """The `next_cursor` of the page before. Send the same other parameters with it."""

    @property
    def start(self) -> int:
        return int(self.cursor or 0)


_Columns = Annotated[list[Name], Field(max_length=100)]


class ItemQuery(_OffsetPaging, Selection):
    columns: _Columns = []
    """Show each item's commonest value of this column, such as its category. Repeatable."""
    search: Annotated[str, Field(max_length=1000)] = ""
    """Keep the items whose name or label holds all these words, whatever the case or accents."""


class TransactionQuery(Selection):
    contains: list[ItemName] = []
    """Keep the transactions that hold all of these items. Repeatable."""
    excludes: list[ItemName] = []
    """Keep the transactions that hold none of these items. Repeatable."""
    columns: _Columns = []
    """Show this column, such as a date, as each transaction's first selected line has it.
    Repeatable."""


class TransactionPageQuery(_OffsetPaging, TransactionQuery):
    pass


class Item(Documented):
    item: str
    label: str | None
    """Null if the data set has no labels, and at a `level`."""
    count: int
    """The selection's transactions that hold it."""
    value: float | None = None
    """With money: the sum of its lines."""
    columns: dict[str, str] | None = None
    """Those that were asked for."""


class Transaction(Documented):
    id: str | int
    """The key, with ` | ` between the cells of several columns; or else the row's number."""
    items: list[str]
    labels: list[str] | None = None
    """With labels: those of the items."""
    value: float | None = None
    """With money: the sum of the transaction's selected lines."""
    columns: dict[str, str] | None = None
    """Those that were asked for."""


class ItemPage(Page[Item], Hinted):
    """Items, the commonest first."""


class TransactionPage(Page[Transaction], Hinted):
    """Transactions, in the file's order."""


def item_page(selected: SelectedLines, query: ItemQuery) -> dict[str, object]:
    names, labels = selected.item_names, selected.item_labels
    counts, money = np.zeros((2, len(names)))
    for block in selected.blocks(with_money=True):
        repeats = np.repeat(_weights(selected, block), block.sizes)
        counts += np.bincount(block.items, repeats, len(names))
        if block.money is not None:
            money += np.bincount(block.items, repeats * block.money, len(names))
    is_listed = counts > 0
    if words := _fold_for_search(pa.array([query.search], pa.large_string()))[0].as_py().split():
        texts = [_fold_for_search(each) for each in (names, labels) if each is not None]
        for word in set(words):
            stop_if_abandoned()
            is_listed &= np.any([pc.match_substring(each, word) for each in texts], axis=0)
    listed = np.flatnonzero(is_listed)
    shown = listed[np.argsort(-counts[listed], kind="stable")][query.start :][: query.limit]
    cells = {
        name: _most_common_values(selected, name, shown)
        for name in _resolve_columns(selected, query.columns)
    }
    row_bytes = _item_bytes(selected)[shown]
    for name, column in cells.items():
        row_bytes += len(name.encode()) + text_bytes(column.dictionary)[column.indices.to_numpy()]
    shown = shown[: rows_that_fit(row_bytes)]
    rows = {
        "item": names.take(shown),
        "label": pa.nulls(len(shown)) if labels is None else labels.take(shown),
        "count": counts[shown].astype(np.int64),
    }
    if selected.lines.money:
        rows["value"] = money[shown].round(_MONEY_DIGITS)
    if cells:
        rows["columns"] = _struct(
            {name: column[: len(shown)].dictionary_decode() for name, column in cells.items()}
        )
    return _page(selected, pa.record_batch(rows).to_pylist(), len(listed), query)


def transaction_page(selected: SelectedLines, query: TransactionPageQuery) -> dict[str, object]:
    column_names = _resolve_columns(selected, query.columns)
    sizes = _TransactionBytes(selected, column_names)
    rows: list[object] = []
    total, used, end = 0, 0, query.start + query.limit
    for block, repeats in _matching_blocks(selected, query):
        first, total = total, total + int(repeats.sum())
        if (start := max(first, query.start)) >= (stop := min(total, end)):
            continue
        chosen = np.cumsum(repeats).searchsorted(np.arange(start, stop) - first, "right")
        row_bytes = sizes.in_block(block)[chosen]
        count = rows_that_fit(row_bytes, used)
        if count < len(chosen):
            end = start + count
        if count:
            rows += _as_json(
                selected, _transaction_rows(selected, block, chosen[:count], column_names)
            )
            used += int(row_bytes[:count].sum())
    return _page(selected, rows, total, query)


def transactions_csv(selected: SelectedLines, query: TransactionQuery) -> Stream:
    opening, separator, closing = CSV.around_sets
    sets = {
        name: wrap("", CSV.item(texts), separator) for name, texts in _item_texts(selected).items()
    }
    column_names = _resolve_columns(selected, query.columns)
    header = ["id", *sets, "value"] if selected.lines.money else ["id", *sets]
    header += CSV.text(pa.array(column_names, pa.large_string())).to_pylist()
    yield f"{','.join(header)}\n".encode()
    sizes = _TransactionBytes(selected, column_names)
    for block, repeats in _matching_blocks(selected, query):
        for chosen in _in_batches(repeats, sizes.in_block(block)):
            ids, items, values, cells = _transaction_rows(selected, block, chosen, column_names)
            each_row = np.arange(len(chosen))
            line: list[str | Cells] = [Cells(CSV.text(ids.cast(pa.large_string())), each_row)]
            for pieces in sets.values():
                line += [f",{opening}", Cells(pieces, items, trim=len(separator)), closing]
            if values is not None:
                line += [",", number_cells(values, CSV.numbers)]
            for texts in cells.values():
                line += [",", Cells(CSV.text(texts), each_row)]
            yield from render_rows([*line, "\n"])


def _page(
    selected: SelectedLines, rows: list[object], total: int, paging: _OffsetPaging
) -> dict[str, object]:
    next_start = paging.start + len(rows)
    return {
        "results": rows,
        "total": total,
        "next_cursor": str(next_start) if next_start < total else None,
        **Hinted(hints=selected.filter_hints).model_dump(),
    }


def _matching_blocks(
    selected: SelectedLines, query: TransactionQuery
) -> Iterator[tuple[TransactionBlock, Int64s]]:
    """Each block, and the rows for each transaction: its weight if it matches, or else 0."""
    index = NameIndex(selected.item_names, exact=selected.lines.exact_names)
    # A transaction passes if its items' scores add up to the number of items wanted.
    scores = np.zeros(len(selected.item_names), np.int32)
    wanted = 0
    for parameter, score in ("contains", 1), ("excludes", -1):
        names = getattr(query, parameter)
        items = index.find(names)
        if -1 in items:
            known = (texts.to_pylist() for texts in _item_texts(selected).values())
            raise UnknownItemError(parameter, names[items.index(-1)], *known)
        scores[items] = score
        wanted += len(set(items)) if score > 0 else 0
    for block in selected.blocks(with_money=True):
        sums = np.diff(offsets_of(scores.take(block.items))[offsets_of(block.sizes)])
        yield block, _weights(selected, block) * (sums == wanted)


def _in_batches(repeats: Int64s, row_bytes: Int64s) -> Iterator[Int64s]:
    """A block's positions, each repeated so often, in batches of at most a page's bytes."""
    stops, start, total = np.cumsum(repeats), 0, int(repeats.sum())
    while start < total:
        chosen = stops.searchsorted(np.arange(start, min(total, start + _BATCH_ROWS)), "right")
        count = rows_that_fit(row_bytes[chosen])
        yield chosen[:count]
        start += count


class _TransactionBytes:
    """Measures the text of transactions' rows without making them."""

    def __init__(self, selected: SelectedLines, column_names: list[str]) -> None:
        self._selected, self._column_names = selected, column_names

    @cached_property
    def _bytes_per_item(self) -> Int64s:
        return _item_bytes(self._selected)

    @cached_property
    def _bytes_per_cell(self) -> list[tuple[Column, Int64s]]:
        lines = self._selected.lines
        columns = [lines.columns[name] for name in (*lines.key_columns, *self._column_names)]
        return [(column, text_bytes(column.texts)) for column in columns]

    def in_block(self, block: TransactionBlock) -> Int64s:
        sizes = np.diff(offsets_of(self._bytes_per_item.take(block.items))[offsets_of(block.sizes)])
        for column, cell_bytes in self._bytes_per_cell:
            sizes += cell_bytes.take(self._selected.first_cells(column, block))
        return sizes + sum(len(name.encode()) for name in self._column_names)


def _item_bytes(selected: SelectedLines) -> Int64s:
    """The bytes of each item's name and label."""
    sizes: Int64s = np.sum([text_bytes(texts) for texts in _item_texts(selected).values()], axis=0)
    return sizes


class _TransactionRows(NamedTuple):
    ids: pa.Array
    items: pa.ListArray
    values: Floats | None
    cells: dict[str, pa.Array]


def _transaction_rows(
    selected: SelectedLines, block: TransactionBlock, chosen: Int64s, columns: list[str]
) -> _TransactionRows:
    sizes = block.sizes[chosen]
    entries = ranges(offsets_of(block.sizes)[chosen], sizes)
    row_of_entry = np.repeat(np.arange(len(chosen)), sizes)
    items = np.sort(row_of_entry << 32 | block.items[entries]).astype(np.int32)
    values: Floats | None = None
    if block.money is not None:
        sums = np.bincount(row_of_entry, block.money[entries], len(chosen))
        values = sums.astype(np.float64).round(_MONEY_DIGITS)
    sets = pa.ListArray.from_arrays(offsets_of(sizes), items)
    cells = {}
    for name in columns:
        column = selected.lines.columns[name]
        cells[name] = column.texts.take(selected.first_cells(column, block)[chosen])
    return _TransactionRows(selected.lines.keys(block.transactions[chosen]), sets, values, cells)


def _as_json(selected: SelectedLines, rows: _TransactionRows) -> list[object]:
    columns = {"id": rows.ids}
    for name, texts in _item_texts(selected).items():
        columns[name] = pa.ListArray.from_arrays(rows.items.offsets, texts.take(rows.items.values))
    if rows.values is not None:
        columns["value"] = rows.values
    if rows.cells:
        columns["columns"] = _struct(rows.cells)
    return list(pa.record_batch(columns).to_pylist())


def _item_texts(selected: SelectedLines) -> dict[str, pa.Array]:
    """What each column of sets shows for an item."""
    labels = selected.item_labels
    return {"items": selected.item_names} | ({} if labels is None else {"labels": labels})


def _weights(selected: SelectedLines, block: TransactionBlock) -> Int64s:
    weights = selected.lines.weights
    return np.ones_like(block.sizes) if weights is None else weights[block.transactions]


def _resolve_columns(selected: SelectedLines, columns: list[str]) -> list[str]:
    names = (grouping.column_name(selected.lines, name, "columns") for name in columns)
    return list(dict.fromkeys(names))


def _most_common_values(selected: SelectedLines, column: str, items: Int64s) -> pa.DictionaryArray:
    """These items' groups, as for `across` and `within`. A dictionary avoids copying long ones."""
    groups = selected.item_groups(column, "columns")[items]
    values = grouping.as_items(selected.lines, column, "columns").names
    with_blank = pa.concat_arrays([values, pa.array([""], values.type)])
    codes = np.where(groups == grouping.BLANK, len(values), groups)
    return pa.DictionaryArray.from_arrays(codes, with_blank)


def _struct(cells: dict[str, pa.Array]) -> pa.StructArray:
    return pa.StructArray.from_arrays(cells.values(), list(cells))


def _fold_for_search(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(pc.utf8_normalize(fold_case(texts), "NFKD"), r"\p{Mn}", "")

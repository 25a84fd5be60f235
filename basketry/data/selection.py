"""A selection of a data set's lines, as baskets. Jobs and the routes that list rows share it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, reduce
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from basketry.arrays import Flags, Floats, Int32s, Int64s, offsets_of
from basketry.cancellation import stop_if_abandoned
from basketry.data import grouping
from basketry.data.added_items import AddedColumn, AddedItems, added_columns, related_pairs
from basketry.data.baskets import Baskets, count_items
from basketry.data.conditions import Condition
from basketry.data.dates import days_of
from basketry.data.large_baskets import outsized_hints
from basketry.data.levels import level_items, merged_names_hints
from basketry.data.lines import Codes, Column, Lines, translate
from basketry.data.names import fold_names
from basketry.data.parameters import Selection
from basketry.data.read_options import as_list
from basketry.data.regrouping import regroup
from basketry.data.values import MISSING, Datetimes, is_among
from basketry.errors import InvalidParameterError
from basketry.hints import Hint

# Small enough for the processor's cache, and for the API's memory whatever the data set's size.
_BLOCK_LINES = 1 << 16


class TransactionBlock(NamedTuple):
    """Consecutive selected transactions, each once whatever its weight."""

    # Positions among the transactions of `SelectedLines.lines`.
    transactions: Int64s
    sizes: Int64s
    # Each basket's items, as positions in `Selected.item_names`, and what they cost.
    items: Codes
    money: Floats | None
    # The selected lines, and how many of them each transaction has.
    lines: Int64s
    line_counts: Int64s


class Members(NamedTuple):
    """Basket `baskets[i]` has lines of the data set's transaction `transactions[i]`."""

    baskets: Int64s
    transactions: Int64s


class LinesDisagreeError(InvalidParameterError):
    def __init__(self, column: str) -> None:
        super().__init__(
            f"This needs each transaction's {column!r}, but basket_by joins lines that differ "
            "there. Add that column to basket_by (a date with a period, such as :day), or ask "
            "without it.",
            column=column,
        )


class SelectedLines:
    """The lines that a `Selection` keeps: block by block, or all at once as `baskets`.

    With `basket_by`, `lines` has the new transactions, and `members` leads to the data set's own.
    """

    def __init__(self, lines: Lines, selection: Selection, without: Flags | None = None) -> None:
        """`without` marks transactions of the data set that are to be left out as well."""
        self.lines = self.dataset_lines = lines
        self._selection = selection
        self.filter_hints: list[Hint] = []
        self._filters = [self._filter(Condition.parse(text)) for text in selection.where]
        if without is not None:
            self._filters.append(_leaving_out(without))
        self._item_filters = [each for each in self._filters if each[0].per == "item"]
        # With `basket_by`: by line, its transaction in the data set.
        self._origins: Int64s | None = None
        if selection.basket_by:
            kept = self._apply_filters(0, len(lines))
            self.lines, self._origins = regroup(lines, selection.basket_by, *kept)
            self._filters = [_leaving_out(np.diff(self.lines.offsets) == 0)]
        level = as_list(selection.level)
        self._level = level_items(self.lines, level) if level else None
        self.item_names, self.item_labels = lines.names, lines.labels
        if self._level:
            self.item_names, self.item_labels = self._level.names, None
            self._filters.append((self._level.column, self._level.of_text != grouping.BLANK))
        # The items of `add_items` follow this many others in `item_names`.
        self.own_item_count = len(self.item_names)
        self._added = added_columns(self.lines, lines, selection.add_items, self.item_names)
        if self._added:
            names = [each.groups.names for each in self._added]
            self.item_names = pa.concat_arrays([self.item_names, *names])
            if self.item_labels is not None:
                self.item_labels = pa.concat_arrays([self.item_labels, *names])
        # Whole transactions are the quickest to leave out.
        self._filters.sort(key=lambda each: each[0].per != "transaction")
        # How many baskets of each size there were before `max_basket_size`.
        self._size_histogram = np.zeros(0, np.int64)

    def _filter(self, condition: Condition) -> tuple[Column, Flags]:
        """A column, and which of its texts pass."""
        name = grouping.column_name(self.lines, condition.column, "where")
        column = self.lines.columns[name]
        are_folded_names = name == self.lines.item_column and not self.lines.exact_names
        passes, hint = condition.evaluate(
            column, self.lines.date_order, are_folded_names=are_folded_names
        )
        if hint:
            self.filter_hints.append(hint)
        return column, passes

    def blocks(self, *, with_money: bool = False) -> Iterator[TransactionBlock]:
        offsets = self.lines.offsets
        cuts = np.searchsorted(offsets, range(_BLOCK_LINES, offsets[-1], _BLOCK_LINES))
        self._size_histogram = np.zeros(0, np.int64)
        for first, last in pairwise(np.unique([0, *cuts, len(self.lines)]).tolist()):
            stop_if_abandoned()
            yield self._block(first, last, with_money=with_money and bool(self.lines.money))

    def _block(self, first: int, last: int, *, with_money: bool) -> TransactionBlock:
        transactions, lines, counts = self._apply_filters(first, last)
        items = self.lines.items.take(lines)
        if level := self._level:
            items = level.of_text.take(self.lines.cells(level.column, lines, transactions, counts))
        money = self._line_money(lines, transactions, counts) if with_money else None
        sizes = counts
        if self._level or self._has_repeats:
            transaction_of_line = np.repeat(np.arange(len(counts)), counts)
            holders, items, money = _without_repeats(transaction_of_line, items, money)
            sizes = np.bincount(holders, minlength=len(counts))
        block = TransactionBlock(transactions, sizes, items, money, lines, counts)
        if self._selection.max_basket_size:
            block = self._drop_large_baskets(block)
        return self._with_added_items(block) if self._added else block

    def _line_money(self, lines: Int64s, transactions: Int64s, counts: Int64s) -> Floats:
        factors = (
            amounts.take(self.lines.cells(self.lines.columns[name], lines, transactions, counts))
            for name, amounts in self.lines.money.items()
        )
        return reduce(np.multiply, factors)

    def _with_added_items(self, block: TransactionBlock) -> TransactionBlock:
        numbers = np.arange(len(block.sizes))
        holders, items = [np.repeat(numbers, block.sizes)], [block.items]
        money, line_money = list[Floats](), np.zeros(len(block.lines))
        if block.money is not None:
            money.append(block.money)
            line_money = self._line_money(block.lines, block.transactions, block.line_counts)
        for added in self._added:
            values = self._added_values(added, block)
            is_filled = values != grouping.BLANK
            holder = np.repeat(numbers, block.line_counts) if added.is_category else numbers
            holders.append(holder[is_filled])
            items.append(values[is_filled])
            money.append((line_money if added.is_category else np.zeros(len(numbers)))[is_filled])
        amounts = None if block.money is None else np.concatenate(money)
        owners, codes, amounts = _without_repeats(
            np.concatenate(holders), np.concatenate(items), amounts
        )
        sizes = np.bincount(owners, minlength=len(numbers))
        return block._replace(sizes=sizes, items=codes, money=amounts)

    def _added_values(self, added: AddedColumn, block: TransactionBlock) -> Int32s:
        """Positions in `item_names`, or BLANK: by line for a category, and else by transaction."""
        if added.is_category:
            return self._groups_of(added.groups, block)
        return added.groups.of_text.take(self.first_cells(added.name, block, added.groups.of_text))

    def _line_items(self, block: TransactionBlock) -> Codes:
        if self._level:
            return self._groups_of(self._level, block)
        return self.lines.items.take(block.lines)

    def without_added_items(self, block: TransactionBlock) -> TransactionBlock:
        if not self._added:
            return block
        is_own = block.items < self.own_item_count
        return block._replace(
            sizes=np.diff(offsets_of(is_own)[offsets_of(block.sizes)]),
            items=block.items[is_own],
            money=None if block.money is None else block.money[is_own],
        )

    @cached_property
    def added_items(self) -> AddedItems | None:
        """What is known of the items of `baskets` that `add_items` brought."""
        if not self._added:
            return None
        blocks = list(self.blocks())

        def codes(parts: Iterable[Codes]) -> Int32s:
            return code_of.take(np.concatenate(list(parts)))

        # The extra place keeps BLANK as it is.
        code_of = np.full(len(self.item_names) + 1, grouping.BLANK, np.int32)
        code_of[self.item_positions] = np.arange(len(self.item_positions))
        by_line, by_basket = [codes(map(self._line_items, blocks))], list[Int32s]()
        for added in self._added:
            values = codes(self._added_values(added, block) for block in blocks)
            (by_line if added.is_category else by_basket).append(values)
        categories = sum(len(each.groups.names) for each in self._added if each.is_category)
        return AddedItems(
            first_category=int(self.item_positions.searchsorted(self.own_item_count)),
            first_condition=int(self.item_positions.searchsorted(self.own_item_count + categories)),
            related=related_pairs(by_line, by_basket),
        )

    @property
    def own_sizes(self) -> Int64s:
        """By basket, the number of its items before any were added."""
        if not self._added:
            return np.diff(self.baskets.offsets)
        is_own = self.item_positions[self.baskets.items] < self.own_item_count
        return np.diff(offsets_of(is_own)[self.baskets.offsets])

    def _apply_filters(self, first: int, last: int) -> tuple[Int64s, Int64s, Int64s]:
        """Of these transactions: those that are selected, their lines, and how many each has."""
        offsets = self.lines.offsets[first : last + 1]
        transactions, counts = np.arange(first, last), np.diff(offsets)
        lines = np.arange(offsets[0], offsets[-1])
        for column, passes in self._filters:
            if column.per == "transaction":
                stays = passes.take(column.codes[transactions])
                lines = lines[np.repeat(stays, counts)]
            else:
                kept = passes.take(self.lines.cells(column, lines, transactions, counts))
                left = np.diff(offsets_of(kept)[offsets_of(counts)])
                # A transaction that was empty in the file has lost nothing.
                stays, lines, counts = (left > 0) | (counts == 0), lines[kept], left
            transactions, counts = transactions[stays], counts[stays]
        return transactions, lines, counts

    def _drop_large_baskets(self, block: TransactionBlock) -> TransactionBlock:
        weights = None if self.lines.weights is None else self.lines.weights[block.transactions]
        seen = np.bincount(block.sizes, weights, len(self._size_histogram)).astype(np.int64)
        seen[: len(self._size_histogram)] += self._size_histogram
        self._size_histogram = seen
        stays = block.sizes <= (self._selection.max_basket_size or 0)
        kept = np.repeat(stays, block.sizes)
        return TransactionBlock(
            block.transactions[stays],
            block.sizes[stays],
            block.items[kept],
            None if block.money is None else block.money[kept],
            block.lines[np.repeat(stays, block.line_counts)],
            block.line_counts[stays],
        )

    @cached_property
    def _has_repeats(self) -> bool:
        return self.lines.has_repeats

    @cached_property
    def _all(self) -> "_AllBaskets":
        lines = self.lines
        keeps_everything = not (
            self._filters or self._selection.max_basket_size or self._has_repeats or self._added
        )
        if keeps_everything and not lines.money and lines.weights is None:
            items = np.require(lines.items, np.int32, ["C", "W"])
            baskets = Baskets(lines.offsets, items, lines.item_counts, lines.names)
            return _AllBaskets(baskets, np.arange(len(lines.names)), None, None)

        parts: list[tuple[Any, ...]] = [
            (block.transactions, block.sizes, block.items, block.money)
            for block in self.blocks(with_money=True)
        ]
        *integer_parts, money_parts = zip(*parts, strict=True)
        transactions, sizes, items = map(np.concatenate, integer_parts)
        money = np.concatenate(money_parts) if lines.money else None
        del parts, integer_parts, money_parts
        weights = None if lines.weights is None else lines.weights[transactions]
        counts = count_items(items, sizes, weights, len(self.item_names))
        present = np.flatnonzero(counts)
        codes = translate(items, (np.cumsum(counts > 0) - 1).astype(np.int32))
        names = self.item_names.take(present)
        baskets = Baskets(offsets_of(sizes), codes, counts[present], names, weights)
        return _AllBaskets(baskets, present, transactions, money)

    @property
    def baskets(self) -> Baskets:
        """Each transaction once, with its weight. Items that are in no basket are left out."""
        return self._all.baskets

    def require_baskets(self) -> None:
        if not len(self.baskets.names):
            names = " and ".join(self._selection.selection)
            advice = (
                " ".join(map(str, self.filter_hints)) or "Check the values against the data set's."
            )
            raise InvalidParameterError(f"No item is left after {names}. {advice}")

    @property
    def transactions(self) -> Int64s:
        """Each basket's position among the transactions of `lines`."""
        chosen = self._all.transactions
        return np.arange(len(self.lines)) if chosen is None else chosen

    @property
    def is_regrouped(self) -> bool:
        return self._origins is not None

    @cached_property
    def members(self) -> Members:
        """Each pair once, in the order of the baskets."""
        baskets = np.arange(len(self.baskets))
        if self._origins is None:
            return Members(baskets, self.transactions)
        parts = [(block.lines, block.line_counts) for block in self.blocks()]
        lines, counts = map(np.concatenate, zip(*parts, strict=True))
        baskets, origins = np.repeat(baskets, counts), self._origins[lines]
        is_new = (np.diff(baskets, prepend=-1) != 0) | (np.diff(origins, prepend=-1) != 0)
        return Members(baskets[is_new], origins[is_new])

    def transactions_behind(self, is_chosen: Flags | None = None) -> Flags:
        """By transaction of the data set, whether it has a line in these baskets, or in any."""
        baskets, transactions = self.members
        is_behind = np.zeros(len(self.dataset_lines), np.bool_)
        is_behind[transactions if is_chosen is None else transactions[is_chosen[baskets]]] = True
        return is_behind

    @property
    def item_positions(self) -> Int64s:
        """Each item of `baskets`, as a position in `item_names`."""
        return self._all.items

    @property
    def money(self) -> Floats | None:
        """By entry of `baskets.items`, the sum of that item's lines in one copy of the basket."""
        return self._all.money

    @property
    def labels(self) -> pa.LargeStringArray | None:
        """By item of `baskets`."""
        return None if self.item_labels is None else self.item_labels.take(self._all.items)

    @property
    def absent_names(self) -> pa.LargeStringArray:
        """The data set's items that the selection lacks."""
        return self.item_names.take(np.delete(np.arange(len(self.item_names)), self._all.items))

    def item_groups(self, name: str, parameter: str) -> Int32s:
        """For each of `item_names`, its lines' commonest value in a column. -1 is none."""
        groups = grouping.as_items(self.lines, name, parameter)
        if groups.column.per == "item" and not (self._level or self._added):
            return groups.of_text.take(groups.column.codes)
        items, values = [], []
        for block in self.blocks():
            values.append(self._groups_of(groups, block))
            items.append(self._line_items(block))
        count = len(self.item_names)
        return grouping.commonest_values(np.concatenate(items), np.concatenate(values), count)

    def first_cells(self, name: str, block: TransactionBlock, values: Codes | None = None) -> Codes:
        """Each transaction's cell: that of its first selected line, or else the blank.

        Lines that `basket_by` joined must agree: in their texts, or in these `values` of the texts.
        """
        column = self.lines.columns[name]
        if column.per == "transaction":
            return column.codes[block.transactions]
        filled, cells = block.line_counts > 0, np.zeros_like(block.sizes)
        firsts = block.lines[offsets_of(block.line_counts)[:-1][filled]]
        cells[filled] = self.lines.cells(column, firsts, block.transactions, filled.view(np.uint8))
        if self.is_regrouped:
            own = self.lines.cells(column, block.lines, block.transactions, block.line_counts)
            first = np.repeat(cells, block.line_counts)
            if (own != first if values is None else values[own] != values[first]).any():
                raise LinesDisagreeError(name)
        return cells

    def basket_values(self, name: str, values: NDArray[Any]) -> NDArray[Any]:
        """By basket of `baskets`, what its cell stands for. `values` has that for each text."""
        column = self.lines.columns[name]
        if column.per == "transaction":
            return values.take(column.codes.take(self.transactions))
        cells = [self.first_cells(name, block, values) for block in self.blocks()]
        return values.take(np.concatenate(cells))

    def require_agreement(self, *, on_days: bool = False) -> None:
        """Raises if `basket_by` is why the baskets have no `customers`, or no `days`."""
        if (name := self.lines.customer_column) and self.customer_cells is None:
            raise LinesDisagreeError(name)
        if on_days and (name := self.lines.date_column) and self.days is None:
            raise LinesDisagreeError(name)

    @cached_property
    def customer_cells(self) -> Codes | None:
        """By basket, its cell in the `customer_column`. The likes of NA are the blank, 0.

        Spellings that would be one item are one customer, and have the first one's cell.
        """
        if not self.lines.customer_column:
            return None
        column = self.lines.columns[self.lines.customer_column]
        names = column.texts if self.lines.exact_names else fold_names(column.texts)
        first_spellings = np.asarray(pc.index_in(names, names))
        cells: Codes = np.where(is_among(names, MISSING), 0, first_spellings)
        with suppress(LinesDisagreeError):
            return self.basket_values(self.lines.customer_column, cells)
        return None

    @cached_property
    def has_customer(self) -> Flags:
        """By basket, whether its customer is known."""
        cells = self.customer_cells
        return np.zeros(len(self.baskets), np.bool_) if cells is None else cells != 0

    @cached_property
    def customers(self) -> Int32s | None:
        """By basket, its customer, numbered from 0 without gaps. Each blank is one more."""
        if (cells := self.customer_cells) is None:
            return None
        is_present = np.bincount(cells, minlength=1) > 0
        is_present[0] = False
        codes = (np.cumsum(is_present) - 1).astype(np.int32).take(cells)
        blanks = np.flatnonzero(cells == 0)
        codes[blanks] = np.count_nonzero(is_present) + np.arange(len(blanks))
        return codes

    @cached_property
    def days(self) -> Datetimes | None:
        """By basket, its calendar day in the `date_column`, or NaT."""
        if not (name := self.lines.date_column):
            return None
        days = days_of(self.lines, name)
        with suppress(LinesDisagreeError):
            # As numbers, since NaT does not equal itself.
            return self.basket_values(name, days.view(np.int64)).view(days.dtype)
        return None

    def _groups_of(self, groups: grouping.ColumnGroups, block: TransactionBlock) -> Int32s:
        cells = self.lines.cells(groups.column, block.lines, block.transactions, block.line_counts)
        return groups.of_text.take(cells)

    @property
    def hints(self) -> list[Hint]:
        baskets, most = self.baskets, self._selection.max_basket_size
        sizes = self._size_histogram if most else baskets.transactions_by(self.own_sizes)
        return [*self.filter_hints, *outsized_hints(sizes, most), *self._level_hints()]

    def _level_hints(self) -> Iterator[Hint]:
        level = self._selection.level
        if self._level and isinstance(level, str) and self._level.column.per == "item":
            groups = self._level.of_text.take(self._level.column.codes)
            is_selected = np.isin(groups, self.item_positions)
            for column, passes in self._item_filters:
                is_selected &= passes.take(column.codes)
            yield from merged_names_hints(self.dataset_lines, level, self._level, is_selected)


class _AllBaskets(NamedTuple):
    baskets: Baskets
    items: Int64s
    transactions: Int64s | None
    money: Floats | None


def _leaving_out(transactions: Flags) -> tuple[Column, Flags]:
    """A filter that the flagged transactions fail."""
    marks = Column("transaction", pa.array(["", "x"]), transactions.view(np.uint8))
    return marks, np.array([True, False])


def _without_repeats(
    transaction_of_line: Int64s, items: Codes, money: Floats | None
) -> tuple[Codes, Codes, Floats | None]:
    """Each transaction's distinct items, with the money of an item's lines added up."""
    item_bits = int(items.max(initial=0)).bit_length()
    keys: Codes = transaction_of_line << item_bits | items
    if money is None:
        # Half the width sorts more than twice as fast.
        keys = keys.astype(np.int32) if keys.max(initial=0) < 2**31 else keys
        keys.sort()
    else:
        # The stable sort gains from the transactions being in order already.
        order = np.argsort(keys, kind="stable")
        keys, money = keys[order], money[order]
    is_new = np.ones(len(keys), np.bool_)
    np.not_equal(keys[1:], keys[:-1], out=is_new[1:])
    if money is not None:
        money = np.bincount(np.cumsum(is_new), money)[1:].astype(np.float64, copy=False)
    keys = keys[is_new]
    return keys >> item_bits, (keys & (2**item_bits - 1)).astype(np.int32, copy=False), money

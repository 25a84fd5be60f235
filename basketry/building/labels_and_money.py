"""The items' labels and the lines' money, from the columns that the options name."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Floats
from basketry.building.reshaping import per_line
from basketry.data.amounts import split_amounts
from basketry.data.column_names import columns_named
from basketry.data.currencies import distinct_currencies, is_currency_code, is_currency_sign
from basketry.data.grouping import column_name, commonest_values
from basketry.data.lines import Codes, Column, Lines, translate
from basketry.data.read_options import ReadOptions, as_list, one_or_several
from basketry.data.values import MISSING, is_among, parse_numbers
from basketry.errors import InvalidParameterError, UnreadableFileError
from basketry.hints import Hint
from basketry.suggestions import quote_names

LABEL_AND_MONEY_OPTIONS = ("label_column", "value_column", "price_column")
_SAMPLED_LINES = 100_000
_MOST_CURRENCIES = 200
# So few texts among the amounts, such as `tbc`, can each be filtered out.
_MOST_STRAY_TEXTS = 10
# With fewer pairs of lines than this, a rough match could be chance.
_FEWEST_ROUGH_PAIRS = 10


def value_by_item(lines: Lines, name: str) -> pa.LargeStringArray:
    """Each item's commonest value in this column, or the blank."""
    column = lines.columns[name]
    if column.per == "item":
        return column.texts.take(column.codes)
    return column.texts.take(_commonest_cells(lines, per_line(lines, column)))


def _commonest_cells(lines: Lines, cells: Codes) -> Codes:
    """Most items have their last cell on most of their lines, so only the others are counted."""
    found = np.zeros(len(lines.names), cells.dtype)
    for _, own in lines.blocks():
        found[lines.items[own].astype(np.intp)] = cells[own]
    others = lines.items[translate(lines.items, found) != cells]
    is_open = (2 * np.bincount(others, minlength=len(found)) >= lines.item_counts) | (found == 0)
    counted = translate(lines.items, is_open)
    values = cells[counted].astype(np.int32) - 1
    return np.where(is_open, commonest_values(lines.items[counted], values, len(found)) + 1, found)


def resolve_column_names(lines: Lines, options: ReadOptions) -> ReadOptions:
    """The options, with the label and money columns named exactly as in the data set."""
    found = {}
    quantity = ["quantity_column"] if options.price_column else []
    for option in (*LABEL_AND_MONEY_OPTIONS, *quantity):
        names = []
        for name in as_list(getattr(options, option)):
            if columns_named(options.discard_columns, name):
                raise InvalidParameterError(
                    f"{name!r} is the {option}, so it must be kept. Take it out of discard_columns."
                )
            names.append(column_name(lines, name, option))
        found[option] = one_or_several(names)
    return options.model_copy(update=found)


def add_labels_and_money(lines: Lines, options: ReadOptions) -> Lines:
    labels = _labels(lines, as_list(options.label_column)) if options.label_column else None
    factors = money_columns(options)
    if not factors:
        return replace(lines, labels=labels, money={})
    if options.layout != "long" and lines.columns[factors[0]].per != "item":
        raise InvalidParameterError(
            f"{factors[0]!r} has one cell for a whole basket, so it cannot tell an item's money. "
            "Send a file with a row for each line, or a catalog with a price for each item."
        )
    money = {name: _amounts(name, lines.columns[name]) for name in factors}
    return replace(lines, labels=labels, money=money)


def _amounts(name: str, column: Column) -> Floats:
    """The number that each text stands for. Doubts about the decimal mark are settled by now."""
    _require_one_currency(name, column)
    values = parse_numbers(column.texts, column.decimal_mark, is_money=True)[0]
    faults = {
        "is not a number": np.isnan(values) & ~is_among(column.texts, MISSING),
        "is too large": np.abs(values) > 1e15,
    }
    for fault, where in faults.items():
        if where.any():
            texts = column.texts.filter(where)
            is_stray = len(texts) <= _MOST_STRAY_TEXTS and not np.isnan(values).all()
            raise UnreadableFileError(
                f"The column {name!r} has {texts[0].as_py()[:80]!r}, which {fault}, so it gives no "
                "money. Name another column, write the number as 1234.5, or leave those lines out "
                "with where."
            ).with_way_out(
                {"where": [f"{name}!={text}" for text in texts.to_pylist()]} if is_stray else None
            )
    return np.nan_to_num(values)


def _require_one_currency(name: str, column: Column) -> None:
    signs = distinct_currencies(split_amounts(column.texts, is_money=True).currency_signs)
    if len(signs) > 1:
        where = f"{name}~*{signs[0]}*"
        raise UnreadableFileError(
            f"The column {name!r} has several currencies, which cannot be added up: "
            f"{quote_names(signs)}. Name a column that is in one currency, or keep one with "
            f"where={where}.",
            column=name,
        ).with_way_out({"where": [where]})


def _currency_column_hints(lines: Lines) -> Iterator[Hint]:
    """Only a hint: exports often have the buyer's currency beside amounts in the shop's own."""
    for name, column in lines.columns.items():
        if not 2 < len(column.texts) <= _MOST_CURRENCIES:
            continue
        texts = column.texts.filter(~is_among(column.texts, MISSING)).to_pylist()
        codes = distinct_currencies(texts) if all(map(_names_currency, texts)) else []
        if len(codes) > 1:
            yield Hint(
                "several_currencies",
                f"{name!r} has several currencies: {quote_names(codes)}. If the money is in those, "
                f"its sums mean nothing. Keep one, as with where={name}={codes[0]}.",
                {"column": name, "currencies": codes},
                change={"where": [f"{name}={codes[0]}"]},
            )


def _names_currency(text: str) -> bool:
    """Sizes and grades can be letters that are also a currency's sign."""
    is_symbol = any(unicodedata.category(letter) == "Sc" for letter in text)
    return is_currency_code(text) or (is_symbol and is_currency_sign(text))


def _rises_with_quantity(lines: Lines, price: str, quantity: str) -> bool:
    """Whether, between lines of one item, twice the quantity mostly has about twice the price."""
    if lines.columns[price].per == "item":
        return False
    counts = np.diff(lines.offsets[: lines.offsets.searchsorted(_SAMPLED_LINES) + 1])
    first = np.arange(counts.sum()), np.arange(len(counts)), counts
    prices, quantities = (
        lines.money[name].take(lines.cells(lines.columns[name], *first)[:_SAMPLED_LINES])
        for name in (price, quantity)
    )
    sold = np.flatnonzero((prices > 0) & (quantities > 0))
    sold = sold[np.argsort(lines.items[sold], kind="stable")]
    price_steps, quantity_steps = (np.diff(np.log(each[sold])) for each in (prices, quantities))
    is_comparable = (lines.items[sold[1:]] == lines.items[sold[:-1]]) & (quantity_steps != 0)
    # The slope is 1 for a line's total, and 0 or a little less for the price of one.
    slope_errors = np.abs(price_steps[is_comparable] / quantity_steps[is_comparable] - 1)
    tolerance = 0.5 if len(slope_errors) >= _FEWEST_ROUGH_PAIRS else 0.02
    return bool(2 * np.count_nonzero(slope_errors < tolerance) > len(slope_errors))


def _count_blank_lines(lines: Lines, column: Column) -> int:
    is_missing = is_among(column.texts, MISSING)
    if column.codes.min() > 0 and not is_missing[1:].any():
        return 0
    return int(np.count_nonzero(translate(per_line(lines, column), is_missing)))


def money_hints(lines: Lines, options: ReadOptions) -> Iterator[Hint]:
    if lines.money:
        yield from _currency_column_hints(lines)
    if options.price_column and not options.quantity_column:
        yield Hint(
            "no_quantity", "There is no quantity_column, so a line's money is its price, once."
        )
    if len(lines.money) == 2 and _rises_with_quantity(lines, *lines.money):
        price, quantity = lines.money
        yield Hint(
            "price_may_be_total",
            f"{price!r} rises in step with {quantity!r}, so it seems to be the line's total, and "
            f"multiplying counts the quantity twice. If so, send value_column={price} in place of "
            "price_column.",
            {"price_column": price, "quantity_column": quantity},
            change={"value_column": price, "price_column": None},
        )
    for name in lines.money:
        if blanks := _count_blank_lines(lines, lines.columns[name]):
            yield Hint(
                "blank_money",
                f"{name!r} is blank on {blanks:,} of the lines, whose money counts as 0.",
                {"column": name, "lines": blanks},
            )
    total = options.value_column
    if total and lines.columns[total].per == "transaction" and len(lines.items) > len(lines):
        yield Hint(
            "value_may_be_order_total",
            f"{total!r} is the same on all of a transaction's lines. Is it the whole order's?",
            {"column": total},
        )


def _labels(lines: Lines, names: Sequence[str]) -> pa.LargeStringArray:
    """These columns' values, joined with a space. An item that has none is labelled by its name."""
    values, *others = (value_by_item(lines, name) for name in names)
    for further in others:
        joined = pc.binary_join_element_wise(values, further, pa.scalar(" ", values.type))
        values = pc.utf8_trim(joined, " ")
    return pc.if_else(pc.equal(values, ""), lines.names, values)


def money_columns(options: ReadOptions) -> list[str]:
    if options.price_column:
        return list(dict.fromkeys(filter(None, [options.price_column, options.quantity_column])))
    return [options.value_column] if options.value_column else []

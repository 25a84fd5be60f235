"""The columns that a user has given a meaning: the items' labels, and the lines' money."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.domain.conditions import columns_named
from app.domain.errors import InvalidParameterError, UnreadableFileError
from app.domain.grouping import column_name, commonest
from app.domain.lines import Lines
from app.domain.reading import ReadOptions
from app.domain.values import MISSING, among, numbers
from workers.datasets.reshaping import per_line

MEANINGS = ("label_column", "value_column", "price_column")


def value_by_item(lines: Lines, name: str) -> pa.LargeStringArray:
    """Each item's commonest value in this column, or the blank."""
    column = lines.columns[name]
    if column.per == "item":
        return column.texts.take(column.codes)
    values = per_line(lines, column).astype(np.int32) - 1
    return column.texts.take(commonest(lines.items, values, len(lines.names)) + 1)


def with_columns_found(lines: Lines, options: ReadOptions) -> ReadOptions:
    """The options, naming each column that has a meaning as the data set does."""
    has_price = bool(options.price_column)
    found = {}
    for option in (*MEANINGS, *["quantity_column"] * has_price):
        if name := getattr(options, option):
            if columns_named(options.discard_columns, name):
                raise InvalidParameterError(
                    f"{name!r} is the {option}, so it must be kept. Take it out of discard_columns."
                )
            found[option] = column_name(lines, name, option)
    return options.model_copy(update=found)


def check_new_quantity(base: Lines, options: ReadOptions) -> None:
    """The base's lines stay as they are, so a quantity that is named later cannot drop returns."""
    name = column_name(base, options.quantity_column or "", "quantity_column")
    if not options.keep_returns and (numbers(base.columns[name].texts)[0] <= 0).any():
        raise InvalidParameterError(
            f"The base has lines whose {name!r} is 0 or less, and holds them as purchases. Upload "
            f"its files again with quantity_column={name}."
        )


def with_meanings(lines: Lines, options: ReadOptions) -> Lines:
    labels = _labels(lines, options.label_column) if options.label_column else None
    factors = _money_columns(options)
    if not factors:
        return replace(lines, labels=labels, money={})
    if options.layout != "long" and lines.columns[factors[0]].per != "item":
        raise InvalidParameterError(
            f"{factors[0]!r} has one cell for a whole basket, so it cannot tell an item's money. "
            "Send a file with a row for each line, or a catalog with a price for each item."
        )
    # Read together, a price of 2,50 tells what a quantity of 1.000 is.
    texts = pa.concat_arrays([lines.columns[name].texts for name in factors])
    stops = np.cumsum([len(lines.columns[name].texts) for name in factors])
    values, *others = numbers(texts)
    faults = {"is not a number": np.isnan(values) & ~among(texts, MISSING)}
    if others:
        faults["may have a decimal mark or a thousands separator"] = np.abs(values - others[0]) > 0
    faults["is too large"] = np.abs(values) > 1e15
    for fault, where in faults.items():
        if where.any():
            at = int(where.argmax())
            raise UnreadableFileError(
                f"The column {factors[stops.searchsorted(at, 'right')]!r} has "
                f"{texts[at].as_py()[:80]!r}, which {fault}, so it gives no money. Name another "
                "column, write the number as 1234.5, or leave those lines out with where."
            )
    money = dict(zip(factors, np.split(np.nan_to_num(values), stops[:-1]), strict=True))
    return replace(lines, labels=labels, money=money)


def money_hints(lines: Lines, options: ReadOptions) -> Iterator[str]:
    if options.price_column and not options.quantity_column:
        yield "There is no quantity_column, so a line's money is its price, once."
    for name in lines.money:
        column = lines.columns[name]
        if blanks := np.count_nonzero(among(column.texts, MISSING).take(per_line(lines, column))):
            yield f"{name!r} is blank on {blanks:,} of the lines, whose money counts as 0."
    total = options.value_column
    if total and lines.columns[total].per == "transaction" and len(lines.items) > len(lines):
        yield f"{total!r} is the same on all of a transaction's lines. Is it the whole order's?"


def _labels(lines: Lines, name: str) -> pa.LargeStringArray:
    """An item that has no label is labelled by its name."""
    values = value_by_item(lines, name)
    return pc.if_else(pc.equal(values, ""), lines.names, values)


def _money_columns(options: ReadOptions) -> list[str]:
    if options.price_column:
        return list(dict.fromkeys(filter(None, [options.price_column, options.quantity_column])))
    return [options.value_column] if options.value_column else []

"""A data set's fingerprints, from its lines."""

import numpy as np
import pyarrow.compute as pc

from basketry.arrays import Int32s, Int64s, UInt32s, Words
from basketry.data.lines import Column, Lines
from basketry.data.names import fold_names
from basketry.data.profile import ColumnSummary
from basketry.data.values import NO_DATE, Datetimes, parse_datetimes
from basketry.fingerprints.model import NO_DAY, Fingerprints
from basketry.kernels.compiling import kernel
from basketry.kernels.hashing import mix_bits, text_hashes

_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def fingerprints_of(lines: Lines, date: ColumnSummary | None) -> Fingerprints:
    contents, sketches = np.empty(len(lines), np.uint32), np.empty(len(lines), np.uint32)
    _hash_baskets(
        np.require(lines.offsets, np.int64, ["C", "W"]),
        np.require(lines.items, np.int32, ["C", "W"]),
        text_hashes(fold_names(lines.names)),
        np.full(len(lines.names), -1, np.int64),
        contents,
        sketches,
    )
    if lines.weights is not None:
        contents += (lines.weights - 1).astype(np.uint32)
    key_columns = sorted(lines.key_columns, key=str.casefold)
    return Fingerprints(
        contents=contents,
        key_columns=[name.casefold() for name in key_columns],
        keys=_key_hashes(lines, key_columns) if key_columns else None,
        sketches=sketches if key_columns else None,
        date_column=date.name.casefold() if date else None,
        days=_days(lines, lines.columns[date.name]) if date else None,
    )


def date_column(columns: list[ColumnSummary]) -> ColumnSummary | None:
    """The first column that has one unambiguous date for each transaction."""
    return next((each for each in columns if each.per == "transaction" and each.first), None)


def day_numbers(dates: Datetimes) -> Int32s:
    days = (dates.astype("datetime64[D]") - NO_DATE.astype("datetime64[D]")).astype(np.int64)
    return np.asarray(np.maximum(days, NO_DAY), np.int32)


def combine_hashes(first: Words, second: Words | UInt32s) -> Words:
    """A hash of each pair, in which the order counts."""
    return (first ^ (first >> np.uint64(29))) * _ODD_MULTIPLIER + second


def _key_hashes(lines: Lines, key_columns: list[str]) -> Words:
    keys = np.zeros(len(lines), np.uint64)
    for name in key_columns:
        column = lines.columns[name]
        # A spreadsheet drops a number's leading zeros when it saves an export again.
        hashes = text_hashes(pc.ascii_ltrim(column.texts, "0"))
        keys = combine_hashes(keys, hashes.take(lines.first_cells(column)))
    return keys


def _days(lines: Lines, column: Column) -> Int32s:
    days = day_numbers(parse_datetimes(column.texts, lines.date_order)[0])
    return days.take(lines.first_cells(column))


@kernel
def _hash_baskets(
    offsets: Int64s,
    items: Int32s,
    item_hashes: Words,
    last_holder: Int64s,
    contents: UInt32s,
    sketches: UInt32s,
) -> None:
    """Neither the order of a transaction's lines nor a repeated item changes its hashes."""
    for transaction in range(len(contents)):
        total = sketch = np.uint64(0)
        for line in range(offsets[transaction], offsets[transaction + 1]):
            item = items[line]
            if last_holder[item] != transaction:
                last_holder[item] = transaction
                total += item_hashes[item]
                sketch |= np.uint64(1) << (item_hashes[item] >> np.uint64(59))
        contents[transaction] = np.uint32(mix_bits(total))
        sketches[transaction] = np.uint32(sketch)

"""A data set's fingerprints, from its lines."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Bytes, Int32s, Int64s, UInt32s, Words
from basketry.data.lines import Column, Lines
from basketry.data.names import fold_names
from basketry.data.profile import ColumnSummary
from basketry.data.values import NO_DATE, Datetimes, parse_datetimes
from basketry.fingerprints.model import NO_DAY, Fingerprints
from basketry.kernels.compiling import inlined, kernel

_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def fingerprints_of(lines: Lines, date: ColumnSummary | None) -> Fingerprints:
    contents, sketches = np.empty(len(lines), np.uint32), np.empty(len(lines), np.uint32)
    _hash_baskets(
        np.require(lines.offsets, np.int64, ["C", "W"]),
        np.require(lines.items, np.int32, ["C", "W"]),
        _text_hashes(fold_names(lines.names)),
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
        hashes = _text_hashes(pc.ascii_ltrim(column.texts, "0"))
        keys = combine_hashes(keys, hashes.take(lines.first_cells(column)))
    return keys


def _days(lines: Lines, column: Column) -> Int32s:
    days = day_numbers(parse_datetimes(column.texts, lines.date_order)[0])
    return days.take(lines.first_cells(column))


def _text_hashes(texts: pa.Array) -> Words:
    texts = texts.cast(pa.large_string())
    _, offsets, characters = texts.buffers()
    hashes = np.empty(len(texts), np.uint64)
    _hash_texts(
        np.frombuffer(offsets, np.int64, len(texts) + 1, 8 * texts.offset).copy(),
        np.frombuffer(characters or b"", np.uint8).copy(),
        hashes,
    )
    return hashes


@inlined
def _mix_bits(value: np.uint64) -> np.uint64:
    """The last step of SplitMix64, after which each bit depends on all the others."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@kernel
def _hash_texts(offsets: Int64s, characters: Bytes, hashes: Words) -> None:
    """FNV-1a."""
    for text in range(len(hashes)):
        value = np.uint64(0xCBF29CE484222325)
        for at in range(offsets[text], offsets[text + 1]):
            value = (value ^ np.uint64(characters[at])) * np.uint64(0x100000001B3)
        hashes[text] = _mix_bits(value)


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
        contents[transaction] = np.uint32(_mix_bits(total))
        sketches[transaction] = np.uint32(sketch)

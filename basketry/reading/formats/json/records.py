"""Parsed JSON records to a table: a row for each list, or for each object."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, count
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Int32s, Int64s
from basketry.errors import UnreadableFileError
from basketry.reading.context import Reading
from basketry.reading.formats.table_builder import TableBuilder
from basketry.reading.guessing.roles import PLURAL, is_known, role_of
from basketry.reading.tables.row_table import RowTable
from basketry.reading.tables.table import ELEMENT_MARK, INNER_LIST, PADDING

Record = dict[str, Any]

_QUANTITY = re.compile(r"-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|True|False|None")


def records_table(
    batches: Iterable[list[Any]], reading: Reading, earlier: RowTable | None = None
) -> RowTable:
    """The records are all lists, or all objects, whose keys are the header.

    `earlier` holds the objects that came before them, with its rows one after another.
    """
    builder = TableBuilder()
    columns = defaultdict[str, int](count().__next__)
    are_objects = None
    batches = filter(None, batches)
    if earlier:
        keys = earlier.header or ()
        if (batch := next(batches, None)) is None:
            return reading.drop_blank_rows(replace(earlier, header=names_of(keys)))
        batches, are_objects = chain([batch], batches), True
        columns.update((key, columns[key]) for key in keys)
        builder.add(earlier.cells, earlier.stops, earlier.numbers, 0)
        builder.vocabularies.append(earlier.texts[1:])
    for batch in batches:
        numbers = np.arange(len(batch)) + len(builder) + 1
        are_objects = isinstance(batch[0], dict) if are_objects is None else are_objects
        _check_shapes(batch, dict if are_objects else list, numbers)
        if are_objects:
            _add_objects(builder, batch, columns, numbers)
        else:
            texts, codes = _encode_cells(list(chain.from_iterable(batch)))
            stops = np.cumsum(list(map(len, batch)))
            builder.add(codes + 1, stops, numbers, len(builder.vocabularies))
            builder.vocabularies.append(texts)
    if are_objects:
        return reading.drop_blank_rows(builder.build(names_of(columns)))
    table = builder.build()
    # Only several lists of one length can be a table under a header.
    is_ragged = len(table) <= 1 or np.ptp(table.stops - table.starts) > 0
    return replace(table, header=()) if is_ragged and not reading.options.header else table


def names_of(keys: Iterable[Any]) -> list[str]:
    return [text_of(key).encode(errors="replace").decode().strip(PADDING) for key in keys]


def text_of(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        if list in map(type, value):
            value = [INNER_LIST if isinstance(part, list) else part for part in value]
        return ELEMENT_MARK + ELEMENT_MARK.join(map(text_of, value))
    if isinstance(value, dict):
        raise UnreadableFileError(
            "The JSON has an object where an item should be. Send lists of names, or objects that "
            'hold such a list, as in {"id": 1, "items": ["tea", "jam"]}.'
        )
    return "" if value is None else str(value).lower()


def _check_shapes(batch: list[Any], shape: type, numbers: Int64s) -> None:
    if set(map(type, batch)) != {shape}:
        number = int(numbers[[type(record) is shape for record in batch].index(False)])
        raise UnreadableFileError(
            f"Record {number} of the JSON is unlike the others. Send only lists of items, or only "
            "objects.",
            row=number,
        )


def _add_objects(
    builder: TableBuilder, batch: list[Record], column_of: dict[str, int], numbers: Int64s
) -> None:
    if not {list, dict}.isdisjoint(map(type, chain.from_iterable(map(dict.values, batch)))):
        batch = [_flatten(record) for record in batch]
    texts, codes = _encode_cells(list(chain.from_iterable(map(dict.values, batch))))
    rows = np.repeat(np.arange(len(batch), dtype=np.int32), list(map(len, batch)))
    columns = np.fromiter(map(column_of.__getitem__, chain.from_iterable(batch)), np.int32)
    builder.add_cells(rows, columns, codes, texts, numbers)


def is_item_counts(key: str, value: Any) -> bool:
    """Whether it is a basket as in `"items": {"tea": 2}`, and not `"cart": {"id": 2}`."""
    return (
        isinstance(value, dict)
        and bool(PLURAL.search(key))
        and all(_QUANTITY.fullmatch(str(quantity)) for quantity in value.values())
        and not any(
            is_known(name) and role_of(name) in ("id", "quantity", "measure", "count")
            for name in value
        )
    )


def _flatten(record: Record, prefix: str = "") -> Record:
    """Inner objects give columns like `customer.id`; lists of them, lists like `lines.sku`."""
    flat: Record = {}
    for key, value in record.items():
        if is_item_counts(key, value):
            flat[prefix + key] = [name for name in value if float(value[name] or 0) > 0]
        elif isinstance(value, dict):
            flat |= _flatten(value, f"{prefix}{key}.")
        elif isinstance(value, list) and value and all(isinstance(part, dict) for part in value):
            lists = defaultdict[str, list[Any]](list)
            for part in value:
                for name, leaf in _flatten(part, f"{prefix}{key}.").items():
                    lists[name] += leaf if isinstance(leaf, list) else [leaf]
            flat |= lists
        else:
            flat[prefix + key] = value
    return flat


def _encode_cells(cells: list[Any]) -> tuple[pa.Array, Int32s]:
    if not set(map(type, cells)) <= {str}:
        cells = list(map(text_of, cells))
    try:
        encoded = pc.dictionary_encode(pa.array(cells, pa.large_string()))
    except UnicodeEncodeError as error:
        raise UnreadableFileError(
            f"The JSON string {error.object[:80]!a} has half of a \\u pair. Correct it."
        ) from None
    return encoded.dictionary, encoded.indices.to_numpy()

"""Parsed JSON, in the shapes that people and pandas write, to a table."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, count
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.domain.errors import UnreadableFileError
from workers.reading.context import Reading
from workers.reading.detection.doubts import ambiguous
from workers.reading.detection.roles import PLURAL, is_known, role_of
from workers.reading.detection.sample import kind_of_most
from workers.reading.table import ELEMENT_MARK, PADDING, Table, TableBuilder
from workers.reading.values import kind_of


def records_table(batches: Iterable[list[Any]], reading: Reading) -> Table:
    """A row for each record. They are all lists, or all objects, whose keys are the header."""
    builder = TableBuilder()
    positions = defaultdict[str, int](count().__next__)
    shape: type | None = None
    for batch in filter(None, batches):
        numbers = np.arange(len(batch)) + len(builder) + 1
        shape = shape or type(batch[0])
        if set(map(type, batch)) != {shape} or shape not in (list, dict):
            odd = next(
                at
                for at, record in enumerate(batch)
                if type(record) is not shape or shape not in (list, dict)
            )
            raise UnreadableFileError(
                f"Record {numbers[odd]} of the JSON is unlike the others. Send only lists of items, or only objects.",
                row=int(numbers[odd]),
            )
        cells = list(chain.from_iterable(batch if shape is list else map(dict.values, batch)))
        if shape is dict and not {list, dict}.isdisjoint(map(type, cells)):
            batch = [_flat(record) for record in batch]
            cells = list(chain.from_iterable(map(dict.values, batch)))
        lengths = np.fromiter(map(len, batch), np.int64, len(batch))
        texts, codes = _encoded(cells, int(numbers[0]))
        if shape is list:
            builder.add(codes + 1, np.cumsum(lengths), numbers, len(builder.vocabularies))
            builder.vocabularies.append(texts)
        else:
            rows = np.repeat(np.arange(len(batch), dtype=np.int32), lengths)
            columns = np.fromiter(
                map(positions.__getitem__, chain.from_iterable(batch)), np.int32, len(cells)
            )
            order = np.argsort(rows.astype(np.int64) << 32 | columns, kind="stable")
            builder.add_cells(rows[order], columns[order], codes[order], texts, numbers)
    if shape is list:
        table = builder.build()
        # Only several lists of one length can be a table under a header.
        is_ragged = len(table) == 1 or np.ptp(table.stops - table.starts) > 0
        return replace(table, header=()) if is_ragged and not reading.options.header else table
    return reading.drop_blank_rows(builder.build(_names(positions)))


def document_table(document: Any, reading: Reading) -> Table:
    """The table in a file that is one JSON value, other than a list of records."""
    if isinstance(document, list):
        are_lists = any(isinstance(value, str) and "," in value for value in document)
        records = [{"items": value} for value in document] if are_lists else [document]
        return records_table([records], reading)
    columns, rows = document.get("columns"), document.get("data")
    if isinstance(columns, list) and _holds(rows, list):
        return replace(records_table([rows], reading), header=_names(columns))
    wrapped = [value for value in document.values() if _holds(value, list, dict) and value]
    if len(wrapped) == 1 and not any(
        role_of(key) in ("id", "transaction") and isinstance(value, str)
        for key, value in document.items()
    ):
        if not any(
            _holds(value, str) and len(value) == len(wrapped[0]) for value in document.values()
        ):
            return records_table(wrapped, reading)
    values = list(document.values())
    if (
        len(values) == 1
        and isinstance(values[0], dict)
        and _holds(list(values[0].values()), list, dict)
    ):
        return document_table(values[0], reading)
    if not values or not (_holds(values, list) or _holds(values, dict)):
        return records_table([[document]], reading)
    if not _keys_are_columns(document, reading):
        are_baskets = isinstance(values[0], list)
        return records_table(
            [[{"items": value} for value in values] if are_baskets else values], reading
        )
    by_row = defaultdict[Any, dict[str, Any]](dict)
    for name, column in document.items():
        for row, value in column.items() if isinstance(column, dict) else enumerate(column):
            by_row[row][name] = value
    return records_table([list(by_row.values())], reading)


def _holds(value: Any, *kinds: type) -> bool:
    return isinstance(value, list) and all(isinstance(element, kinds) for element in value)


def _keys_are_columns(document: dict[str, Any], reading: Reading) -> bool:
    """An object of lists or of objects has a key for each column, or for each transaction."""
    keys, values = list(document), list(document.values())
    if len(set(map(len, values))) > 1:
        return False
    keys_are_ids = all(kind_of(key) != "word" and not is_known(key) for key in keys)
    if isinstance(values[0], dict):
        inner_are_ids = all(kind_of(key) != "word" for key in values[0])
        if inner_are_ids != keys_are_ids:
            return inner_are_ids
    elif keys_are_ids:
        return False
    else:
        kinds = {kind_of_most([_text(cell) for cell in column[:100]]) for column in values[:100]}
        if len(kinds) > 1 or kinds == {"flag"} or any(map(is_known, keys)):
            return not (
                len(keys) == 1
                and PLURAL.search(keys[0])
                and not _holds(values[0], list)
                and kinds == {"flag"}
            )
    if reading.options.header is not None:
        return reading.options.header
    raise ambiguous(
        "The object's keys may name columns or transactions",
        {"if they are columns": {"header": True}, "if they are transactions": {"header": False}},
        keys,
    )


def _flat(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Inner objects give columns such as `customer.id`, and lists of them lists such as `lines.sku`."""
    flat = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{key}.")
        elif (
            isinstance(value, list) and value and isinstance(value[0], dict) and _holds(value, dict)
        ):
            for element in value:
                for name, leaf in _flat(element, f"{prefix}{key}.").items():
                    if not isinstance(flat.get(name), list):
                        flat[name] = []
                    flat[name] += leaf if isinstance(leaf, list) else [leaf]
        else:
            flat[prefix + key] = value
    return flat


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return ELEMENT_MARK + ELEMENT_MARK.join(map(_text, value))
    if isinstance(value, dict):
        raise UnreadableFileError(
            "The JSON has an object where an item should be. Send lists of names, or objects that "
            'hold such a list, as in {"id": 1, "items": ["tea", "jam"]}.'
        )
    return "" if value is None else str(value).lower()


def _encoded(cells: list[Any], first_record: int) -> tuple[pa.Array, Any]:
    if not set(map(type, cells)) <= {str}:
        cells = list(map(_text, cells))
    try:
        encoded = pc.dictionary_encode(pa.array(cells, pa.large_string()))
    except UnicodeError as error:
        raise UnreadableFileError(
            f"A JSON string from record {first_record} on has half of a \\u pair: {ascii(error.args[1])[:80]}. Correct it."
        ) from None
    return encoded.dictionary, encoded.indices.to_numpy()


def _names(keys: Iterable[Any]) -> list[str]:
    return [_text(key).encode(errors="replace").decode().strip(PADDING) for key in keys]

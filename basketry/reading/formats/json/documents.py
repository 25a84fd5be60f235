"""Finding the records in a file that is one JSON value, as people and pandas shape it."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from basketry.reading.context import AmbiguousOptionsError, Reading
from basketry.reading.formats.json.records import (
    Record,
    is_item_counts,
    names_of,
    records_table,
    text_of,
)
from basketry.reading.guessing.cell_types import common_type, type_of
from basketry.reading.guessing.roles import is_known, role_of
from basketry.reading.tables.row_table import RowTable


def document_table(document: Record | list[Any], reading: Reading) -> RowTable:
    if isinstance(document, list):
        are_lists = any(isinstance(value, str) and "," in value for value in document)
        records = [{"items": value} for value in document] if are_lists else [document]
        return records_table([records], reading)
    if isinstance(document.get("columns"), list) and _is_list_of(document.get("data"), list):
        table = records_table([document["data"]], reading)
        return replace(table, header=names_of(document["columns"]))
    return records_table([_records(document, reading)], reading)


def _records(document: Record, reading: Reading) -> list[Any]:
    values = list(document.values())
    if wrapped := _wrapped_records(document):
        return wrapped
    if len(values) == 1 and isinstance(values[0], dict) and _are_nested(values[0]):
        return _records(values[0], reading)
    # pandas writes a column as an object too, with row numbers for keys.
    has_item_counts = any(
        is_item_counts(key, value) and "0" not in value for key, value in document.items()
    )
    if has_item_counts or not _are_nested(document):
        return [document]
    if not _keys_are_columns(document, reading):
        return [value if isinstance(value, dict) else {"items": value} for value in values]
    by_row = defaultdict[Any, Record](dict)
    for name, column in document.items():
        for row, value in column.items() if isinstance(column, dict) else enumerate(column):
            by_row[row][name] = value
    return list(by_row.values())


def _is_list_of(value: Any, *kinds: type) -> bool:
    return isinstance(value, list) and bool(value) and all(type(part) in kinds for part in value)


def _are_nested(document: Record) -> bool:
    values = list(document.values())
    return _is_list_of(values, list) or _is_list_of(values, dict)


def _wrapped_records(document: Record) -> list[Any] | None:
    """The one list in `{"baskets": [...]}`, unless the object is a record or holds columns."""
    lists = [value for value in document.values() if _is_list_of(value, list, dict)]
    if len(lists) != 1:
        return None
    for key, value in document.items():
        is_id = isinstance(value, str) and role_of(key) in ("id", "transaction")
        if is_id or (_is_list_of(value, str) and len(value) == len(lists[0])):
            return None
    return list(lists[0])


def _keys_are_columns(document: Record, reading: Reading) -> bool:
    """An object of lists or of objects has a key for each column, or for each transaction."""
    keys, values = list(document), list(document.values())
    keys_are_ids = all(type_of(key) != "word" and not is_known(key) for key in keys)
    if isinstance(values[0], dict):
        inner_are_ids = all(type_of(key) != "word" for key in values[0])
        if inner_are_ids != keys_are_ids:
            return inner_are_ids
    if len(set(map(len, values))) > 1:
        return False
    if isinstance(values[0], list):
        kinds = {common_type(list(map(text_of, column[:100]))) for column in values[:100]}
        if keys_are_ids or len(kinds) > 1 or kinds == {"flag"} or any(map(is_known, keys)):
            return not keys_are_ids
    if reading.options.header is not None:
        return reading.options.header
    doubt = "The object's keys may name columns or transactions"
    raise AmbiguousOptionsError(doubt, [{"header": True}, {"header": False}])

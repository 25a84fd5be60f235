"""An item a row, beside the columns that name its transaction. Rows come in any order."""

import numpy as np
import pyarrow.compute as pc

from app.domain.baskets import Baskets
from app.domain.errors import InvalidParameterError, UnreadableFileError
from workers.reading.columns import find_column
from workers.reading.context import Reading
from workers.reading.layouts.assembly import assemble, texts_as_items
from workers.reading.table import BLANK, Table, group


def read(table: Table, reading: Reading) -> Baskets:
    options = reading.read_as
    keys = [find_column(table, name, "transaction_column") for name in options.transaction_column]
    item = find_column(table, options.item_column or "", "item_column")
    if item in keys:
        raise InvalidParameterError("item_column and transaction_column name the same column.")
    key_codes, item_codes = np.array([table.column(key) for key in keys]), table.column(item)
    no_key, no_item = (key_codes == BLANK).any(axis=0), item_codes == BLANK
    reading.report("blank_keys", table.numbers[no_key])
    reading.report("blank_items", table.numbers[no_item & ~no_key])
    rows = np.flatnonzero(~(no_key | no_item))
    if not len(rows):
        raise UnreadableFileError("Every row has a blank transaction or item. Check the columns.")

    groups = np.zeros(len(rows), np.int32)
    for codes in key_codes:
        pairs = groups.astype(np.int64) << 32 | codes[rows]
        groups = pc.dictionary_encode(pairs).indices.to_numpy().copy()
    offsets, order = group(groups)
    rows = rows[order]
    starts, numbers = offsets[:-1], table.numbers[rows]
    grouped = Table(starts, offsets[1:], numbers[starts], item_codes[rows], table.texts)
    return assemble(grouped, texts_as_items(table), table.texts, reading, numbers)

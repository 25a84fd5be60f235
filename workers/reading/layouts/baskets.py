"""A transaction a row, ragged or padded."""

import numpy as np

from app.domain.baskets import Baskets
from workers.reading.columns import chosen_columns
from workers.reading.context import Reading
from workers.reading.layouts.assembly import NO_ITEM, assemble, texts_as_items
from workers.reading.table import Table


def read(table: Table, reading: Reading) -> Baskets:
    of_column = np.where(chosen_columns(table, reading.read_as), 0, NO_ITEM).astype(np.int32)
    return assemble(table, texts_as_items(table, of_column), table.texts, reading)

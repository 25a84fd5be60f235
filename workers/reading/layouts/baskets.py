"""A transaction a row, ragged or padded."""

import numpy as np
import pyarrow.compute as pc

from app.domain.errors import UnreadableFileError
from app.domain.lines import Lines
from workers.reading.columns import chosen_columns
from workers.reading.context import Reading
from workers.reading.layouts.assembly import NO_ITEM, assemble, texts_as_items
from workers.reading.table import ELEMENT_MARK, Table


def read(table: Table, reading: Reading) -> Lines:
    of_column = np.where(chosen_columns(table, reading.read_as), 0, NO_ITEM).astype(np.int32)
    lines, _ = assemble(table, texts_as_items(table, of_column), table.texts, reading)
    if pc.starts_with(lines.names, ELEMENT_MARK).true_count:
        raise UnreadableFileError(
            "The file has a list where an item should be. Send baskets of plain names, or name the "
            "column of lists with items_column."
        )
    return lines

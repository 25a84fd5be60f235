"""An item a column, whose cells are flags or quantities."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.domain.errors import UnreadableFileError
from app.domain.lines import Lines
from app.domain.values import MISSING, among, numbers
from workers.reading.columns import cell_error, each_chosen, labels
from workers.reading.context import Reading
from workers.reading.kinds import FALSE, TRUE
from workers.reading.layouts.assembly import NO_ITEM, Meaning, assemble
from workers.reading.table import Table


def read(table: Table, reading: Reading) -> Lines:
    """A cell that is true, or above 0, puts its column's name in the basket."""
    options = reading.read_as
    chosen = each_chosen(table, options)
    column_labels = labels(table.header or (), len(chosen))
    quantities = numbers(table.texts)[0]
    present, absent = (
        among(table.texts, frozenset(map(str.lower, words)))
        for words in (options.present or TRUE, options.absent)
    )
    present = (present | (quantities > 0)) & ~absent
    unread = np.isnan(quantities) & ~(present | absent | among(table.texts, FALSE | MISSING))
    if (column := table.first_column_with(unread, chosen)) >= 0:
        skip = f"skip_columns={column_labels[column]}"
        problem = f"which is no flag or quantity. Send it as present or absent, or send {skip}"
        raise cell_error(table, column, unread[table.column(column)], problem)

    names = [*(table.header or column_labels)]
    names += [""] * (len(chosen) - len(names))
    unnamed = chosen & np.array([not name for name in names])
    if (column := table.first_column_with(present, unnamed)) >= 0:
        raise UnreadableFileError(
            f"Column {column + 1} has no name to give its item. Name it, or send "
            f"skip_columns={column_labels[column]}."
        )
    encoded = pc.dictionary_encode(pa.array(names, pa.large_string()))
    meaning = Meaning(
        of_text=np.where(present, 0, NO_ITEM).astype(np.int32),
        of_column=np.where(chosen, encoded.indices.to_numpy(), NO_ITEM).astype(np.int32),
    )
    return assemble(table, meaning, encoded.dictionary, reading)[0]

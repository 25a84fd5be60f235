"""The item names that some rows use."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Flags
from basketry.errors import UnfitFormatError
from basketry.results.columns import flatten
from basketry.results.view import View


def recode_items(batch: pa.RecordBatch, sets: Sequence[str]) -> tuple[pa.RecordBatch, pa.Array]:
    """The batch, recoded to refer to only the items that it uses, and those items' old codes."""
    if not sets:
        return batch, pa.array([], pa.int32())
    flattened = {name: flatten(batch[name]) for name in sets}
    used = pc.unique(np.concatenate([codes for codes, _ in flattened.values()]))
    for name, (codes, offsets) in flattened.items():
        recoded = pa.ListArray.from_arrays(offsets, pc.index_in(codes, used))
        batch = batch.set_column(batch.schema.get_field_index(name), name, recoded)
    return batch, used


def reject_unwritable_names(view: View, pattern: str, obstacle: str) -> Flags:
    """Raises if a selected row has a name that matches. Otherwise, flags the names that match."""
    names = view.table.names
    unfit = np.asarray(pc.match_substring_regex(names, pattern), np.bool_)
    for batch in view.unsorted_batches(view.columns.sets) if unfit.any() else ():
        for column in view.columns.sets:
            codes, _ = flatten(batch[column])
            if len(used := codes[unfit[codes]]):
                raise UnfitFormatError(
                    f"The item {names[used[0]].as_py()[:80]!r} holds {obstacle} cannot express. "
                    "Download csv, jsonl or parquet, or mine again with it in exclude_items."
                )
    return unfit

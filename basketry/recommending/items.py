"""A job's items: those in its rules, then the rest of its data set's."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from basketry.arrays import Int64s
from basketry.data.names import NameIndex
from basketry.results.columns import SIDES, flatten
from basketry.results.stored_table import StoredTable

# What Python needs for an item besides its text: its strings, and their places in dictionaries.
_BYTES_PER_ITEM = 400
# Small batches release the GIL often, so that loading does not stall requests.
_STRINGS_AT_ONCE = 256


class Items:
    def __init__(self, table: StoredTable) -> None:
        names = all_names(table)
        self.names = _as_strings(names)
        self.named_in_tables = len(table.names)
        self.labels = None
        self.nbytes = 3 * names.nbytes + _BYTES_PER_ITEM * len(names)
        if (labels := all_labels(table)) is not None:
            self.labels = _as_strings(labels)
            self.nbytes += labels.nbytes
        self._index = NameIndex(names, exact=table.has_exact_names)

        stored = table.item_counts()
        self.counts = _estimate_counts(table) if stored is None else np.asarray(stored, np.int64)
        self.is_offerable = np.ones(len(names), np.bool_) if stored is None else self.counts > 0
        """False for those of `add_items`, which are stored with a count of 0."""
        order = np.argsort(-self.counts, kind="stable")
        self.popular = order[: np.count_nonzero(self.counts)].astype(np.int32)
        """The items of the job's baskets, the commonest first."""

    def codes(self, names: Sequence[str]) -> list[int]:
        """-1 for a name that is not known."""
        return self._index.find(names)


def all_names(table: StoredTable) -> pa.LargeStringArray:
    return pa.concat_arrays([table.names, table.unused_names()])


def all_labels(table: StoredTable) -> pa.LargeStringArray | None:
    return None if table.labels is None else pa.concat_arrays([table.labels, table.unused_labels()])


def _as_strings(texts: pa.LargeStringArray) -> NDArray[np.object_]:
    strings = np.empty(len(texts), np.object_)
    for start in range(0, len(texts), _STRINGS_AT_ONCE):
        some = slice(start, start + _STRINGS_AT_ONCE)
        strings[some] = texts[some].to_numpy(zero_copy_only=False)
    return strings


def _estimate_counts(table: StoredTable) -> Int64s:
    """Lower bounds on the items' counts, from the rules, for a result stored without counts."""
    counts = np.zeros(len(table.names), np.int64)
    for chunk in range(len(table.chunk_rows)):
        for side in SIDES:
            rules = table.read(chunk, [side, f"{side}_count"])
            codes, offsets = flatten(rules[side])
            of_sides = rules[f"{side}_count"].to_numpy().astype(np.int64)
            np.maximum.at(counts, codes, np.repeat(of_sides, np.diff(offsets)))
    return counts

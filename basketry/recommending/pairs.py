"""A recommender job's rules, each from one item to another and with a weight to add up.

They are stored in the order that an index needs. So they are held as flat columns, which take far
less memory than other rules do, and load fast enough not to hold up a shop's calls.
"""

from collections.abc import Iterator

import numpy as np

from basketry.arrays import Int32s, offsets_of
from basketry.recommending.index import Index
from basketry.recommending.items import Items
from basketry.recommending.records import Record, as_records, in_slices
from basketry.results import measures
from basketry.results.columns import COUNTS, SIDES, flatten, labels_of
from basketry.results.measures import USUAL_MEASURES, Counts
from basketry.results.stored import StoredTable


class Pairs:
    adds_up = True

    def __init__(self, table: StoredTable, items: Items) -> None:
        self._items, self._transactions = items, table.transactions
        rules = sum(table.chunk_rows)
        # The counts of the two sides are those of their items.
        numbers = [name for name in table.columns if name not in (*SIDES, *COUNTS[1:])]
        self._numbers = {n: np.empty(rules, np.int32 if n == "count" else float) for n in numbers}
        partners, sizes = np.empty(rules, np.int32), np.zeros(len(items.names), np.int64)
        end = 0
        for chunk, rows in enumerate(table.chunk_rows):
            batch, start, end = table.read(chunk, [*SIDES, *numbers]), end, end + rows
            sizes += np.bincount(flatten(batch["antecedent"])[0], minlength=len(sizes))
            partners[start:end] = flatten(batch["consequent"])[0]
            for name, column in self._numbers.items():
                column[start:end] = batch[name]

        starts, each = np.arange(len(sizes) + 1), np.arange(len(sizes), dtype=np.int32)
        self.index = Index(
            filed_starts=starts,
            filed=each,
            steps=sizes,
            needed_starts=starts,
            needed=each,
            offer_starts=offsets_of(sizes),
            offered=partners,
            scores=self._numbers["weight"],
            rows=np.arange(rules, dtype=np.int32),
        )
        others = (column for name, column in self._numbers.items() if name != "weight")
        self.nbytes = self.index.nbytes + sum(column.nbytes for column in others)

    def indexes(self) -> Iterator[Index]:
        yield self.index

    def records(self, rows: Int32s) -> Iterator[Record]:
        for some in in_slices(len(rows)):
            yield from self._records(rows[some])

    def _records(self, rows: Int32s) -> list[Record]:
        items, index = self._items, self.index
        codes = np.array([index.offer_starts.searchsorted(rows, "right") - 1, index.offered[rows]])
        stored = {name: column[rows] for name, column in self._numbers.items()}
        left, right = items.counts[codes]
        counts = Counts(stored.pop("count").astype(np.int64), left, right, self._transactions)
        sets = codes[..., np.newaxis]
        columns = {
            **dict(zip(SIDES, items.names[sets], strict=True)),
            **dict(zip(COUNTS, (counts.both, left, right), strict=True)),
            "support": measures.support(counts.both, counts.transactions),
            **{name: measure(counts) for name, measure in USUAL_MEASURES.items()},
            **stored,
        }
        if items.labels is not None:
            columns |= zip(map(labels_of, SIDES), items.labels[sets], strict=True)
        return as_records({name: column.tolist() for name, column in columns.items()})

"""Any job's rules, of which an item's best one gives its score."""

from collections.abc import Iterator
from itertools import pairwise

import pyarrow as pa

from basketry.arrays import Int32s
from basketry.recommending.index import Index, build
from basketry.recommending.items import Items
from basketry.recommending.records import Record, as_records, in_slices
from basketry.results.columns import SIDES, flatten, labels_of
from basketry.results.query import RuleQuery
from basketry.results.stored import StoredTable
from basketry.results.view import View


class Rules:
    """Over `most_held` rules are not kept, but read a chunk at a time whenever they are needed."""

    adds_up = False

    def __init__(self, table: StoredTable, items: Items, measure: str, most_held: float) -> None:
        self._view, self._items = View(table, RuleQuery(measures=[measure])), items
        self._score = self._view.shown[measure]
        self._segments = table.segments
        self._held: pa.RecordBatch | None = None
        self.index: Index | None = None
        self.nbytes = 0
        if 0 < sum(table.chunk_rows) <= most_held:
            self._held = pa.concat_batches(list(self._view.batches()))
            self.index = self._indexed(self._held, 0)
            self.nbytes = self._held.nbytes + self.index.nbytes

    def indexes(self) -> Iterator[Index]:
        if self.index is not None:
            yield self.index
            return
        for chunk, first_row in zip(self._view.batches(), self._view.chunk_starts, strict=False):
            yield self._indexed(chunk, first_row)

    def records(self, rows: Int32s) -> Iterator[Record]:
        view = self._view
        rules = (
            view.fetch(rows, view.table.columns) if self._held is None else self._held.take(rows)
        )
        for some in in_slices(len(rows)):
            yield from self._records(rules[some])

    def _indexed(self, rules: pa.RecordBatch, first_row: int) -> Index:
        return build(rules, self._score.compute(rules), len(self._items.names), first_row)

    def _records(self, rules: pa.RecordBatch) -> list[Record]:
        view, items = self._view, self._items
        sides, labels = {}, {}
        for side in SIDES:
            codes, offsets = flatten(rules[side])
            spans = list(pairwise(offsets.tolist()))
            names = items.names[codes].tolist()
            sides[side] = [names[start:end] for start, end in spans]
            if items.labels is not None:
                own = items.labels[codes].tolist()
                labels[labels_of(side)] = [own[start:end] for start, end in spans]
        numbers = {name: column.compute(rules).tolist() for name, column in view.shown.items()}
        if "segment" in numbers:
            numbers["segment"] = [self._segments[number] for number in numbers["segment"]]
        return as_records(sides | numbers | labels)

"""A job's rules, loaded for recommending: as indexes to score with, and as records to show.

A record is a row as a dictionary. The writers of downloads take too long to start for ten rules.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from basketry.arrays import Flags, Int32s, offsets_of
from basketry.kernels.sets import Sets
from basketry.recommending.indexing import RuleIndex, build_index
from basketry.recommending.items import Items
from basketry.results import measures
from basketry.results.columns import COUNTS, SIDES, flatten, labels_of
from basketry.results.measures import DEFAULT_MEASURES, RuleCounts
from basketry.results.query import RuleQuery
from basketry.results.stored_table import StoredTable
from basketry.results.view import View

Record = dict[str, Any]

# Making and writing records holds the GIL, so many are done a few milliseconds at a time.
RECORDS_AT_ONCE = 1000


def as_records(columns: dict[str, list[Any]]) -> list[Record]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def in_slices(length: int, step: int = RECORDS_AT_ONCE) -> Iterator[slice]:
    return (slice(start, start + step) for start in range(0, length, step))


class Floor(NamedTuple):
    """Only rules with at least `least` in each of these columns are used."""

    least: int
    columns: Sequence[str]

    def is_met(self, rules: pa.RecordBatch) -> Flags:
        flags: Flags = np.all([rules[n].to_numpy() >= self.least for n in self.columns], axis=0)
        return flags


class MeasuredRules:
    """Any job's rules. An item's score is the best `measure` of a rule that suggests it.

    If there are over `max_rules` rules, they are read a chunk at a time for each request.
    """

    adds_up = False

    def __init__(
        self, table: StoredTable, items: Items, measure: str, max_rules: float, floor: Floor | None
    ) -> None:
        self._floor = floor
        self._view, self._items = View(table, RuleQuery(measures=[measure])), items
        self._score = self._view.shown[measure]
        self._segments = table.segments
        self._held: pa.RecordBatch | None = None
        self.index: RuleIndex | None = None
        self.nbytes = 0
        if 0 < sum(table.chunk_rows) <= max_rules:
            self._held = pa.concat_batches(list(self._view.batches()))
            self.index = self._indexed(self._held, 0)
            self.nbytes = self._held.nbytes + self.index.nbytes

    def indexes(self) -> Iterator[RuleIndex]:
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

    def _indexed(self, rules: pa.RecordBatch, first_row: int) -> RuleIndex:
        is_left_out = ~self._floor.is_met(rules) if self._floor else None
        scores = self._score.compute(rules)
        return build_index(rules, scores, len(self._items.names), first_row, is_left_out)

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


class WeightedPairs:
    """A recommender job's rules, each from one item to another and with a weight to add up.

    They are stored in the index's order, so they load quickly and as compact columns.
    """

    adds_up = True

    def __init__(self, table: StoredTable, items: Items, floor: Floor | None) -> None:
        self._items, self._transactions = items, table.transactions
        is_used = None
        if floor:
            chunks = range(len(table.chunk_rows))
            is_used = [floor.is_met(table.read(chunk, floor.columns)) for chunk in chunks]
        rules = sum(table.chunk_rows) if is_used is None else int(sum(map(np.sum, is_used)))
        # The counts of the two sides are those of their items.
        numbers = [name for name in table.columns if name not in (*SIDES, *COUNTS[1:])]
        self._numbers = {
            name: np.empty(rules, np.int32 if name in ("count", "customers") else float)
            for name in numbers
        }
        partners, sizes = np.empty(rules, np.int32), np.zeros(len(items.names), np.int64)
        end = 0
        for chunk in range(len(table.chunk_rows)):
            batch = table.read(chunk, [*SIDES, *numbers])
            if is_used is not None:
                batch = batch.filter(is_used[chunk])
            start, end = end, end + len(batch)
            sizes += np.bincount(flatten(batch["antecedent"])[0], minlength=len(sizes))
            partners[start:end] = flatten(batch["consequent"])[0]
            for name, column in self._numbers.items():
                column[start:end] = batch[name]

        # Antecedent `i` is item `i` alone, and is listed under that item.
        single_items = Sets(np.arange(len(sizes) + 1), np.arange(len(sizes), dtype=np.int32))
        self.index = RuleIndex(
            by_item=single_items,
            steps=sizes,
            antecedents=single_items,
            offer_starts=offsets_of(sizes),
            offered=partners,
            scores=self._numbers["weight"],
            rows=np.arange(rules, dtype=np.int32),
        )
        others = (column for name, column in self._numbers.items() if name != "weight")
        self.nbytes = self.index.nbytes + sum(column.nbytes for column in others)

    def indexes(self) -> Iterator[RuleIndex]:
        yield self.index

    def records(self, rows: Int32s) -> Iterator[Record]:
        for some in in_slices(len(rows)):
            yield from self._records(rows[some])

    def _records(self, rows: Int32s) -> list[Record]:
        items, index = self._items, self.index
        codes = np.array([index.offer_starts.searchsorted(rows, "right") - 1, index.offered[rows]])
        stored = {name: column[rows] for name, column in self._numbers.items()}
        left, right = items.counts[codes]
        counts = RuleCounts(stored.pop("count").astype(np.int64), left, right, self._transactions)
        sets = codes[..., np.newaxis]
        columns = {
            **dict(zip(SIDES, items.names[sets], strict=True)),
            **dict(zip(COUNTS, (counts.both, left, right), strict=True)),
            "support": measures.support(counts.both, counts.transactions),
            **{name: measure(counts) for name, measure in DEFAULT_MEASURES.items()},
            **stored,
        }
        if items.labels is not None:
            columns |= zip(map(labels_of, SIDES), items.labels[sets], strict=True)
        return as_records({name: column.tolist() for name, column in columns.items()})

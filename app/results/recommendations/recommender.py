"""A job's rules, made ready to suggest items."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa

from app.domain.abandonment import stop_if_abandoned
from app.domain.selection import offsets_of
from app.domain.tables import StoredTable
from app.kernels.jit import Int32s, Int64s
from app.results.columns import Numbers
from app.results.query import RuleQuery
from app.results.recommendations.index import Index, build
from app.results.recommendations.items import Items
from app.results.recommendations.scoring import (
    Queries,
    Suggestions,
    fill_with,
    marks_for,
    no_suggestions,
    rank,
)
from app.results.view import View

# About 20 ms of work. Between two such, a request can find that its client has left.
_STEPS_AT_ONCE = 10_000_000


def queries_of(sizes: Numbers | Sequence[int], codes: Numbers) -> Queries:
    """Baskets of these sizes, from their items end to end. A code of -1 is left out."""
    keys = (np.repeat(np.arange(len(sizes)) << 32, sizes) | codes)[codes >= 0]
    keys.sort()
    is_new = np.ones(len(keys), np.bool_)
    np.not_equal(keys[1:], keys[:-1], out=is_new[1:])
    keys = keys[is_new]
    return Queries(keys.searchsorted(np.arange(len(sizes) + 1) << 32), keys.astype(np.int32))


class Recommender:
    """Scores an item by its best rule's `measure`; with none, a recommender's weights add up.

    A table of over `most_held` rules is not kept, but read a chunk at a time whenever it is asked.
    Sums need all their rules at once, so they are always kept.
    """

    def __init__(self, table: StoredTable, measure: str | None, most_held: float = np.inf) -> None:
        self._adds_up = measure is None and table.kind == "rules" and "weight" in table.columns
        self.view = View(table, RuleQuery(measures=[measure] if measure else []))
        self._score = self.view.shown["weight" if self._adds_up else measure or "confidence"]
        self.items = Items(table)
        self.nbytes = self.items.nbytes
        self._rules: pa.RecordBatch | None = None
        self._held: list[tuple[Index, Int64s]] | None = None
        if not table.chunk_rows:
            self._held = []
        elif self._adds_up or sum(table.chunk_rows) <= most_held:
            self._rules = pa.concat_batches(list(self.view.batches()))
            self._held = [self._indexed(self._rules, 0)]
            self.nbytes += self._rules.nbytes + sum(part.nbytes for part in self._held[0])

    def steps(self, queries: Queries) -> float:
        """A bound on the work that these baskets take. It is infinite if Redis has to be asked."""
        if self._held is None:
            return np.inf
        return sum(int(steps[queries.items].sum()) for _, steps in self._held)

    def suggest(
        self,
        queries: Queries,
        limit: int,
        *,
        exclude: Sequence[str] = (),
        fill: bool = False,
        by_rules: bool = True,
    ) -> Suggestions:
        """With `fill`, the commonest items follow those that the rules suggest."""
        item_count, excluded = len(self.items.names), self.items.codes(exclude)
        found = no_suggestions(len(queries.starts) - 1, min(limit, item_count))
        marks = marks_for(item_count, excluded[excluded >= 0])
        for index, steps in self._indexes() if by_rules else ():
            for first, end in _runs(queries, steps):
                stop_if_abandoned()
                some = Queries(queries.starts[first : end + 1], queries.items)
                rank(index, some, marks, found.between(first, end), adds_up=self._adds_up)
        if fill:
            fill_with(self.items.popular, queries, marks, found.items)
        return found

    def cited(self, rows: Int32s) -> pa.RecordBatch:
        """The rules in these rows, of which there must be one at least."""
        if self._rules is None:
            return self.view.fetch(rows, self.view.table.columns)
        return self._rules.take(rows)

    def _indexes(self) -> Iterator[tuple[Index, Int64s]]:
        if self._held is not None:
            return iter(self._held)
        table = self.view.table
        return (
            self._indexed(table.read(chunk, table.columns), first_row)
            for chunk, first_row in enumerate(self.view.chunk_starts[:-1])
        )

    def _indexed(self, rules: pa.RecordBatch, first_row: int) -> tuple[Index, Int64s]:
        index = build(rules, self._score.compute(rules), len(self.items.names), first_row)
        return index, index.steps_by_item()


def _runs(queries: Queries, steps: Int64s) -> Iterator[tuple[int, int]]:
    """The baskets in runs of about _STEPS_AT_ONCE, each as its first and its end."""
    cuts = []
    if (baskets := len(queries.starts) - 1) > 1:
        done = offsets_of(steps[queries.items])[queries.starts[:-1]]
        cuts = (np.flatnonzero(np.diff(done // _STEPS_AT_ONCE)) + 1).tolist()
    return pairwise([0, *cuts, baskets])

"""A job's rules, made ready to suggest items."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from basketry.arrays import Int64s, offsets_of
from basketry.cancellation import stop_if_abandoned
from basketry.recommending.items import Items
from basketry.recommending.pairs import Pairs
from basketry.recommending.rules import Rules
from basketry.recommending.scoring import (
    Queries,
    Suggestions,
    fill_with,
    marks_for,
    no_suggestions,
    rank,
)
from basketry.results.columns import Numbers
from basketry.results.stored import StoredTable

# About 20 ms of work. Between two such, a request can find that its client has left.
_STEPS_AT_ONCE = 10_000_000


def queries_of(sizes: Numbers, codes: Numbers) -> Queries:
    """Baskets of these sizes, from their items end to end. A code of -1 is left out."""
    keys = (np.repeat(np.arange(len(sizes)) << 32, sizes) | codes)[codes >= 0]
    keys.sort()
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return Queries(keys.searchsorted(np.arange(len(sizes) + 1) << 32), keys.astype(np.int32))


class Recommender:
    """Scores an item by its best rule's `measure`; with none, a recommender's weights add up."""

    def __init__(self, table: StoredTable, measure: str | None, most_held: float = np.inf) -> None:
        self.items = Items(table)
        self.rules: Pairs | Rules = (
            Pairs(table, self.items)
            if measure is None and table.kind == "rules" and "weight" in table.columns
            else Rules(table, self.items, measure or "confidence", most_held)
        )
        self.nbytes = self.items.nbytes + self.rules.nbytes

    def steps(self, queries: Queries) -> float:
        """A bound on the work that these baskets take. It is infinite if Redis has to be asked."""
        index = self.rules.index
        return np.inf if index is None else int(index.steps[queries.items].sum())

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
        item_count = len(self.items.names)
        found = no_suggestions(len(queries.starts) - 1, min(limit, item_count))
        marks = marks_for(item_count, [code for code in self.items.codes(exclude) if code >= 0])
        for index in self.rules.indexes() if by_rules else ():
            for first, end in _runs(queries, index.steps):
                stop_if_abandoned()
                some = Queries(queries.starts[first : end + 1], queries.items)
                rank(index, some, marks, found.of(slice(first, end)), adds_up=self.rules.adds_up)
        if fill:
            fill_with(self.items.popular, queries, marks, found.items)
        return found


def _runs(queries: Queries, steps: Int64s) -> Iterator[tuple[int, int]]:
    """The baskets in runs of about _STEPS_AT_ONCE, each as its first and its end."""
    cuts = []
    if (baskets := len(queries.starts) - 1) > 1:
        done = offsets_of(steps[queries.items])[queries.starts[:-1]]
        cuts = (np.flatnonzero(np.diff(done // _STEPS_AT_ONCE)) + 1).tolist()
    return pairwise([0, *cuts, baskets])

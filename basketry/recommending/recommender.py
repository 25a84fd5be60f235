"""A job's rules, made ready to suggest items."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from basketry.arrays import Int64s, offsets_of
from basketry.cancellation import stop_if_abandoned
from basketry.kernels.sets import Sets
from basketry.recommending.items import Items
from basketry.recommending.loaded_rules import MeasuredRules, WeightedPairs
from basketry.recommending.scoring import Suggestions, fill_popular, new_marks, no_suggestions, rank
from basketry.results.columns import NumberArray
from basketry.results.stored_table import StoredTable

# About 20 ms of work. After each such batch, a request checks whether its client has left.
_STEPS_AT_ONCE = 10_000_000


def make_queries(sizes: NumberArray, codes: NumberArray) -> Sets:
    """Baskets of these sizes, from their items end to end. A code of -1 is left out."""
    # One sort orders all baskets: a key has the basket in its high half and the code in its low.
    keys = (np.repeat(np.arange(len(sizes)) << 32, sizes) | codes)[codes >= 0]
    keys.sort()
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return Sets(keys.searchsorted(np.arange(len(sizes) + 1) << 32), keys.astype(np.int32))


class Recommender:
    """Scores an item by its best rule's `measure`; with none, a recommender's weights add up."""

    def __init__(self, table: StoredTable, measure: str | None, max_rules: float = np.inf) -> None:
        self.items = Items(table)
        self.rules: WeightedPairs | MeasuredRules = (
            WeightedPairs(table, self.items)
            if measure is None and table.kind == "rules" and "weight" in table.columns
            else MeasuredRules(table, self.items, measure or "confidence", max_rules)
        )
        self.nbytes = self.items.nbytes + self.rules.nbytes

    def steps(self, queries: Sets) -> float:
        """A bound on the work that these baskets take. It is infinite if Redis has to be asked."""
        index = self.rules.index
        return np.inf if index is None else int(index.steps[queries.codes].sum())

    def suggest(
        self,
        queries: Sets,
        limit: int,
        *,
        exclude: Sequence[str] = (),
        fill: bool = False,
        by_rules: bool = True,
    ) -> Suggestions:
        """With `fill`, the commonest items follow those that the rules suggest."""
        item_count = len(self.items.names)
        found = no_suggestions(len(queries.offsets) - 1, min(limit, item_count))
        marks = new_marks(item_count, [code for code in self.items.codes(exclude) if code >= 0])
        for index in self.rules.indexes() if by_rules else ():
            for first, end in _batches(queries, index.steps):
                stop_if_abandoned()
                batch = Sets(queries.offsets[first : end + 1], queries.codes)
                ranked = found.for_baskets(slice(first, end))
                rank(index, batch, marks, ranked, adds_up=self.rules.adds_up)
        if fill:
            fill_popular(self.items.popular, queries, marks, found.items)
        return found


def _batches(queries: Sets, steps: Int64s) -> Iterator[tuple[int, int]]:
    """The start and end of each batch of baskets that takes about _STEPS_AT_ONCE."""
    cuts = []
    if (baskets := len(queries.offsets) - 1) > 1:
        done = offsets_of(steps[queries.codes])[queries.offsets[:-1]]
        cuts = (np.flatnonzero(np.diff(done // _STEPS_AT_ONCE)) + 1).tolist()
    return pairwise([0, *cuts, baskets])

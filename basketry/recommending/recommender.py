"""A job's rules, made ready to suggest items."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from basketry.arrays import Flags, Int32s, Int64s, offsets_of
from basketry.cancellation import stop_if_abandoned
from basketry.data.conditions import Condition
from basketry.errors import InvalidParameterError
from basketry.kernels.sets import Sets
from basketry.recommending.extras import Extras, is_recommender
from basketry.recommending.histories import Histories
from basketry.recommending.indexing import RuleIndex, empty_index
from basketry.recommending.items import Items
from basketry.recommending.loaded_rules import Floor, MeasuredRules, WeightedPairs
from basketry.recommending.scoring import Suggestions, fill_popular, new_marks, no_suggestions, rank
from basketry.recommending.weighted_sets import WeightedSets, no_weighted_sets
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
    """Scores an item by its best rule's `measure`; with none, a recommender's weights add up.

    With `min_customers`, it uses only the rules that rest on so many customers, or baskets if the
    rules have no `customers`. It then has no histories, and its fallback and columns know only the
    items that those rules offer.
    """

    def __init__(
        self,
        table: StoredTable,
        measure: str | None,
        max_rules: float = np.inf,
        min_customers: int = 0,
    ) -> None:
        _refuse_avoiding_pairs(table)
        self.items, extras = Items(table), Extras(table)
        floor = Floor(min_customers, _evidence_columns(table, extras)) if min_customers else None
        self.rules: WeightedPairs | MeasuredRules = (
            WeightedPairs(table, self.items, floor)
            if measure is None and is_recommender(table)
            else MeasuredRules(table, self.items, measure or "confidence", max_rules, floor)
        )
        self.counts_customers = "customers" in table.columns
        self.columns = extras.item_columns()
        self._histories = extras.histories() if self.rules.adds_up and not floor else None
        self._popular = self.items.popular
        if floor:
            is_offered = np.zeros(len(self.items.names), np.bool_)
            for index in self.rules.indexes():
                is_offered[index.offered] = True
            self._popular = self._popular[is_offered[self._popular]]
            self.columns = self.columns.blank_but_for(is_offered)
        parts = self.items, self.rules, self.columns, self._histories
        self.nbytes = sum(part.nbytes for part in parts if part is not None)

    @property
    def histories(self) -> Histories:
        if self._histories is None:
            raise InvalidParameterError(
                "Only a recommender that was made with personal=true knows its customers, and "
                "their purchases count only if no measure is sent."
            )
        return self._histories

    def steps(self, queries: Sets) -> float:
        """A bound on the work that these baskets take. It is infinite if Redis has to be asked."""
        index = self.rules.index
        return np.inf if index is None else int(index.steps[queries.codes].sum())

    def allowed_items(
        self, exclude: Sequence[str], only: Sequence[str] | None, where: Sequence[Condition]
    ) -> Flags:
        """By item, whether a request lets it be suggested."""
        # The extra place takes the code -1 of an unknown name.
        is_allowed = np.full(len(self.items.names) + 1, only is None)
        is_allowed[self.items.codes(only or ())] = True
        is_allowed[self.items.codes(exclude)] = False
        for condition in where:
            passes = self.columns.passing(condition)
            is_allowed[: len(passes)] &= passes
        return is_allowed[:-1]

    def suggest(
        self,
        queries: Sets,
        limit: int,
        *,
        is_allowed: Flags | None = None,
        customers: Int32s | None = None,
        fill: bool = False,
    ) -> Suggestions:
        """`customers` has each basket's number in the histories, or -1.

        With `fill`, the commonest items follow those that are suggested.
        """
        own = no_weighted_sets(len(queries.offsets) - 1)
        if customers is not None:
            own = self.histories.offers(customers, queries)
        return self._ranked(self.rules.indexes(), queries, own, limit, is_allowed, fill=fill)

    def commonest(self, queries: Sets, limit: int, customers: Int32s | None = None) -> Suggestions:
        """With no rules: each basket's customer's own commonest items, and then everyone's."""
        if customers is None:
            return self._ranked((), queries, no_weighted_sets(0), limit, None, fill=True)
        own = self.histories.commonest(customers, self.items.counts)
        no_rules = empty_index(len(self.items.names))
        return self._ranked([no_rules], queries, own, limit, None, fill=True)

    def _ranked(
        self,
        indexes: Iterable[RuleIndex],
        queries: Sets,
        own: WeightedSets,
        limit: int,
        is_allowed: Flags | None,
        *,
        fill: bool,
    ) -> Suggestions:
        item_count = len(self.items.names)
        found = no_suggestions(len(queries.offsets) - 1, min(limit, item_count))
        offerable = self.items.is_offerable
        marks = new_marks(offerable.copy() if is_allowed is None else is_allowed & offerable)
        for index in indexes:
            for first, end in _batches(queries, index.steps):
                stop_if_abandoned()
                batch = Sets(queries.offsets[first : end + 1], queries.codes)
                own_batch = own._replace(offsets=own.offsets[first : end + 1])
                ranked = found.for_baskets(slice(first, end))
                rank(index, batch, own_batch, marks, ranked, adds_up=self.rules.adds_up)
        if fill:
            popular = self._popular
            # Otherwise each of many baskets would pass over all that a filter leaves out.
            if is_allowed is not None and len(found.items) > 1:
                popular = popular[is_allowed[popular]]
            fill_popular(popular, queries, marks, found.items)
        return found


def _refuse_avoiding_pairs(table: StoredTable) -> None:
    are_findings = "excess" in table.columns and table.chunk_rows
    if are_findings and table.read(0, ["excess"])["excess"][0].as_py() < 0:
        raise avoiding_pairs_error()


def avoiding_pairs_error() -> InvalidParameterError:
    return InvalidParameterError(
        "These are pairs that avoid each other, from direction=negative, so nothing is recommended "
        "from them. For what can replace an item, make a recommender with goal=substitutes."
    )


def _evidence_columns(table: StoredTable, extras: Extras) -> list[str]:
    if "customers" in table.columns:
        return ["customers"]
    # Substitutes seldom meet. Their rule rests on the baskets of each.
    return ["antecedent_count", "consequent_count"] if extras.goal == "substitutes" else ["count"]


def _batches(queries: Sets, steps: Int64s) -> Iterator[tuple[int, int]]:
    """The start and end of each batch of baskets that takes about _STEPS_AT_ONCE."""
    cuts = []
    if (baskets := len(queries.offsets) - 1) > 1:
        done = offsets_of(steps[queries.codes])[queries.offsets[:-1]]
        cuts = (np.flatnonzero(np.diff(done // _STEPS_AT_ONCE)) + 1).tolist()
    return pairwise([0, *cuts, baskets])

"""A job's itemsets at one threshold: choose the bounds, search, order and condense."""

from dataclasses import dataclass
from fractions import Fraction
from math import ceil

import numpy as np

from basketry.arrays import Int64s
from basketry.data.baskets import Baskets
from basketry.kernels.constants import END
from basketry.mining.condense import condense, keep_true_generators
from basketry.mining.database import ItemFacts, constraints_of, narrowed_database
from basketry.mining.dhp.miner import dhp_tree
from basketry.mining.ordered_sets import OrderedSets, code_type
from basketry.mining.ordering import RequiredItems, sort_itemsets
from basketry.mining.parameters import Algorithm, MiningParameters
from basketry.mining.rows import RankedRows, encode_rows
from basketry.mining.summary import Compression
from basketry.mining.tree import CLOSED, FREQUENT, GENERATORS, MAXIMAL, TARGETS, Bounds, Tree
from basketry.mining.vbm.miner import Search
from basketry.resources import Resources


@dataclass(frozen=True)
class Itemsets:
    sets: OrderedSets
    # The item behind each code.
    items: Int64s
    min_count: int
    compression: Compression


def _algorithm_for(parameters: MiningParameters) -> Algorithm:
    if parameters.algorithm != "auto":
        return parameters.algorithm
    # Single items need no vectors. From pairs on, VBM is the faster on all data measured.
    only_items = parameters.max_length == 1 and parameters.target == "frequent"
    return "dhp" if only_items and parameters.shards == 1 else "vbm"


class Miner:
    def __init__(
        self, baskets: Baskets, parameters: MiningParameters, resources: Resources, facts: ItemFacts
    ) -> None:
        self.baskets, self.parameters, self.resources, self._facts = (
            baskets,
            parameters,
            resources,
            facts,
        )
        self.added = facts.added
        self.constraints = constraints_of(baskets, parameters, facts)
        self.database = narrowed_database(baskets, self.constraints)
        self.target = TARGETS[parameters.target]
        self.algorithm = _algorithm_for(parameters)
        # The items that need a code even if they are in no itemset.
        self.extra_items: Int64s = self.database.required

    def with_parameters(self, **parameters: object) -> "Miner":
        changed = self.parameters.model_copy(update=parameters)
        return Miner(self.baskets, changed, self.resources, self._facts)

    @property
    def min_count(self) -> int:
        """What `min_count` or `min_support` asks for, and else 1."""
        by_support = ceil(Fraction(self.parameters.min_support or 0) * self.baskets.transactions)
        return self.parameters.min_count or max(1, by_support)

    @property
    def searched_target(self) -> int:
        """A search would close a set with its products' categories, which no set may hold."""
        return FREQUENT if self.added and self.target in (CLOSED, MAXIMAL) else self.target

    @property
    def _is_condensed_afterwards(self) -> bool:
        is_searched_for = self.algorithm == "vbm" and self.target == self.searched_target
        return self.target == GENERATORS or not (self.target == FREQUENT or is_searched_for)

    def bounds(self, min_count: int) -> Bounds:
        """The search's lengths leave out the required items, and give `condense` one more."""
        required = len(self.database.required)
        shortest = self.parameters.min_length - required
        longest = (self.parameters.max_length or END) - required
        if self.target == GENERATORS:
            shortest -= 1
        elif self._is_condensed_afterwards:
            longest += 1
        budget = self.resources.max_itemsets
        return Bounds(self.searched_target, min_count, shortest, longest, budget)

    def find(self, bounds: Bounds) -> Itemsets:
        return self.finish(self._tree(bounds), bounds)

    def search(self, bounds: Bounds) -> Search:
        frequent = self.database.frequent(bounds.min_count)
        rows, counts = self._rows(frequent)
        transactions = self.database.baskets.transactions
        as_published = self.parameters.as_published
        return Search(rows, counts, transactions, bounds, np.arange(frequent), as_published)

    def _tree(self, bounds: Bounds) -> Tree:
        if self.algorithm == "vbm":
            return self.search(bounds).tree(self.resources)
        database, as_published = self.database, self.parameters.as_published
        items = len(database.ranked) if as_published else database.frequent(bounds.min_count)
        return dhp_tree(*self._rows(items), bounds, self.resources, as_published=as_published)

    def _rows(self, items: int) -> tuple[RankedRows, Int64s]:
        """The baskets with only this many of the commonest items, and those items' counts."""
        database, merge = self.database, not self.parameters.as_published
        rows = encode_rows(
            database.baskets, database.ranked[:items], self.resources.threads, merge=merge
        )
        return rows, database.counts[:items]

    def finish(self, tree: Tree, bounds: Bounds) -> Itemsets:
        database, threads = self.database, self.resources.threads
        frequent = database.frequent(bounds.min_count)
        has_code = np.zeros(len(self.baskets.names), np.bool_)
        has_code[database.ranked[:frequent]] = has_code[self.extra_items] = True
        items = has_code.nonzero()[0]
        code_of = np.empty(len(self.baskets.names), code_type(len(items)))
        code_of[items] = np.arange(len(items))
        root = RequiredItems(code_of[database.required], self._root_count(bounds))
        counts = range(bounds.min_count, int(database.counts.max(initial=0)) + 1)
        sets = sort_itemsets(tree, root, code_of[database.ranked[:frequent]], counts, threads)
        if bounds.top:
            # Beyond these, the search has left gaps.
            sets = sets.head(bounds.top)
        if self.added:
            offsets, codes = sets.as_sets()
            sets = sets.where(self.added.are_unrelated(offsets, items[codes]))
        if self._is_condensed_afterwards:
            is_required = np.isin(items, database.required)
            sets = condense(sets, self.target, is_required, threads)
            longest = self.parameters.max_length or END
            wanted = (self.parameters.min_length <= sets.lengths) & (sets.lengths <= longest)
            sets = sets.where(np.repeat(wanted, sets.sizes))
            if self.target == GENERATORS and is_required.any():
                sets = keep_true_generators(sets, self.baskets, items, is_required, threads)
        return Itemsets(sets, items, bounds.min_count, tree.compression)

    def _root_count(self, bounds: Bounds) -> int:
        """The count of the required items alone, if they are an itemset to list."""
        count, best = self.database.baskets.transactions, self.database.counts.max(initial=0)
        is_listed = (
            count >= bounds.min_count
            and bounds.min_length <= 0 <= bounds.max_length
            and not (bounds.target == CLOSED and best == count)
            and not (bounds.target == MAXIMAL and best >= bounds.min_count)
        )
        return count if is_listed else 0

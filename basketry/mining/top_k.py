"""The k most frequent itemsets, by a search that raises its threshold as it finds them."""

from dataclasses import replace

from basketry.mining.itemsets import Itemsets, Miner
from basketry.mining.tree import CLOSED, FREQUENT, itemset_score

# The search also lists the itemsets that better ones later displace.
_LISTED_PER_ITEMSET = 16
_GROWTH = 4


def find_top(miner: Miner, k: int) -> Itemsets:
    k = min(k, miner.resources.max_itemsets + 1)
    if miner.target != miner.searched_target:
        found = _condense_top_frequent(miner, k)
    elif miner.algorithm == "vbm" and not miner.parameters.as_published:
        found = _search_with_rising_threshold(miner, k)
    else:
        found = _search_at_fixed_threshold(miner, k)
    sets = found.sets.head(k)
    listed = sets.counts[sets.sizes > 0]
    return replace(found, sets=sets, min_count=int(listed[-1]) if len(listed) else 1)


def _search_with_rising_threshold(miner: Miner, k: int) -> Itemsets:
    """At least k itemsets that come before all others, or all there are.

    One search is enough for frequent itemsets, and nearly always for the other targets.
    """
    counts, top = miner.database.counts, k
    while True:
        # The commonest items are itemsets themselves, so rarer ones need not be looked at.
        has_floor = top <= len(counts) and miner.bounds(1).min_length <= 1
        floor = int(counts[top - 1]) if has_floor else 1
        budget = _LISTED_PER_ITEMSET * miner.resources.max_itemsets
        bounds = miner.bounds(floor)._replace(top=top, budget=budget)
        tree = miner.search(bounds).tree(miner.resources)
        found = miner.finish(tree, bounds)
        if len(found.sets) >= k or (floor == 1 and not tree.last_score):
            return found
        # Items shared a closed set, or some of the best proved not to be generators.
        top *= _GROWTH


def _condense_top_frequent(miner: Miner, k: int) -> Itemsets:
    """Takes the threshold of ever more frequent itemsets, until k of them are closed."""
    frequent, top = miner.with_parameters(target="frequent"), k
    while True:
        best = find_top(frequent, top)
        found = miner.find(miner.bounds(best.min_count))
        if len(found.sets) >= k or len(best.sets) < top:
            return found
        top *= _GROWTH


def _search_at_fixed_threshold(miner: Miner, k: int) -> Itemsets:
    """The papers' algorithms take a threshold, so the default search finds it for them."""
    best = find_top(miner.with_parameters(algorithm="vbm", as_published=False), k)
    lengths = best.sets.lengths[best.sets.sizes > 0]
    if not len(lengths):
        return miner.find(miner.bounds(miner.baskets.transactions + 1))
    bounds = miner.bounds(best.min_count)
    # DHP recognises closed sets by their supersets, so it cannot leave out the longer ties.
    if miner.algorithm == "vbm" or miner.target != CLOSED:
        length = int(lengths[-1]) - len(miner.database.required)
        bounds = bounds._replace(min_score=itemset_score(best.min_count, length))
    return miner.find(bounds._replace(top=k if miner.target == FREQUENT and not miner.added else 0))

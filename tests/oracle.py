"""Brute force, straight from the definitions. It imports nothing of the product."""

from collections import Counter
from fractions import Fraction
from itertools import combinations
from math import ceil, comb, inf


def subsets(items):
    """Every subset, the empty one and the whole included."""
    items = sorted(items)
    return [frozenset(c) for size in range(len(items) + 1) for c in combinations(items, size)]


def all_counts(baskets, exclude_items=()):
    counts = Counter()
    for basket, times in Counter(frozenset(b) - set(exclude_items) for b in baskets).items():
        for subset in subsets(basket):
            counts[subset] += times
    return counts


def itemsets(baskets, *, min_count=1, min_support=None, target="frequent", **limits):
    """{itemset: count}, before any cut to the top k."""
    if min_support:
        min_count = ceil(Fraction(str(min_support)) * len(baskets))
    counts = all_counts(baskets, limits.get("exclude_items", ()))
    frequent = {items: count for items, count in counts.items() if count >= min_count}
    universe = frozenset().union(*frequent)

    def is_of_target(items, count):
        larger = [frequent.get(items | {item}, 0) for item in universe - items]
        return {
            "frequent": True,
            "closed": count not in larger,
            "maximal": not any(larger),
            "generators": all(counts[items - {item}] > count for item in items),
        }[target]

    return {
        items: count
        for items, count in frequent.items()
        if limits.get("min_length", 1) <= len(items) <= (limits.get("max_length") or inf)
        and items >= set(limits.get("must_contain", ()))
        and is_of_target(items, count)
    }


def rules(baskets, found, *, min_confidence, min_lift=0, drop_redundant=False, **limits):
    """{(antecedent, consequent): (count, antecedent count, consequent count)}."""
    counts, made = all_counts(baskets), {}

    def confidence(antecedent, consequent):
        return Fraction(counts[antecedent | consequent], counts[antecedent])

    def fits(side, name):
        return len(side) <= (limits.get(f"max_{name}_length") or inf) and side <= set(
            limits.get(f"{name}_items") or side
        )

    for items in found:
        for antecedent in subsets(items)[1:-1]:
            consequent = items - antecedent
            own = confidence(antecedent, consequent)
            if (
                own >= Fraction(str(min_confidence))
                and own * len(baskets) / counts[consequent] >= Fraction(str(min_lift))
                and fits(antecedent, "antecedent")
                and fits(consequent, "consequent")
                and not (
                    drop_redundant
                    and any(confidence(s, consequent) >= own for s in subsets(antecedent)[1:-1])
                )
            ):
                made[antecedent, consequent] = counts[items], counts[antecedent], counts[consequent]
    return made


def fisher_p_value(count, antecedent, consequent, transactions):
    ways = sum(
        comb(consequent, both) * comb(transactions - consequent, antecedent - both)
        for both in range(count, min(antecedent, consequent) + 1)
    )
    return Fraction(ways, comb(transactions, antecedent))

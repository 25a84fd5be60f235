"""Brute force, straight from the definitions. It imports nothing of the product."""

from collections import Counter
from fractions import Fraction
from functools import cache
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


def rules(
    baskets, found, groups=None, *, min_confidence, min_lift=0, drop_redundant=False, **limits
):
    """{(antecedent, consequent): (count, antecedent count, consequent count)}."""
    counts, made = all_counts(baskets), {}

    def confidence(antecedent, consequent):
        return Fraction(counts[antecedent | consequent], counts[antecedent])

    def fits(side, name):
        return len(side) <= (limits.get(f"max_{name}_length") or inf) and side <= set(
            limits.get(f"{name}_items") or side
        )

    def values(side):
        return {(groups or {}).get(item) for item in side}

    for items in found:
        if limits.get("within") and (len(values(items)) > 1 or None in values(items)):
            continue
        for antecedent in subsets(items)[1:-1]:
            consequent = items - antecedent
            own = confidence(antecedent, consequent)
            if (
                own >= Fraction(str(min_confidence))
                and own * len(baskets) / counts[consequent] >= Fraction(str(min_lift))
                and fits(antecedent, "antecedent")
                and fits(consequent, "consequent")
                and not (limits.get("across") and values(antecedent) & values(consequent) - {None})
                and not (
                    drop_redundant
                    and any(confidence(s, consequent) >= own for s in subsets(antecedent)[1:-1])
                )
            ):
                made[antecedent, consequent] = counts[items], counts[antecedent], counts[consequent]
    return made


@cache
def fisher_p_value(count, antecedent, consequent, transactions):
    ways = sum(
        comb(consequent, both) * comb(transactions - consequent, antecedent - both)
        for both in range(count, min(antecedent, consequent) + 1)
    )
    return Fraction(ways, comb(transactions, antecedent))


def findings(
    baskets, *, top_rules, direction="positive", max_p_value="0.05", groups=None, **limits
):
    """[(antecedent, consequent, count, excess)], strongest first. `groups` is by item."""
    counts, total = all_counts(baskets), len(baskets)
    names = sorted(frozenset().union(*counts))
    required, is_negative = frozenset(limits.get("must_contain", ())), direction == "negative"
    groups = groups or {}

    def level(length):
        shares = (2 ** (size - 1) * comb(len(names), size) for size in range(2, length + 1))
        return Fraction(str(max_p_value)) / (comb(len(names), 2) if is_negative else max(shares))

    def p_value(count, left, right):
        if is_negative:
            return 1 - fisher_p_value(count + 1, left, right, total)
        return fisher_p_value(count, left, right, total)

    def is_wanted(items):
        values = {groups.get(item) for item in items}
        return (
            max(2, limits.get("min_length", 2)) <= len(items) <= (limits.get("max_length") or inf)
            and counts[items] >= limits.get("min_count", 0)
            and required <= items
            and items.isdisjoint(limits.get("exclude_items", ()))
            and not (limits.get("within") and (len(values) > 1 or None in values))
        )

    def may_follow(item, items):
        shared = item in groups and groups[item] in {groups.get(other) for other in items - {item}}
        return item in limits.get("consequent_items", names) and not (
            limits.get("across") and shared
        )

    def is_redundant(items):
        parts = subsets(items)[1:-1]
        return any(counts[part] == counts[part - {item}] for part in parts for item in part)

    def rank(item):
        return -counts[frozenset([item]) if is_negative else required | {item}], item

    found = []
    for items in map(frozenset, combinations(names, 2)) if is_negative else list(counts):
        consequents = [item for item in sorted(items) if may_follow(item, items)]
        if not is_wanted(items) or not consequents:
            continue
        count = counts[items]
        splits = [(counts[part], counts[items - part]) for part in subsets(items)[1:-1]]
        excess = count - Fraction(max(left * right for left, right in splits), total)
        if (excess < 0) != is_negative or is_redundant(items):
            continue
        if all(p_value(count, *split) <= level(len(items)) for split in splits):
            consequent = min(consequents, key=lambda item: counts[items - {item}])
            ranks = sorted(map(rank, items if is_negative else items - required), reverse=True)
            rule = tuple(sorted(items - {consequent})), (consequent,), count, excess
            found.append(((-abs(excess), -count, len(items), ranks), rule))
    return [rule for _, rule in sorted(found)[:top_rules]]

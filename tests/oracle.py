"""Brute force, straight from the definitions. It imports nothing of the product."""

from collections import Counter, defaultdict
from dataclasses import dataclass, fields
from fractions import Fraction
from functools import cache
from itertools import combinations
from math import ceil, comb, inf, log

import numpy as np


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


def matched_test(baskets, groups, items, item, *, by_size):
    """The item's matched expectation, and the chance of each count of the set."""
    tables = defaultdict(list)
    for basket, group in zip(map(set, baskets), groups, strict=True):
        key = group, len(basket - {item}) if by_size else 0
        tables[key].append((item in basket, items - {item} <= basket))
    expected, chances = Fraction(0), [1.0]
    for rows in tables.values():
        total, (left, right) = len(rows), map(sum, zip(*rows, strict=True))
        expected += Fraction(left * right, total)
        ways = (comb(left, n) * comb(total - left, right - n) for n in range(min(left, right) + 1))
        chances = np.convolve(chances, [way / comb(total, right) for way in ways])
    return expected, chances


def design_effect(baskets, customers, items):
    trips = Counter(c for c, basket in zip(customers, baskets, strict=True) if items <= set(basket))
    return sum(n * n for n in trips.values()) / trips.total()


@dataclass
class Chance:
    """The tests that a finding must pass. `given` and `customers` are by basket."""

    baskets: list
    counts: Counter
    direction: str = "positive"
    chance: str = "matched"
    max_p_value: str = "0.05"
    given: list | None = None
    customers: list | None = None
    # Matched tails are multiplied by this, to tell whether a bound on them could change the answer.
    tail_factor: int = 1

    @property
    def is_negative(self):
        return self.direction == "negative"

    def level(self, length):
        names = len(frozenset().union(*self.baskets))
        shares = (2 ** (size - 1) * comb(names, size) for size in range(2, length + 1))
        return Fraction(self.max_p_value) / (comb(names, 2) if self.is_negative else max(shares))

    def passes(self, p_value, items):
        if self.chance == "independent" or not self.customers:
            return p_value <= self.level(len(items))
        parts = [frozenset([item]) for item in items] if self.is_negative else [items]
        effect = max(design_effect(self.baskets, self.customers, part) for part in parts)
        return float(p_value) == 0 or log(p_value) / effect <= log(self.level(len(items)))

    def tests(self, items):
        """Each expectation of the set, with its p-value."""
        count, total = self.counts[items], len(self.baskets)
        for part in subsets(items)[1:-1]:
            left, right = self.counts[part], self.counts[items - part]
            upper = fisher_p_value(count + self.is_negative, left, right, total)
            yield Fraction(left * right, total), 1 - upper if self.is_negative else upper
        by_size, given = len(set(map(len, self.baskets))) > 1, self.given or [0] * total
        if self.chance == "matched" and (by_size or len(set(given)) > 1):
            for item in items:
                expected, chances = matched_test(self.baskets, given, items, item, by_size=by_size)
                tail = sum(chances[: count + 1] if self.is_negative else chances[count:])
                yield expected, tail * self.tail_factor

    def excess(self, items):
        """None if chance could explain the set."""
        excesses = []
        for expected, p_value in self.tests(items):
            excesses.append(self.counts[items] - expected)
            if (excesses[-1] < 0) != self.is_negative or not self.passes(p_value, items):
                return None
        return min(excesses, key=abs)


def findings(baskets, *, top_rules, rank_by="excess", groups=None, money=None, **limits):
    """[(antecedent, consequent, count, excess)], strongest first.

    `groups` is by item, and `money` ({item: amount}) by basket.
    """
    counts, total = all_counts(baskets), len(baskets)
    chance = Chance(
        baskets, counts, **{f.name: limits[f.name] for f in fields(Chance) if f.name in limits}
    )
    names = sorted(frozenset().union(*counts))
    required, is_negative = frozenset(limits.get("must_contain", ())), chance.is_negative
    groups = groups or {}

    def strength(items, excess):
        if rank_by == "excess":
            return abs(excess)
        value = sum(amounts[item] for amounts in money if items <= set(amounts) for item in items)
        return Fraction(value) * excess / counts[items]

    def meets_thresholds(items, consequent):
        confidence = Fraction(counts[items], counts[items - {consequent}])
        lift = confidence * total / counts[frozenset([consequent])]
        least = {name: Fraction(limits.get(name, 0)) for name in ("min_confidence", "min_lift")}
        return confidence >= least["min_confidence"] and lift >= least["min_lift"]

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
        if not is_wanted(items) or not consequents or is_redundant(items):
            continue
        consequent = min(consequents, key=lambda item: counts[items - {item}])
        if meets_thresholds(items, consequent) and (excess := chance.excess(items)):
            ranks = sorted(map(rank, items if is_negative else items - required), reverse=True)
            rule = tuple(sorted(items - {consequent})), (consequent,), counts[items], excess
            found.append(((-strength(items, excess), -counts[items], len(items), ranks), rule))
    return [rule for _, rule in sorted(found)[:top_rules]]

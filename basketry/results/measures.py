"""The measures of a rule A → B, each defined once, from four counts.

Where it can be, a measure is one division of two exact integers. It is then the double nearest
its true value, so a rule that is exactly on a bound passes it, and equal values tie in a sort.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from basketry.arrays import Floats, Int64s
from basketry.chance.significance import fisher_p_value


class RuleCounts(NamedTuple):
    """Transactions holding A and B, A, and B, of each rule. In 64 bits, no product overflows."""

    both: Int64s
    antecedent: Int64s
    consequent: Int64s
    transactions: int | Int64s

    @property
    def excess(self) -> Int64s:
        """How much more often A and B meet than by chance, times the transactions."""
        return self.both * self.transactions - self.antecedent * self.consequent


def support(count: Int64s, transactions: int | Int64s) -> Floats:
    return _ratio(count, transactions)


def confidence(counts: RuleCounts) -> Floats:
    return _ratio(counts.both, counts.antecedent)


def lift(counts: RuleCounts) -> Floats:
    return _ratio(counts.both * counts.transactions, counts.antecedent * counts.consequent)


def leverage(counts: RuleCounts) -> Floats:
    return _ratio(counts.excess, counts.transactions**2)


def conviction(counts: RuleCounts) -> Floats:
    both, antecedent, consequent, transactions = counts
    value = _ratio(antecedent * (transactions - consequent), transactions * (antecedent - both))
    return np.where((both == antecedent) & (antecedent > 0), np.inf, value)


def zhangs_metric(counts: RuleCounts) -> Floats:
    both, antecedent, consequent, transactions = counts
    scale = np.maximum(both * (transactions - antecedent), antecedent * (consequent - both))
    return np.where((scale == 0) & (antecedent > 0), 0.0, _ratio(counts.excess, scale))


def jaccard(counts: RuleCounts) -> Floats:
    return _ratio(counts.both, counts.antecedent + counts.consequent - counts.both)


def certainty(counts: RuleCounts) -> Floats:
    scale = counts.antecedent * (counts.transactions - counts.consequent)
    return np.where((scale == 0) & (counts.antecedent > 0), 0.0, _ratio(counts.excess, scale))


def kulczynski(counts: RuleCounts) -> Floats:
    both, antecedent, consequent, _ = counts
    return _ratio(both * (antecedent + consequent), 2 * antecedent * consequent)


def cosine(counts: RuleCounts) -> Floats:
    return _ratio(counts.both, np.sqrt(counts.antecedent * counts.consequent))


def p_value(counts: RuleCounts) -> Floats:
    return fisher_p_value(*counts)


def confidence_change(counts: RuleCounts, other: RuleCounts) -> Floats:
    """The confidence on the other data set, less that on the first."""
    return _ratio(
        other.both * counts.antecedent - counts.both * other.antecedent,
        counts.antecedent * other.antecedent,
    )


def _ratio(numerator: Int64s, denominator: Int64s | Floats | int) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.true_divide(numerator, denominator)


Measure = Callable[[RuleCounts], Floats]

# Every rule shows its support and these.
DEFAULT_MEASURES: dict[str, Measure] = {"confidence": confidence, "lift": lift}
EXTRA_MEASURES: dict[str, Measure] = {
    measure.__name__: measure
    for measure in (
        leverage,
        conviction,
        zhangs_metric,
        jaccard,
        certainty,
        kulczynski,
        cosine,
        p_value,
    )
}
MEASURES: dict[str, Measure] = {
    "support": lambda counts: support(counts.both, counts.transactions),
    **DEFAULT_MEASURES,
    **EXTRA_MEASURES,
}

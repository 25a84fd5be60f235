"""How many tests a search could have made, and so the p-value that one of them must reach.

The other thresholds favour rules that were lucky, so a correction must count every rule that could
have been chosen (G. Webb, "Discovering significant patterns"). Long rules are far more numerous
than short ones, so each length gets half the significance level of the one before, to share
equally (his "Layered critical values").
"""

from dataclasses import dataclass
from math import comb, log

import numpy as np

from basketry.arrays import Floats
from basketry.data.baskets import Baskets
from basketry.mining.database import Constraints
from basketry.mining.parameters import MiningParameters

_DEFAULT_LEVEL = 0.05
# Near the largest float. No p-value can be shown to pass in a larger family, and clients read JSON
# numbers as floats.
_LARGEST_FAMILY = 10**300


@dataclass(frozen=True)
class HypothesisFamily:
    size: int
    # By length: the p-value at which a rule passes whatever the others do.
    critical_values: dict[int, float]


def log_levels_of_findings(baskets: Baskets, parameters: MiningParameters, longest: int) -> Floats:
    """The log of the critical value, by length. Lengths below 2 have the level of pairs."""
    items, lengths = len(baskets.names), np.arange(1, longest + 1)
    log_sets = np.log(np.maximum(items - lengths + 1, 1) / lengths).cumsum()
    log_shares = 0 if parameters.direction == "negative" else (1 - lengths[1:]) * log(2)
    log_levels = log(parameters.max_p_value or _DEFAULT_LEVEL) + log_shares - log_sets[1:]
    return np.minimum.accumulate(np.append(log_levels[[0, 0]], log_levels))


def family_of_findings(
    baskets: Baskets, parameters: MiningParameters, longest: int
) -> HypothesisFamily:
    lengths = range(2, longest + 1)
    levels = np.exp(log_levels_of_findings(baskets, parameters, longest))[2:].tolist()
    size = min(sum(comb(len(baskets.names), length) for length in lengths), _LARGEST_FAMILY)
    return HypothesisFamily(size, dict(zip(lengths, levels, strict=True)))


def family_of_rules(
    baskets: Baskets,
    parameters: MiningParameters,
    constraints: Constraints,
    min_count: int,
    longest: int,
) -> tuple[HypothesisFamily, Floats]:
    """All possible rules of up to `longest` frequent items, and a rule's weight by its length.

    The weights of all the rules that the parameters allow, of any length, add up to at most 1.
    Nothing here may depend on which items meet, since that is what is being tested.
    """
    is_free = (baskets.item_counts >= min_count) & ~constraints.is_excluded
    is_free[constraints.required] = False
    sides = constraints.may_precede & is_free, constraints.may_follow & is_free
    free, left_items, right_items = (int(flags.sum()) for flags in (sides[0] | sides[1], *sides))
    required = len(constraints.required)
    max_left = parameters.max_antecedent_length or free + required
    max_right = parameters.max_consequent_length or free + required

    def choices(left: int, right: int) -> int:
        """Exact unless both sides have a list of items, and then no fewer than the truth."""
        if min(left, right) < 0 or left + right > free:
            return 0
        return min(
            comb(left_items, left) * comb(min(right_items, free - left), right),
            comb(right_items, right) * comb(min(left_items, free - right), left),
        )

    def rules_of_length(length: int) -> int:
        return sum(
            comb(required, moved) * choices(length - right - required + moved, right - moved)
            for right in range(max(1, length - max_left), min(length - 1, max_right) + 1)
            for moved in range(min(required, right) + 1)
        )

    shortest = max(2, parameters.min_length, required)
    last = min(parameters.max_length or free + required, free + required, max_left + max_right)
    shares = 1 - 0.5 ** max(1, last - shortest + 1)
    weights, size = np.zeros(longest + 1), 0
    for length in range(shortest, min(longest, last) + 1):
        share, layer = 0.5 ** (length - shortest + 1) / shares, rules_of_length(length)
        size = min(size + layer, _LARGEST_FAMILY)
        if size == _LARGEST_FAMILY or not share:
            break
        weights[length] = share / layer if layer else 0
    level = parameters.max_p_value or _DEFAULT_LEVEL
    values = {length: level * weight for length, weight in enumerate(weights.tolist()) if weight}
    return HypothesisFamily(size, values), weights

"""Makes all the rules that meet a job's thresholds, in threads and within the job's limit."""

from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

import numpy as np

from basketry.arrays import Floats, Int64s
from basketry.chance.significance import adjust_in_family, fisher_p_value
from basketry.errors import LimitExceededError
from basketry.kernels.constants import END
from basketry.kernels.memory import thread_empty, thread_zeros
from basketry.kernels.threads import in_threads, spans, threads_for
from basketry.mining.itemsets import Itemsets, Miner
from basketry.mining.ordered_sets import OrderedSets
from basketry.mining.subset_counts import SubsetCounter, new_counters
from basketry.rules.critical_values import HypothesisFamily, family_of_rules
from basketry.rules.growing import (
    NO_CODES_LEFT,
    RULE_COLUMNS,
    Criteria,
    RuleBuffer,
    Scratch,
    grow_rules,
)
from basketry.rules.table import RuleTable

_NO_BOUND = 2**62
_BLOCK_ITEMSETS = 2048
_BLOCKS_PER_THREAD = 8
# Codes reserved for each rule's consequent. Memory that is never touched costs nothing.
_RESERVED_CODES = 16
# Rules near their critical value are held until the correction can be made, beyond the limit.
_UNDECIDED_RULES = 1 << 22
_LOG_ROUNDING = 1e-4


@dataclass(frozen=True)
class RulesWithCorrection:
    rules: RuleTable
    # The tests that the p-values were corrected for, if they were.
    family: HypothesisFamily | None = None
    # Of findings whose search passed its budget: the length up to which it was finished.
    searched_length: int | None = None


def make_rules(found: Itemsets, miner: Miner) -> RulesWithCorrection:
    parameters, limit = miner.parameters, miner.resources.max_rules
    level, method = parameters.max_p_value, parameters.p_adjust
    weights, family = np.ones(found.sets.lengths.max(initial=0) + 1), None
    if level is None:
        return RulesWithCorrection(_generate_rules(found, miner, np.zeros_like(weights), limit))
    if method != "none":
        # With top_k, the threshold itself depends on which items meet.
        least = 1 if parameters.top_k else found.min_count
        family, weights = family_of_rules(
            miner.baskets, parameters, miner.constraints, least, len(weights) - 1
        )
    loosest = level * np.minimum(weights * _max_correction_factor(found.sets, weights, miner), 1)
    with np.errstate(divide="ignore"):
        log_levels = np.log(loosest) + _LOG_ROUNDING
    rules = _generate_rules(found, miner, log_levels, limit + _UNDECIDED_RULES)
    p_values = fisher_p_value(*rules.counts(), miner.baskets.transactions)
    rules = rules.where(adjust_in_family(p_values, weights[rules.lengths()], method) <= level)
    if len(rules) > limit:
        raise too_many_rules(limit)
    return RulesWithCorrection(rules, family)


def _max_correction_factor(sets: OrderedSets, weights: Floats, miner: Miner) -> float:
    """The most by which other significant rules could multiply a rule's critical value."""
    if miner.parameters.p_adjust == "fdr":
        return miner.resources.max_rules + 1
    if miner.parameters.p_adjust != "holm":
        return 1
    possible_rules = sets.sizes * (2.0 ** np.minimum(sets.lengths, 900) - 2)
    return 1 / max(1 - float(possible_rules @ weights[sets.lengths]), 1e-300)


def _generate_rules(found: Itemsets, miner: Miner, log_levels: Floats, limit: int) -> RuleTable:
    sets, parameters, resources = found.sets.as_sets(), miner.parameters, miner.resources
    counts = found.sets.count_per_set()
    threads = threads_for(100 * len(sets.codes), resources.threads)
    has_all_subsets = (
        parameters.target in ("frequent", "generators")
        and parameters.min_length == 1
        and not parameters.must_contain
    )
    counters = new_counters(
        None if has_all_subsets else miner.baskets, found.items, (sets, counts), threads
    )
    criteria = _make_criteria(found, miner, log_levels)
    longest = int(found.sets.lengths.max(initial=0))
    blocks = spans(len(counts), len(counts) // _BLOCK_ITEMSETS + _BLOCKS_PER_THREAD * threads)
    pending, made = iter(enumerate(blocks)), dict[int, RuleBuffer | None]()
    sizes: list[int] = []

    def take_blocks(counter: SubsetCounter) -> None:
        for number, span in pending:
            room = limit - sum(sizes)
            if room < 0:
                return
            made[number] = block = _grow_block(span, criteria, counter, longest, room)
            sizes.append(len(block.rules) if block else room + 1)

    in_threads(
        take_blocks, counters, threads, lambda: resources.report("rules", len(made) / len(blocks))
    )
    buffers: list[RuleBuffer] = []
    room = limit
    for number, (first, _) in enumerate(blocks):
        block = made.get(number)
        if block is None or (room := room - len(block.rules)) < 0:
            # Itemsets go by count, so those above this one are known to fit.
            fits = int(counts[first]) + 1
            is_known = fits <= counts[0] and limit == resources.max_rules
            raise too_many_rules(resources.max_rules, fits if is_known else None)
        buffers.append(block)
    return RuleTable(sets, counts, buffers)


def _grow_block(
    span: tuple[int, int], criteria: Criteria, counter: SubsetCounter, longest: int, room: int
) -> RuleBuffer | None:
    """None if the rules are more than there is room for."""
    work_arrays = Scratch(*(thread_zeros(longest + 1, np.int32) for _ in Scratch._fields))
    rows, codes_per_rule = min(room, 1 << 20), _RESERVED_CODES
    while True:
        codes = thread_empty(rows * min(longest, codes_per_rule), np.int32)
        buffer = RuleBuffer(
            thread_empty(rows * RULE_COLUMNS, np.int32).reshape(-1, RULE_COLUMNS), codes
        )
        made, used = grow_rules(*span, criteria, counter, work_arrays, buffer)
        if made >= 0:
            return RuleBuffer(buffer.rules[:made].copy(), codes[:used].copy())
        if made == NO_CODES_LEFT:
            codes_per_rule *= 4
        elif rows == room:
            return None
        else:
            rows = min(room, 32 * rows)


def _make_criteria(found: Itemsets, miner: Miner, log_levels: Floats) -> Criteria:
    parameters, constraints = miner.parameters, miner.constraints
    return Criteria(
        _greatest_divisors(found.sets, 1, parameters.min_confidence),
        _greatest_divisors(found.sets, miner.baskets.transactions, parameters.min_lift),
        parameters.max_antecedent_length or END,
        parameters.max_consequent_length or END,
        constraints.may_precede[found.items],
        constraints.may_follow[found.items],
        constraints.across[found.items],
        constraints.within[found.items],
        parameters.across is not None,
        parameters.drop_redundant,
        miner.baskets.transactions,
        log_levels,
    )


def _greatest_divisors(sets: OrderedSets, factor: int, threshold: Decimal | None) -> Int64s:
    """For each itemset, the greatest d with count * factor / d >= threshold, computed exactly."""
    if not threshold:
        return np.full(len(sets), _NO_BOUND)
    numerator, denominator = (factor / Fraction(threshold)).as_integer_ratio()
    by_run = [min(_NO_BOUND, count * numerator // denominator) for count in sets.counts.tolist()]
    return np.repeat(np.array(by_run, np.int64), sets.sizes)


def too_many_rules(limit: int, fits: int | None = None) -> LimitExceededError:
    advice = f"With min_count={fits} they fit. Or raise" if fits else "Raise the threshold or"
    return LimitExceededError(
        f"The itemsets make more than {limit:,} rules, the limit set by BASKETRY_MAX_RULES. "
        f"{advice} min_confidence, or send max_consequent_length=1, max_length or "
        f"drop_redundant=true.",
        limit="BASKETRY_MAX_RULES",
        **({"min_count_that_fits": fits} if fits else {}),
    )

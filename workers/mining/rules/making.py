"""A job's rules: its parameters as criteria, the work shared out, and the limit kept."""

from decimal import Decimal
from fractions import Fraction

import numpy as np

from app.domain.baskets import Baskets
from app.domain.errors import LimitExceededError
from app.domain.kinds.mining import MiningParameters
from app.domain.significance import adjust, fisher_p_value
from workers.jit import Flags, Int64s
from workers.mining.counting import Counter, counters
from workers.mining.database import items_named
from workers.mining.itemsets import Itemsets
from workers.mining.memory import own_array
from workers.mining.ordering import OrderedSets
from workers.mining.rows import END
from workers.mining.rules.growing import (
    NO_CODES_LEFT,
    RULE_COLUMNS,
    Criteria,
    RuleBuffer,
    Scratch,
    grow_rules,
)
from workers.mining.rules.table import Rules
from workers.mining.run import Run
from workers.mining.sets import Sets
from workers.threads import in_threads, spans, threads_for

_NO_BOUND = 2**62
_BLOCK_ITEMSETS = 2048
_BLOCKS_PER_THREAD = 8
# Reserved for each rule's consequent. Memory that is never touched costs nothing.
_RESERVED_CODES = 16


def make_rules(found: Itemsets, baskets: Baskets, parameters: MiningParameters, run: Run) -> Rules:
    sets = found.sets.as_sets()
    threads = threads_for(100 * len(sets.items), run.threads)
    holds_its_subsets = (
        parameters.target in ("frequent", "generators")
        and parameters.min_length == 1
        and not parameters.must_contain
    )
    own_counters = counters(None if holds_its_subsets else baskets, found.items, sets, threads)
    criteria = _criteria(found, baskets, parameters)
    longest = int(found.sets.lengths.max(initial=0))
    blocks = spans(
        len(sets.counts), len(sets.counts) // _BLOCK_ITEMSETS + _BLOCKS_PER_THREAD * threads
    )
    untaken, made = iter(enumerate(blocks)), dict[int, RuleBuffer | None]()
    sizes: list[int] = []

    def take_blocks(counter: Counter) -> None:
        for number, span in untaken:
            room = run.max_rules - sum(sizes)
            if room < 0:
                return
            made[number] = block = _grow_block(sets, span, criteria, counter, longest, room)
            sizes.append(len(block.rules) if block else room + 1)

    in_threads(
        take_blocks, own_counters, threads, lambda: run.report("rules", len(made) / len(blocks))
    )
    whole: list[RuleBuffer] = []
    room = run.max_rules
    for number, (first, _) in enumerate(blocks):
        block = made.get(number)
        if block is None or (room := room - len(block.rules)) < 0:
            raise _too_many_rules(sets, first, run.max_rules)
        whole.append(block)
    return _significant(Rules(sets, whole), len(baskets), parameters)


def _grow_block(
    sets: Sets, span: tuple[int, int], criteria: Criteria, counter: Counter, longest: int, room: int
) -> RuleBuffer | None:
    """None if the rules are more than there is room for."""
    scratch = Scratch(*(own_array(longest + 1, np.int32) for _ in Scratch._fields))
    rows, codes_per_rule = min(room, 1 << 20), _RESERVED_CODES
    while True:
        codes = own_array(rows * min(longest, codes_per_rule), np.int32)
        buffer = RuleBuffer(
            own_array(rows * RULE_COLUMNS, np.int32).reshape(-1, RULE_COLUMNS), codes
        )
        made, used = grow_rules(sets, *span, criteria, counter, scratch, buffer)
        if made >= 0:
            return RuleBuffer(buffer.rules[:made].copy(), codes[:used].copy())
        if made == NO_CODES_LEFT:
            codes_per_rule *= 4
        elif rows == room:
            return None
        else:
            rows = min(room, 32 * rows)


def _criteria(found: Itemsets, baskets: Baskets, parameters: MiningParameters) -> Criteria:
    def allowed(names: list[str]) -> Flags:
        return np.isin(found.items, items_named(baskets.names, names)) | (not names)

    return Criteria(
        _greatest_divisors(found.sets, 1, parameters.min_confidence),
        _greatest_divisors(found.sets, len(baskets), parameters.min_lift),
        parameters.max_antecedent_length or END,
        parameters.max_consequent_length or END,
        allowed(parameters.antecedent_items),
        allowed(parameters.consequent_items),
        parameters.drop_redundant,
    )


def _greatest_divisors(sets: OrderedSets, factor: int, threshold: Decimal | None) -> Int64s:
    """For each itemset, the greatest d with count * factor / d >= threshold, computed exactly."""
    if not threshold:
        return np.full(len(sets), _NO_BOUND)
    above, below = (factor / Fraction(threshold)).as_integer_ratio()
    by_run = [min(_NO_BOUND, count * above // below) for count in sets.counts.tolist()]
    return np.repeat(np.array(by_run, np.int64), sets.sizes)


def _significant(rules: Rules, transactions: int, parameters: MiningParameters) -> Rules:
    if parameters.max_p_value is None:
        return rules
    p_values = adjust(fisher_p_value(*rules.counts(), transactions), parameters.p_adjust)
    return rules.where(p_values <= parameters.max_p_value)


def _too_many_rules(sets: Sets, first_unmade: int, limit: int) -> LimitExceededError:
    """Itemsets go by count, so those with a count above the first unmade one's are known to fit."""
    min_count = int(sets.counts[first_unmade]) + 1
    fits = {"min_count_that_fits": min_count} if min_count <= sets.counts[0] else {}
    advice = f"With min_count={min_count} they fit. Or raise" if fits else "Raise"
    return LimitExceededError(
        f"The {len(sets.counts):,} itemsets make more than {limit:,} rules, the limit set by "
        f"BASKETRY_MAX_RULES. {advice} min_confidence, or send max_consequent_length=1, "
        f"max_length or drop_redundant=true.",
        limit="BASKETRY_MAX_RULES",
        **fits,
    )

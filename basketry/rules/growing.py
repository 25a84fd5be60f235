"""The rules of each itemset, by moving ever more of its items to the consequent.

Confidence only falls as the consequent grows, so only those that passed are grown.
"""

from typing import NamedTuple

from basketry.arrays import Flags, Floats, Int32s, Int64s
from basketry.chance.fisher import is_significant
from basketry.kernels.compiling import inlined, kernel, not_inlined, returns_view
from basketry.kernels.sets import items_of
from basketry.mining.database import NO_GROUP
from basketry.mining.subset_counts import SubsetCounter, count_of

# The columns of a rule.
RULE_COLUMNS = 4
ITEMSET, ANTECEDENT_COUNT, CONSEQUENT_COUNT, CONSEQUENT_LENGTH = range(RULE_COLUMNS)
NO_RULES_LEFT, NO_CODES_LEFT = -1, -2


class Criteria(NamedTuple):
    # The thresholds as integers, by itemset: the greatest antecedent count that is confident, and
    # the greatest product of both sides' counts that has enough lift.
    max_antecedent_count: Int64s
    max_count_product: Int64s
    max_antecedent_length: int
    max_consequent_length: int
    # By code.
    may_precede: Flags
    may_follow: Flags
    across: Int64s
    within: Int64s
    has_groups: bool
    drop_redundant: bool
    transactions: int
    # By length: the logarithm of a p-value above which no correction could pass a rule.
    log_levels: Floats


class RuleBuffer(NamedTuple):
    """`consequents` has the rules' consequents one after another."""

    rules: Int32s
    consequents: Int32s


class Scratch(NamedTuple):
    """Each is as long as the longest itemset."""

    # By position in the itemset: the side that the item is on.
    sides: Int32s
    # The positions whose item can move, and which of those have moved.
    movable: Int32s
    moved: Int32s
    codes: Int32s


# An item's side. Looking for redundancy, items of the antecedent are left out in turn.
_ANTECEDENT, _CONSEQUENT, _LEFT_OUT = 1, 2, 4
# With so few items still to move, making their rules is quicker than asking if any can pass.
_FEW_TO_MOVE = 4


@returns_view
def _items_on_sides(items: Int32s, scratch: Scratch, sides: int) -> Int32s:
    length = 0
    for position, item in enumerate(items):
        scratch.codes[length] = item
        length += scratch.sides[position] & sides != 0
    return scratch.codes[:length]


@inlined
def _count_sides(counter: SubsetCounter, items: Int32s, scratch: Scratch, sides: int) -> int:
    return count_of(counter, _items_on_sides(items, scratch, sides))


@kernel
def grow_rules(
    first: int,
    last: int,
    criteria: Criteria,
    counter: SubsetCounter,
    scratch: Scratch,
    buffer: RuleBuffer,
) -> tuple[int, int]:
    """Makes the rules of the counter's known sets, from number `first` up to `last`.

    Returns how much of both buffers is used, or which of them ran out.
    """
    sets, counts = counter.known.sets, counter.known_counts
    made = used = 0
    for number in range(first, last):
        items, count = items_of(sets, number), counts[number]
        # No rule has more lift, or a lower p-value, than one whose sides always occur together.
        if len(items) < 2 or not _passes_lift_and_p(
            criteria, number, len(items), count, count, count
        ):
            continue
        fixed, movable = _place_items(items, number, criteria, counter, scratch)
        fewest = max(1, len(items) - criteria.max_antecedent_length)
        most = min(len(items) - 1, criteria.max_consequent_length)

        depth = next_item = 0
        while movable >= 0:
            length, grows = fixed + depth, fixed + depth < most
            looks_ahead = depth > 0 and movable - next_item > _FEW_TO_MOVE
            if looks_ahead and _is_dead_end(criteria, counter, items, scratch, next_item, movable):
                grows = False
            elif 0 < length <= most:
                antecedent = _count_sides(counter, items, scratch, _ANTECEDENT)
                is_confident = antecedent <= criteria.max_antecedent_count[number]
                grows &= is_confident
                if is_confident and length >= fewest:
                    consequent = _count_sides(counter, items, scratch, _CONSEQUENT)
                    if (
                        _passes_lift_and_p(
                            criteria, number, len(items), count, antecedent, consequent
                        )
                        and not _shares_a_group(criteria, items, scratch)
                        and not (
                            criteria.drop_redundant
                            and _is_redundant(counter, items, scratch, count, antecedent)
                        )
                    ):
                        if made == len(buffer.rules):
                            return NO_RULES_LEFT, 0
                        if used + length > len(buffer.consequents):
                            return NO_CODES_LEFT, 0
                        rule = buffer.rules[made]
                        rule[ITEMSET], rule[CONSEQUENT_LENGTH] = number, length
                        rule[ANTECEDENT_COUNT], rule[CONSEQUENT_COUNT] = antecedent, consequent
                        for code in _items_on_sides(items, scratch, _CONSEQUENT):
                            buffer.consequents[used] = code
                            used += 1
                        made += 1
            depth, next_item = _next_consequent(
                scratch, depth, next_item if grows else movable, movable, fewest - fixed
            )
            if depth == 0:
                break
    return made, used


@inlined
def _passes_lift_and_p(
    criteria: Criteria, number: int, length: int, count: int, antecedent: int, consequent: int
) -> bool:
    level = criteria.log_levels[length]
    return antecedent * consequent <= criteria.max_count_product[number] and (
        level >= 0 or is_significant(count, antecedent, consequent, criteria.transactions, level)
    )


@inlined
def _shares_a_group(criteria: Criteria, items: Int32s, scratch: Scratch) -> bool:
    if not criteria.has_groups:
        return False
    for position, item in enumerate(items):
        if scratch.sides[position] == _CONSEQUENT and criteria.across[item] != NO_GROUP:
            for other in _items_on_sides(items, scratch, _ANTECEDENT):
                if criteria.across[other] == criteria.across[item]:
                    return True
    return False


@inlined
def _is_dead_end(
    criteria: Criteria,
    counter: SubsetCounter,
    items: Int32s,
    scratch: Scratch,
    next_item: int,
    movable: int,
) -> bool:
    """Whether the items that can no longer move rule out this rule and all that grow from it."""
    if not (criteria.has_groups or criteria.drop_redundant):
        return False
    undecided = scratch.movable[next_item:movable]
    for position in undecided:
        scratch.sides[position] = _LEFT_OUT
    is_dead = _shares_a_group(criteria, items, scratch) or (
        criteria.drop_redundant and _has_implied_item(counter, items, scratch)
    )
    for position in undecided:
        scratch.sides[position] = _ANTECEDENT
    return is_dead


@not_inlined
def _has_implied_item(counter: SubsetCounter, items: Int32s, scratch: Scratch) -> bool:
    """Whether dropping some item leaves the antecedent's count, and so any superset's, the same."""
    if len(_items_on_sides(items, scratch, _ANTECEDENT)) < 2:
        return False
    sides, found = scratch.sides[: len(items)], False
    count = _count_sides(counter, items, scratch, _ANTECEDENT)
    for position, side in enumerate(sides):
        if side == _ANTECEDENT and not found:
            sides[position] = _LEFT_OUT
            found = _count_sides(counter, items, scratch, _ANTECEDENT) == count
            sides[position] = _ANTECEDENT
    return found


@inlined
def _place_items(
    items: Int32s, number: int, criteria: Criteria, counter: SubsetCounter, scratch: Scratch
) -> tuple[int, int]:
    """Returns how many items must be in the consequent, and how many more can; -1 if no rule."""
    fixed = movable = 0
    for position, item in enumerate(items):
        is_allowed = criteria.may_precede[item] or criteria.may_follow[item]
        if not is_allowed or criteria.within[item] != criteria.within[items[0]]:
            return 0, -1
        scratch.sides[position] = _ANTECEDENT if criteria.may_precede[item] else _CONSEQUENT
        fixed += not criteria.may_precede[item]
    if fixed >= min(len(items) - 1, criteria.max_consequent_length):
        return fixed, 0
    for position, item in enumerate(items):
        if criteria.may_precede[item] and criteria.may_follow[item]:
            scratch.sides[position], scratch.movable[movable] = _CONSEQUENT, position
            antecedent = _count_sides(counter, items, scratch, _ANTECEDENT)
            movable += antecedent <= criteria.max_antecedent_count[number]
            scratch.sides[position] = _ANTECEDENT
    return fixed, movable


@inlined
def _next_consequent(
    scratch: Scratch, depth: int, next_item: int, movable: int, needed: int
) -> tuple[int, int]:
    """Moves the next item to the consequent, backtracking if necessary. Depth 0 is the end."""
    while next_item == movable or depth + movable - next_item < needed:
        if depth == 0:
            return 0, 0
        depth -= 1
        scratch.sides[scratch.movable[scratch.moved[depth]]] = _ANTECEDENT
        next_item = scratch.moved[depth] + 1
    scratch.moved[depth], scratch.sides[scratch.movable[next_item]] = next_item, _CONSEQUENT
    return depth + 1, next_item + 1


@inlined
def _is_as_confident(
    counter: SubsetCounter, items: Int32s, scratch: Scratch, count: int, antecedent: int
) -> bool:
    """Whether the rule without its left-out items has an antecedent, and that much confidence."""
    shorter = _items_on_sides(items, scratch, _ANTECEDENT)
    if len(shorter) == 0:
        return False
    shorter_count = count_of(counter, shorter)
    joint = _count_sides(counter, items, scratch, _ANTECEDENT | _CONSEQUENT)
    return joint * antecedent >= count * shorter_count


@not_inlined
def _is_redundant(
    counter: SubsetCounter, items: Int32s, scratch: Scratch, count: int, antecedent: int
) -> bool:
    sides, found = scratch.sides[: len(items)], False
    # Leaving one item out settles nearly every rule.
    for position, side in enumerate(sides):
        if side == _ANTECEDENT and not found:
            sides[position] = _LEFT_OUT
            found = _is_as_confident(counter, items, scratch, count, antecedent)
            sides[position] = _ANTECEDENT
    while not found and _leave_out_next(sides):
        found = _is_as_confident(counter, items, scratch, count, antecedent)
    for position, side in enumerate(sides):
        sides[position] = _ANTECEDENT if side == _LEFT_OUT else side
    return found


@inlined
def _leave_out_next(sides: Int32s) -> bool:
    """Count in binary through the subsets of the antecedent. False after the last."""
    for position, side in enumerate(sides):
        if side == _ANTECEDENT:
            sides[position] = _LEFT_OUT
            return True
        if side == _LEFT_OUT:
            sides[position] = _ANTECEDENT
    return False

"""Why a result is empty. Each value that a hint names comes from a set or rule that was found."""

from dataclasses import replace
from decimal import ROUND_FLOOR, Context, Decimal

import numpy as np

from app.domain.errors import LimitExceededError
from workers.mining.itemsets import Itemsets, Miner
from workers.mining.rules.making import Made, make_rules
from workers.mining.thresholds import itemsets_if_few
from workers.mining.top_k import find_top
from workers.mining.tree import MAXIMAL, OverBudgetError

# The itemsets whose rules are tried, to find one that nearly passes.
_TRIED_ITEMSETS = 2000
_THRESHOLDS_OF_RULES = {"min_confidence": 0, "min_lift": None, "max_p_value": None}
_LIMITS_OF_RULES = (
    "must_contain",
    "exclude_items",
    "min_length",
    "max_length",
    "antecedent_items",
    "consequent_items",
    "max_antecedent_length",
    "across",
    "within",
    "drop_redundant",
)
_FEW_TRANSACTIONS = 1000
_MODEST_CONFIDENCE = Decimal("0.5")
_ROUNDED_DOWN = Context(prec=3, rounding=ROUND_FLOOR)


def why_empty(miner: Miner, found: Itemsets, made: Made | None) -> list[str]:
    try:
        if not len(found.sets):
            return [_no_itemsets(miner, found)]
        if made and not len(made.rules):
            explain = _no_findings if miner.parameters.top_rules else _no_rules
            return [explain(miner, found, made)]
    except (OverBudgetError, LimitExceededError):
        return ["Nothing meets the parameters. Lower the thresholds."]
    return []


def _at_most(above: int, below: int) -> str:
    return f"{_ROUNDED_DOWN.divide(above, below).normalize():f}"


def _threshold(miner: Miner, count: int) -> str:
    """The parameter that was sent, with a value that lets in the itemsets of this count."""
    if miner.parameters.min_support:
        return f"min_support={_at_most(count, miner.baskets.transactions)}"
    return f"min_count={count}"


def _most_frequent(miner: Miner, k: int, **changes: object) -> Itemsets:
    target = "frequent" if miner.target == MAXIMAL else miner.parameters.target
    return find_top(miner.varied(algorithm="vbm", as_published=False, target=target, **changes), k)


def _no_itemsets(miner: Miner, found: Itemsets) -> str:
    parameters, best = miner.parameters, _most_frequent(miner, 1)
    if not len(best.sets):
        return f"No threshold gives an itemset{_given_limits(miner)}."
    if best.min_count >= found.min_count:
        return "Every maximal itemset is longer than max_length. Raise it, or leave it out."
    support = _at_most(best.min_count, miner.baskets.transactions)
    is_plain = not parameters.must_contain and parameters.min_length == 1
    return (
        f"No {'item' if is_plain else 'itemset of the kind asked for'} is frequent. The best "
        f"support is {support}, a count of {best.min_count}, "
        f"so {_threshold(miner, best.min_count)} gives itemsets."
    )


def _no_rules(miner: Miner, found: Itemsets, made: Made) -> str:
    changes = _changes_for_a_rule(miner, found)
    if changes is None:
        return f"No rule was found at any threshold{_given_limits(miner)}."
    cause = "No rule meets the thresholds"
    if not (found.sets.lengths[found.sets.sizes > 0] > 1).any():
        cause = "The itemsets are all single items, which make no rules"
    elif miner.parameters.max_p_value:
        among = f", among the {made.family.size:,} that could have been made" if made.family else ""
        cause = f"No rule both meets the thresholds and is significant{among}"
    if miner.parameters.max_p_value:
        changes.append("no max_p_value")
    return f"{cause}. There are rules with {' and '.join(changes)}."


def _no_findings(miner: Miner, found: Itemsets, made: Made) -> str:
    parameters = miner.parameters
    if not made.family:
        return (
            "The search for findings was given up after a few seconds: very many sets are frequent "
            "and few stand out. max_length=2 looks only at pairs. Sending top_rules searches for "
            "longer."
        )
    transactions = f"{miner.baskets.transactions:,} transactions{_given_limits(miner)}"
    if parameters.direction == "negative":
        return f"No pair falls further short than chance explains, in {transactions}."
    cause = f"There are no findings: chance explains how often items meet in these {transactions}."
    if miner.baskets.transactions < _FEW_TRANSACTIONS:
        cause = f"There are no findings: the data is too small to rule out chance ({transactions})."
    plain = miner.varied(min_confidence=_MODEST_CONFIDENCE, min_count=None, min_support=None)
    changes = _changes_for_a_rule(plain, found)
    if changes is None:
        return cause
    if not any(change.startswith("min_confidence") for change in changes):
        changes.append(f"min_confidence={_MODEST_CONFIDENCE}")
    sent = [
        name for name in ("min_count", "min_support", "max_p_value") if getattr(parameters, name)
    ]
    replaced = " and ".join(sent if parameters.best_effort else ["top_rules", *sent])
    instead = f", in place of {replaced}," if replaced else ""
    return f"{cause} Sending {' and '.join(changes)}{instead} gives rules, which may be luck."


def _given_limits(miner: Miner) -> str:
    names = miner.parameters.given(*_LIMITS_OF_RULES)
    return f" with this {' and '.join(names)}" if names else ""


def _changes_for_a_rule(miner: Miner, found: Itemsets) -> list[str] | None:
    """The fewest thresholds to lower for some rule to pass, or None if no rule was found."""
    parameters, transactions = miner.parameters, miner.baskets.transactions
    lenient = miner.varied(**_THRESHOLDS_OF_RULES, max_consequent_length=1, min_length=2)
    longer = found.sets.where(np.repeat(found.sets.lengths > 1, found.sets.sizes))
    rules = make_rules(replace(found, sets=longer.head(_TRIED_ITEMSETS)), lenient).rules
    are_own = len(rules) > 0
    if not are_own:
        rarer = _most_frequent(miner, _TRIED_ITEMSETS, min_length=max(2, parameters.min_length))
        rules = make_rules(rarer, lenient).rules
    if not len(rules):
        return None

    counts, lefts, rights = (column.astype(np.int64) for column in rules.counts())
    ratios = {
        "min_confidence": (counts, lefts),
        "min_lift": (counts * transactions, lefts * rights),
    }
    wanted = {name: getattr(parameters, name) or 0 for name in ratios}
    # How much of each threshold a rule reaches. Of equals, the first is the most frequent.
    reach = [
        np.minimum(above / below / float(wanted[name]), 1)
        for name, (above, below) in ratios.items()
        if wanted[name]
    ]
    best = int(np.argmax(np.prod(reach, axis=0)))
    changes = [] if are_own else _letting_in(miner, int(counts[best]), int(rules.lengths()[best]))
    for name, (above, below) in ratios.items():
        if int(above[best]) < wanted[name] * int(below[best]):
            changes.append(f"{name}={_at_most(int(above[best]), int(below[best]))}")
    return changes


def _letting_in(miner: Miner, count: int, length: int) -> list[str]:
    """The changes that bring an itemset into the job, without too many others."""
    itemsets = itemsets_if_few(miner, count)
    if not miner.parameters.top_k:
        return [_threshold(miner, count)] + [f"max_length={length}"] * (itemsets is None)
    if itemsets is None:
        return [f"top_k={_TRIED_ITEMSETS}", f"min_length={max(2, miner.parameters.min_length)}"]
    return [f"top_k={itemsets}"]

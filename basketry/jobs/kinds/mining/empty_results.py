"""Why a result is empty. Each value that a hint names comes from a set or rule that was found."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import ROUND_FLOOR, Context, Decimal

import numpy as np

from basketry.errors import LimitExceededError
from basketry.hints import Hint
from basketry.kernels.constants import END
from basketry.mining.database import BasketFacts
from basketry.mining.itemsets import Itemsets, Miner
from basketry.mining.thresholds import count_within_limit
from basketry.mining.top_k import find_top
from basketry.mining.tree import MAXIMAL, OverBudgetError
from basketry.rules.findings import find_findings
from basketry.rules.making import RulesWithCorrection, make_rules

# The itemsets whose rules are tried, to find one that nearly passes.
_TRIED_ITEMSETS = 2000
_NO_RULE_THRESHOLDS = {"min_confidence": 0, "min_lift": None, "max_p_value": None}
_RULE_CONSTRAINTS = (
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
_FINDINGS_FLOORS = ("min_count", "min_support", "min_lift")
_FEW_TRANSACTIONS = 1000
_MODEST_CONFIDENCE = Decimal("0.5")
_ROUNDED_DOWN = Context(prec=3, rounding=ROUND_FLOOR)


# Parameters, each with its value as it would be typed.
_Changes = dict[str, int | Decimal]


def why_empty(
    miner: Miner, found: Itemsets, made: RulesWithCorrection | None, facts: BasketFacts
) -> list[Hint]:
    try:
        if not len(found.sets):
            return [_no_itemsets(miner, found)]
        if made and not len(made.rules):
            if not miner.parameters.top_rules:
                return [_no_rules(miner, found, made)]
            if made.searched_length and made.searched_length < max(2, miner.parameters.min_length):
                return []
            return [_what_hides_findings(miner, facts) or _no_findings(miner, found)]
    except (OverBudgetError, LimitExceededError):
        return [Hint("nothing_found", "Nothing meets the parameters. Lower the thresholds.")]
    return []


def _divide_rounding_down(numerator: int, denominator: int) -> Decimal:
    return _ROUNDED_DOWN.divide(numerator, denominator).normalize()


def _format_changes(changes: _Changes) -> str:
    return " and ".join(f"{name}={Decimal(value):f}" for name, value in changes.items())


def _as_json(changes: _Changes, left_out: Sequence[str] = ()) -> dict[str, float | None]:
    numbers = {name: n if isinstance(n, int) else float(n) for name, n in changes.items()}
    return dict.fromkeys(left_out) | numbers


def _threshold(miner: Miner, count: int) -> _Changes:
    """The parameter that was sent, with a value that lets in the itemsets of this count."""
    if miner.parameters.min_support:
        return {"min_support": _divide_rounding_down(count, miner.baskets.transactions)}
    return {"min_count": count}


def _most_frequent(miner: Miner, k: int, **changes: object) -> Itemsets:
    target = "frequent" if miner.target == MAXIMAL else miner.parameters.target
    return find_top(
        miner.with_parameters(algorithm="vbm", as_published=False, target=target, **changes), k
    )


def _no_itemsets(miner: Miner, found: Itemsets) -> Hint:
    parameters, best = miner.parameters, _most_frequent(miner, 1)
    if not len(best.sets):
        return Hint("no_itemsets", f"No threshold gives an itemset{_constraints_phrase(miner)}.")
    if best.min_count >= found.min_count:
        return Hint(
            "maximal_itemsets_too_long",
            "Every maximal itemset is longer than max_length. Raise it, or leave it out.",
            change={"max_length": None},
        )
    is_plain = not parameters.must_contain and parameters.min_length == 1
    support = _divide_rounding_down(best.min_count, miner.baskets.transactions)
    changes = _threshold(miner, best.min_count)
    return Hint(
        "threshold_too_high",
        f"No {'item' if is_plain else 'itemset of the kind asked for'} is frequent. The best "
        f"support is {support:f}, a count of {best.min_count}, so {_format_changes(changes)} gives "
        "itemsets.",
        {"best_support": float(support), "best_count": best.min_count},
        change=_as_json(changes),
    )


def _no_rules(miner: Miner, found: Itemsets, made: RulesWithCorrection) -> Hint:
    changes = _changes_for_a_rule(miner, found)
    if changes is None:
        return Hint("no_rules", f"No rule was found at any threshold{_constraints_phrase(miner)}.")
    cause = "No rule meets the thresholds"
    if not (found.sets.lengths[found.sets.sizes > 0] > 1).any():
        cause = "The itemsets are all single items, which make no rules"
    elif miner.parameters.max_p_value:
        among = f", among the {made.family.size:,} that could have been made" if made.family else ""
        cause = f"No rule both meets the thresholds and is significant{among}"
    left_out = miner.parameters.sent("max_p_value")
    advice = [_format_changes(changes), *(f"no {name}" for name in left_out)]
    sentence = f"{cause}. There are rules with {' and '.join(filter(None, advice))}."
    return Hint("no_rules", sentence, change=_as_json(changes, left_out))


def _what_hides_findings(miner: Miner, facts: BasketFacts) -> Hint | None:
    """The first allowance or threshold without which a short set would be a finding."""
    parameters, values = miner.parameters, {"transactions": miner.baskets.transactions}
    longest = min(parameters.max_length or END, max(3, parameters.min_length))

    def has_findings(facts: BasketFacts, **changes: object) -> bool:
        quick = {"top_rules": 1, "best_effort": True, "max_length": longest, "rank_by": "excess"}
        return len(find_findings(miner.with_parameters(**quick, **changes), facts).rules) > 0

    thresholds = dict.fromkeys(parameters.sent("min_confidence", "min_lift"))
    if thresholds and has_findings(facts, **thresholds):
        sentence = f"There are findings, but none reaches this {' and '.join(thresholds)}."
        return Hint("findings_below_thresholds", sentence, values, change=thresholds)
    if parameters.chance == "independent" or not has_findings(facts, chance="independent"):
        return None
    independent = {"chance": "independent"} | dict.fromkeys(parameters.sent("given"))
    if facts.customers is not None and has_findings(replace(facts, customers=None)):
        sentence = (
            "There are no findings: what stands out comes from too few customers, who bought the "
            "same items again and again. chance=independent counts each of their trips."
        )
        return Hint("findings_explained_by_customers", sentence, values, change=independent)
    if facts.given and has_findings(replace(facts, given=())):
        sentence = (
            f"There are no findings given {' and '.join(parameters.given)}. There are some "
            "without given."
        )
        return Hint("findings_explained_by_given", sentence, values, change={"given": None})
    sentence = (
        "There are no findings against baskets of the same size: either the sizes explain how "
        "often items meet, or they vary too little to tell. chance=independent takes no notice "
        "of sizes, and gives findings."
    )
    return Hint("findings_explained_by_size", sentence, values, change=independent)


def _no_findings(miner: Miner, found: Itemsets) -> Hint:
    parameters, values = miner.parameters, {"transactions": miner.baskets.transactions}
    transactions = f"{miner.baskets.transactions:,} transactions{_constraints_phrase(miner)}"
    if parameters.direction == "negative":
        sentence = f"No pair falls further short than chance explains, in {transactions}."
        return Hint("no_findings", sentence, values)
    cause = f"There are no findings: chance explains how often items meet in these {transactions}."
    if miner.baskets.transactions < _FEW_TRANSACTIONS:
        cause = f"There are no findings: the data is too small to rule out chance ({transactions})."
    plain = miner.with_parameters(
        min_confidence=_MODEST_CONFIDENCE, min_lift=None, min_count=None, min_support=None
    )
    changes = _changes_for_a_rule(plain, found)
    if changes is None:
        return Hint("no_findings", cause, values)
    changes.setdefault("min_confidence", _MODEST_CONFIDENCE)
    sent = parameters.sent(*_FINDINGS_FLOORS, "max_p_value", "chance", "given", "rank_by")
    replaced = " and ".join(sent if parameters.best_effort else ["top_rules", *sent])
    instead = f", in place of {replaced}," if replaced else ""
    return Hint(
        "no_findings",
        f"{cause} Sending {_format_changes(changes)}{instead} gives rules, which may be luck.",
        values,
        change=_as_json(changes, left_out=["top_rules", "best_effort", *sent]),
    )


def _constraints_phrase(miner: Miner) -> str:
    names = miner.parameters.sent(*_RULE_CONSTRAINTS)
    return f" with this {' and '.join(names)}" if names else ""


def _changes_for_a_rule(miner: Miner, found: Itemsets) -> _Changes | None:
    """The least changes to the thresholds for some rule to pass, or None if no rule was found."""
    parameters, transactions = miner.parameters, miner.baskets.transactions
    lenient = miner.with_parameters(**_NO_RULE_THRESHOLDS, max_consequent_length=1, min_length=2)
    longer = found.sets.where(np.repeat(found.sets.lengths > 1, found.sets.sizes))
    rules = make_rules(replace(found, sets=longer.head(_TRIED_ITEMSETS)), lenient).rules
    from_own_itemsets = len(rules) > 0
    if not from_own_itemsets:
        rarer = _most_frequent(miner, _TRIED_ITEMSETS, min_length=max(2, parameters.min_length))
        rules = make_rules(rarer, lenient).rules
    if not len(rules):
        return None

    counts, left_counts, right_counts = (column.astype(np.int64) for column in rules.counts())
    ratios = {
        "min_confidence": (counts, left_counts),
        "min_lift": (counts * transactions, left_counts * right_counts),
    }
    wanted = {name: getattr(parameters, name) or 0 for name in ratios}
    # How much of each threshold a rule reaches. A tie goes to the most frequent.
    reach = [
        np.minimum(numerator / denominator / float(wanted[name]), 1)
        for name, (numerator, denominator) in ratios.items()
        if wanted[name]
    ]
    best = int(np.argmax(np.prod(reach, axis=0)))
    changes: _Changes = {}
    if not from_own_itemsets:
        changes = _changes_to_include(miner, int(counts[best]), int(rules.lengths()[best]))
    for name, (numerator, denominator) in ratios.items():
        if int(numerator[best]) < wanted[name] * int(denominator[best]):
            changes[name] = _divide_rounding_down(int(numerator[best]), int(denominator[best]))
    return changes


def _changes_to_include(miner: Miner, count: int, length: int) -> _Changes:
    """The changes that bring an itemset into the job, without too many others."""
    itemsets = count_within_limit(miner, count)
    if not miner.parameters.top_k:
        return _threshold(miner, count) | ({"max_length": length} if itemsets is None else {})
    if itemsets is None:
        return {"top_k": _TRIED_ITEMSETS, "min_length": max(2, miner.parameters.min_length)}
    return {"top_k": itemsets}

"""What narrowed a report's rules, in words: the job's own choices, and the report's filters."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from basketry.data.conditions import Condition
from basketry.report.formatting import VERDICT_WORDS, exact_value
from basketry.results.headings import heading

_ITEM_WORDS = {
    "contains": "with",
    "must_contain": "with",
    "antecedent_contains": "with, on the left,",
    "consequent_contains": "with, on the right,",
    "consequent_items": "leading to",
    "excludes": "without",
}
_VALUE_WORDS = {
    "across": "between different values of {}",
    "within": "within one value of {}",
    "given": "allowing for {}",
    "segment": "in {}",
    "max_per_item": "at most {} for each item",
}
# The other parameters of a job choose its baskets or its method, which the report tells elsewhere.
_JOB_BOUNDS = ("min_count", "min_support", "min_confidence", "min_lift", "max_length")
_OPERATORS = {
    "=": "is",
    "!=": "is not",
    ">=": "is at least",
    ">": "is above",
    "<=": "is at most",
    "<": "is below",
    "~": "matches",
    "!~": "does not match",
}
_DATE_OPERATORS = {">=": "is on or after", ">": "is after", "<=": "is up to", "<": "is before"}


class Limit(NamedTuple):
    words: str
    # The items that follow the words, by name.
    items: list[str] = []


def job_limits(parameters: dict[str, Any]) -> list[Limit]:
    known = {*_ITEM_WORDS, *_VALUE_WORDS, *_JOB_BOUNDS}
    return limits({name: value for name, value in parameters.items() if value and name in known})


def limits(filters: dict[str, Any]) -> list[Limit]:
    return [limit for name, value in filters.items() for limit in _limits(name, value)]


def _limits(name: str, value: Any) -> Iterator[Limit]:
    values = value if isinstance(value, list) else [value]
    if name in _ITEM_WORDS:
        yield Limit(_ITEM_WORDS[name], values)
    elif name in _VALUE_WORDS:
        joint = " or " if name == "segment" else " and "
        yield Limit(_VALUE_WORDS[name].format(joint.join(str(v) or "(blank)" for v in values)))
    elif name == "only":
        yield Limit("on a shortlist")
    elif name == "verdict":
        yield Limit(" or ".join(f"“{VERDICT_WORDS[verdict].lower()}”" for verdict in values))
    elif name == "other_lacks_item":
        yield Limit("with an item that is not sold there" if value else "with all items sold there")
    else:
        bound, _, column = name.partition("_")
        least_or_most = "at least" if bound == "min" else "at most"
        shown = exact_value(float(value), column)
        yield Limit(f"“{heading(column).lower()}” {least_or_most} {shown}")


def condition_in_words(text: str) -> str:
    column, operator, value = Condition.parse(text)
    is_date = value[:4].isdigit() and value[4:5] == "-"
    words = _OPERATORS | _DATE_OPERATORS if is_date else _OPERATORS
    return f"{column} {words[operator]} {value or 'blank'}"

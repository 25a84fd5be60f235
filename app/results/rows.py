"""The shapes of JSON answers, for the OpenAPI document. The rows themselves are written in bulk."""

from pydantic import BaseModel, ConfigDict


class _Documented(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Itemset(_Documented):
    items: list[str]
    """By name, or by value where all names are integers."""
    count: int
    """The transactions that hold all the items."""
    support: float
    """`count` as a share of all transactions."""


class Rule(_Documented):
    """Further members are the `measures` asked for and, in a comparison, each count and measure
    again as `other_…`, `confidence_change`, `change_p_value` and `adjusted_change_p_value`. An
    infinite or undefined one is null."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, float | None]

    antecedent: list[str]
    """The left side: if a transaction holds these items…"""
    consequent: list[str]
    """The right side: …it tends to hold these too."""
    count: int
    """The transactions that hold both sides."""
    antecedent_count: int
    """The transactions that hold the left side."""
    consequent_count: int
    """The transactions that hold the right side."""
    support: float
    """`count` as a share of all transactions."""
    confidence: float
    """`count` as a share of `antecedent_count`."""
    lift: float
    """How many times as often the sides meet as they would by chance."""


class _Page(_Documented):
    total: int
    """The rows that pass the filters, on all pages together."""
    next_cursor: str | None
    """Send it as `cursor` for the next page. Null on the last."""


class ItemsetPage(_Page):
    results: list[Itemset]


class RulePage(_Page):
    results: list[Rule]


class Recommendation(_Documented):
    item: str
    """An item that is not in the basket."""
    score: float | None
    """The rule's value of the measure asked for. Null where that is infinite."""
    rule: Rule
    """The best rule that suggests the item."""


class Recommendations(_Documented):
    results: list[list[Recommendation]]
    """For each basket, its suggestions, best first."""

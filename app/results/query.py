"""What a reader may ask of a result: filters, an order and further measures.

A field named `min_X` or `max_X` bounds the column X, and one named `X_contains` the set X.
"""

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, create_model

from app.domain.measures import FURTHER_MEASURES, USUAL_MEASURES
from app.domain.parameters import ItemName
from app.results.columns import CHANGE_TESTS, COUNTS, OTHER

DEFAULT_PAGE_ROWS = 100
MOST_PAGE_ROWS = 10_000


def _split_at_commas(values: list[str]) -> list[str]:
    names = (name.strip().lower() for value in values for name in value.split(","))
    return list(dict.fromkeys(filter(None, names)))


Names = Annotated[list[str], AfterValidator(_split_at_commas)]
Whole = Annotated[int, Field(ge=0, le=2**31 - 1)]
Share = Annotated[float, Field(ge=0, le=1)]


class ItemsetQuery(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)

    sort: Names = []
    """Columns to sort by, separated by commas; `-` before one sorts descending, as in `-lift` or
    `-length,count`. Ties keep the default order: count descending, then shorter first."""
    contains: list[ItemName] = []
    """Keep the rows that hold all of these items (a rule, on either side). Repeatable."""
    min_length: Whole | None = None
    """The fewest items (in a rule, on both sides together)."""
    max_length: Whole | None = None
    """The most items (in a rule, on both sides together)."""
    min_count: Whole | None = None
    """The least number of transactions that hold all the items."""
    min_support: Share | None = None
    """The least share of transactions that hold all the items, from 0 to 1."""


class _RuleQuery(ItemsetQuery):
    measures: Names = Field(
        [],
        description="Further measures to show, separated by commas: "
        f"{', '.join(f'`{name}`' for name in FURTHER_MEASURES)}, or `all`.",
    )
    antecedent_contains: list[ItemName] = []
    """Keep the rules with all of these items on the left. Repeatable."""
    consequent_contains: list[ItemName] = []
    """Keep the rules with all of these items on the right. Repeatable."""
    min_antecedent_length: Whole | None = None
    """The fewest items on the left."""
    max_antecedent_length: Whole | None = None
    """The most items on the left."""
    min_consequent_length: Whole | None = None
    """The fewest items on the right."""
    max_consequent_length: Whole | None = None
    """The most items on the right."""


def _bound_fields() -> dict[str, Any]:
    rule_columns = [*COUNTS, "support", *USUAL_MEASURES, *FURTHER_MEASURES]
    compared = [*(OTHER + name for name in rule_columns), "confidence_change", *CHANGE_TESTS]
    lower = [("min", name) for name in (*rule_columns, *compared)]
    upper = [("max", name) for name in ("lift", "p_value", "confidence_change", *CHANGE_TESTS)]

    def field(end: str, name: str) -> Any:
        is_share = name.endswith(("support", "confidence", "p_value"))
        description = f"The {'least' if end == 'min' else 'greatest'} `{name}`."
        scope = " Only for a comparison." if name in compared else ""
        return (Share if is_share else float) | None, Field(None, description=description + scope)

    return {
        f"{end}_{name}": field(end, name)
        for end, name in sorted(lower + upper, key=lambda bound: bound[1] in compared)
        if f"{end}_{name}" not in _RuleQuery.model_fields
    }


if TYPE_CHECKING:
    RuleQuery = _RuleQuery
else:
    RuleQuery = create_model("RuleQuery", __base__=_RuleQuery, **_bound_fields())


class Paging(BaseModel):
    model_config = ItemsetQuery.model_config

    limit: Annotated[int, Field(ge=1, le=MOST_PAGE_ROWS)] = DEFAULT_PAGE_ROWS
    """The most rows on a page."""
    cursor: str | None = None
    """The `next_cursor` of the page before. Send the same filters and `sort` with it."""


class ItemsetPageQuery(ItemsetQuery, Paging):
    pass


class RulePageQuery(RuleQuery, Paging):
    pass

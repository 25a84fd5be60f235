"""What a reader may ask of a result: filters, an order and further measures.

A field named `min_X` or `max_X` bounds the column X, and one named `X_contains` the set X.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    create_model,
)

from basketry.fields import AS_WRITTEN, ItemName, Number
from basketry.results.columns import OTHER, SIDES
from basketry.results.measures import FURTHER_MEASURES, USUAL_MEASURES
from basketry.results.tables import COUNT, NUMBER, TABLES, TableKind

DEFAULT_PAGE_ROWS = 100
MOST_PAGE_ROWS = 10_000
_MOST_WHOLE = 2**31 - 1
_RULE = TypeAdapter(tuple[list[ItemName], list[ItemName]])


def _split_at_commas(values: list[str]) -> list[str]:
    names = (name.strip().lower() for value in values for name in value.split(","))
    return list(dict.fromkeys(filter(None, names)))


def sides_of(rule: str) -> tuple[list[str], list[str]]:
    try:
        return _RULE.validate_json(rule)
    except ValidationError:
        raise ValueError('write a rule as the JSON of its two sides: [["jam"],["tea"]]') from None


def _as_rule(rule: str) -> str:
    sides_of(rule)
    return rule


Names = Annotated[list[str], AfterValidator(_split_at_commas)]
Whole = Annotated[int, Field(ge=0, le=_MOST_WHOLE)]
Share = Annotated[float, Field(ge=0, le=1), AS_WRITTEN]


class _Query(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    sort: Names = []
    """Columns to sort by, separated by commas; `-` before one sorts descending, as in `-lift` or
    `-length,count`. Ties keep the default order."""
    contains: list[ItemName] = []
    """Keep the rows that hold all of these items (a rule, on either side). Repeatable."""
    excludes: list[ItemName] = []
    """Keep the rows that hold none of these items. Repeatable."""
    max_per_item: Annotated[int, Field(ge=1, le=_MOST_WHOLE)] | None = None
    """Applied last, in the sort's order: keep a row only if none of its items is in this many
    kept rows already."""
    min_length: Whole | None = None
    """The fewest items (in a rule, on both sides together)."""
    max_length: Whole | None = None
    """The most items (in a rule, on both sides together)."""


class _RuleQuery(_Query):
    measures: Names = Field(
        [],
        description="Further measures to show, separated by commas: "
        f"{', '.join(f'`{name}`' for name in FURTHER_MEASURES)}, or `all`.",
    )
    antecedent_contains: list[ItemName] = []
    """Keep the rules with all of these items on the left. Repeatable."""
    consequent_contains: list[ItemName] = []
    """Keep the rules with all of these items on the right. Repeatable."""
    only: Annotated[list[Annotated[str, AfterValidator(_as_rule)]], Field(max_length=1000)] = []
    """Keep just these rules, each as the JSON of its two sides: `[["jam"],["tea"]]`. Repeatable."""
    segment: list[str] = []
    """Of a comparison with `segment_by`: keep the rows of any of these segments. Repeatable."""
    other_lacks_item: bool | None = None
    """Of a comparison: keep the rows for which this is so."""


def _bounds(kind: TableKind, computed: Iterable[str]) -> dict[str, Any]:
    """A `min_` and a `max_` field for each number that rows of this kind can have.

    Their types leave out None, as FastAPI would take each union apart again for every request.
    """
    stored = [name for name, column in TABLES[kind].items() if column.type in (COUNT, NUMBER)]
    names = sorted(dict.fromkeys([*stored, *computed]), key=_is_of_comparisons)
    return {
        f"{end}_{name}": (
            _type_of(name),
            Field(None, description=f"The {word} `{name}`{_scope_of(name)}."),
        )
        for name in names
        for end, word in (("min", "least"), ("max", "greatest"))
    }


def _is_of_comparisons(name: str) -> bool:
    return name.startswith(OTHER) or "change" in name


def _scope_of(name: str) -> str:
    return ", in a comparison" if _is_of_comparisons(name) else ""


def _type_of(name: str) -> Any:
    if name == "count" or name.endswith("length"):
        return Whole
    return Share if name.endswith(("support", "confidence", "p_value")) else Number


_MEASURES = ["support", *USUAL_MEASURES, *FURTHER_MEASURES]
_OF_RULES = [
    *(f"{side}_length" for side in SIDES),
    *_MEASURES,
    *(OTHER + name for name in _MEASURES),
    "confidence_change",
]

if TYPE_CHECKING:
    ItemsetQuery = _Query
    RuleQuery = _RuleQuery
else:
    ItemsetQuery = create_model("ItemsetQuery", __base__=_Query, **_bounds("itemsets", ["support"]))
    RuleQuery = create_model("RuleQuery", __base__=_RuleQuery, **_bounds("comparison", _OF_RULES))


class Paging(BaseModel):
    model_config = _Query.model_config

    limit: Annotated[int, Field(ge=1, le=MOST_PAGE_ROWS)] = DEFAULT_PAGE_ROWS
    """The most rows on a page."""
    cursor: str | None = None
    """The `next_cursor` of the page before. Send the same filters and `sort` with it."""
    sample: bool = False
    """In place of the first rows, give `limit` rows spread evenly over all that pass the filters,
    as for a plot. There is then no next page."""


class ItemsetPageQuery(ItemsetQuery, Paging):
    pass


class RulePageQuery(RuleQuery, Paging):
    pass


class _Limiting(BaseModel):
    model_config = _Query.model_config

    limit: Annotated[int, Field(ge=1, le=_MOST_WHOLE)] | None = None
    """Only the first so many rows, in the sort's order."""
    readable: bool = False
    """For xlsx: lead with the labels, join items with `+`, and head the columns in plain words."""


class ItemsetDownloadQuery(ItemsetQuery, _Limiting):
    pass


class RuleDownloadQuery(RuleQuery, _Limiting):
    pass

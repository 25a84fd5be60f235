"""The shapes of JSON answers, for the OpenAPI document. The rows themselves are written in bulk."""

from typing import TYPE_CHECKING, Any

import pyarrow as pa
from pydantic import ConfigDict, Field, create_model

from basketry.fields import Documented
from basketry.results.columns import labels_of
from basketry.results.tables import (
    COUNT,
    FLAG,
    NUMBER,
    SEGMENT,
    SET,
    TABLES,
    TableKind,
    stored_columns,
)


class _Itemset(Documented):
    support: float
    """`count` as a share of all transactions."""


class _Rule(Documented):
    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, float | None]

    support: float
    """`count` as a share of all transactions."""
    confidence: float
    """`count` as a share of `antecedent_count`."""
    lift: float
    """How many times as often the sides meet as they would by chance."""


_OF_COMPARISONS = "they are a comparison's"
_TYPES: dict[pa.DataType, Any] = {
    SET: list[str],
    SEGMENT: str,
    COUNT: int,
    NUMBER: float,
    FLAG: bool,
}


def _members(kind: TableKind, always_of: TableKind) -> dict[str, Any]:
    """The stored columns of this kind, of which every row has those that `always_of` requires."""
    always = stored_columns(always_of, optional=())
    members: dict[str, Any] = {}
    for name, (type, description, only_if) in TABLES[kind].items():
        if name in always:
            members[name] = _TYPES[type], Field(description=description)
        else:
            about = f"{description} Rows have it if {only_if or _OF_COMPARISONS}."
            members[name] = _TYPES[type] | None, Field(None, description=about)
        if type == SET:
            about = f"If the data set has labels: those of `{name}`, in the same order."
            members[labels_of(name)] = list[str] | None, Field(None, description=about)
    return members


if TYPE_CHECKING:
    Itemset = _Itemset
    Rule = _Rule
else:
    Itemset = create_model("Itemset", __base__=_Itemset, **_members("itemsets", "itemsets"))
    Rule = create_model(
        "Rule",
        __base__=_Rule,
        __doc__="Further members are the `measures` asked for and, in a comparison, each measure "
        "again as `other_…`, and `confidence_change`. An infinite or undefined one is null.",
        **_members("comparison", "rules"),
    )


class _Page(Documented):
    total: int
    """The rows that pass the filters, on all pages together."""
    next_cursor: str | None
    """Send it as `cursor` for the next page. Null on the last."""


class ItemsetPage(_Page):
    results: list[Itemset]


class RulePage(_Page):
    results: list[Rule]

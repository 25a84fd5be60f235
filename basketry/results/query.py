"""A route's query: the parameters of all the tables behind it, and bounds on their numbers."""

from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import Field

from basketry.results.columns import COUNT, NUMBER
from basketry.results.models import new_model
from basketry.results.parameters import (
    DownloadOptions,
    NonNegativeInt,
    Paging,
    RulePaging,
    SideColumns,
    TwoSidedQuery,
)
from basketry.results.tables import TableDeclaration, tables_behind


class QueryModels(NamedTuple):
    rows: type[Any]
    page: type[Any]
    download: type[Any]


@cache
def query_models(tables: tuple[TableDeclaration, ...]) -> QueryModels:
    """For the tables behind one route."""
    # Python wants a subclass before its base.
    bases = sorted(dict.fromkeys(table.query for table in tables), key=lambda b: -len(b.__mro__))
    rows = new_model("RouteQuery", *bases, **_bound_fields(tables))
    has_sides = issubclass(rows, TwoSidedQuery)
    shown = (rows, SideColumns) if has_sides else (rows,)
    page = new_model("PageQuery", *shown, RulePaging if has_sides else Paging)
    return QueryModels(rows, page, new_model("DownloadQuery", *shown, DownloadOptions))


def _bound_fields(tables: tuple[TableDeclaration, ...]) -> dict[str, Any]:
    """A `min_` and a `max_` field for each number that any of these tables has.

    Their types leave out None, as FastAPI would take each union apart again for every request.
    """
    numbers = {table.title: _bound_types(table) for table in tables}
    types = {name: type for of_table in numbers.values() for name, type in of_table.items()}
    if "min_length" in tables[0].query.model_fields:
        del types["length"]
    fields = {}
    for name, type in types.items():
        titles = [title for title in numbers if name in numbers[title]]
        scope = "" if len(titles) == len(tables) else f", in {' or '.join(titles)}"
        fields[f"min_{name}"] = type, Field(None, description=f"The least `{name}`{scope}.")
        fields[f"max_{name}"] = type, Field(None, description=f"The greatest `{name}`{scope}.")
    return fields


def _bound_types(table: TableDeclaration) -> dict[str, Any]:
    stored = table.stored.items()
    return {
        **{name: column.bound_type for name, column in stored if column.type in (COUNT, NUMBER)},
        **dict.fromkeys(table.lengths, NonNegativeInt),
        **{name: column.bound_type for name, column in table.computed.items() if not column.words},
    }


# For code that works on rules in particular, such as reports and recommendations.
if TYPE_CHECKING:
    RuleQuery = TwoSidedQuery
    RulePageQuery = TwoSidedQuery
else:
    RuleQuery, RulePageQuery, _ = query_models(tables_behind("rules"))

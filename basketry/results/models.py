"""The models of pages and rows, for the OpenAPI document. Result rows are written in bulk."""

from functools import cache
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

import pyarrow as pa
from pydantic import BaseModel, ConfigDict, Field, create_model

from basketry.fields import Documented
from basketry.results.columns import COUNT, FLAG, NUMBER, ORDERED_TEXT, SET, StoredColumn, labels_of
from basketry.results.tables import TableDeclaration, tables_behind

_Row = TypeVar("_Row")
_JSON_TYPES: dict[pa.DataType, Any] = {
    SET: list[str],
    ORDERED_TEXT: str,
    COUNT: int,
    NUMBER: float,
    FLAG: bool,
}


class Page(BaseModel, Generic[_Row]):
    results: list[_Row]
    total: int = Field(description="The number that pass the filters, on all pages together.")
    next_cursor: str | None = Field(
        description="Send it as `cursor` for the next page. Null on the last."
    )


def new_model(name: str, *bases: Any, **fields: Any) -> Any:
    # Pydantic would search the whole call stack for the class's source, to find its docstrings.
    config = {"use_attribute_docstrings": False}
    model = cast(Any, create_model(name, __base__=bases, __cls_kwargs__=config, **fields))
    # A subclass that is written out does have docstrings.
    model.model_config["use_attribute_docstrings"] = True
    return model


class PageWithIds(Page[_Row], Generic[_Row]):
    ids: list[str] | None = Field(
        None, description="With `show_ids`: the id of each row's rule, in the order of `results`."
    )


class _RowWithFurtherMembers(Documented):
    """Further members are the `measures` asked for and, in a comparison, each measure again as
    `other_…`, and `confidence_change`. An infinite or undefined one is null. With
    `columns`, they are also lists such as `antecedent_COLUMN`."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, float | list[str] | None]


@cache
def row_model(tables: tuple[TableDeclaration, ...]) -> type[Documented]:
    """For the tables behind one route. The model for `/rules` is called Rule."""
    documented = {table.title: _documented_columns(table) for table in tables}
    columns: dict[str, StoredColumn] = {}
    for of_table in documented.values():
        columns |= {name: each for name, each in of_table.items() if name not in columns}
    members: dict[str, Any] = {}
    for name, column in columns.items():
        titles = [title for title in documented if name in documented[title]]
        json_type = _JSON_TYPES[column.type]
        if column.is_optional or len(titles) < len(tables):
            condition = column.only_if or f"they are from {' or '.join(titles)}"
            about = f"{column.description} Rows have it if {condition}."
            members[name] = json_type | None, Field(None, description=about)
        else:
            members[name] = json_type, Field(description=column.description)
        if column.type == SET:
            about = f"If the data set has labels: those of `{name}`, in the same order."
            members[labels_of(name)] = list[str] | None, Field(None, description=about)
    is_complete = all(name in members for table in tables for name in table.computed)
    base = Documented if is_complete else _RowWithFurtherMembers
    model_name = tables[0].route.removesuffix("s").capitalize()
    model: type[Documented] = new_model(model_name, base, __doc__=base.__doc__, **members)
    return model


def _documented_columns(table: TableDeclaration) -> dict[str, StoredColumn]:
    computed = {
        name: StoredColumn(ORDERED_TEXT if column.words else NUMBER, column.description)
        for name, column in table.computed.items()
        if column.description
    }
    return {**table.stored, **computed}


# A recommendation shows the rule behind it.
if TYPE_CHECKING:
    Rule = Documented
else:
    Rule = row_model(tables_behind("rules"))

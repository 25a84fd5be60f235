"""The kinds of result table. Each file here declares one as `TABLE`.

A table is a series of Arrow record batches, in the default order, that refer to items by code. A
code is a position in the result's `names`, held in the narrowest integer type that fits. Codes
ascend within a set, and so do the names that they stand for.

Every column that a table declares is in its pages and downloads, and can be sorted and filtered by.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pkgutil import iter_modules

import pyarrow as pa

from basketry.results.columns import MASK, SET, ComputedColumn, StoredColumn
from basketry.results.parameters import SortedQuery

__all__ = ["MASK", "TABLES", "TableDeclaration", "TableKind", "find_tables", "tables_behind"]

# The name of a table's file.
TableName = str


@dataclass(frozen=True, eq=False)
class TableDeclaration:
    # Its pages are at /v1/jobs/ID/ROUTE. Several tables can share a route, but not within one job.
    route: str
    # What the OpenAPI document calls it, as in "a comparison".
    title: str
    stored: Mapping[str, StoredColumn]
    # Each is shown after the last stored column that it needs.
    computed: Mapping[str, ComputedColumn]
    # Its parameters, apart from the `min_` and `max_` that every number gets.
    query: type[SortedQuery]
    # The extensions of its downloads.
    formats: Sequence[str]
    # The columns to show first. Otherwise the sets come first, and their labels last.
    leading: Sequence[str] = ()
    # For `readable`, where they differ from those of association rules.
    headings: Mapping[str, str] = field(default_factory=dict)
    # Where the sets of a row can share an item: the same sets, with each item only once.
    distinct_items: Callable[[pa.RecordBatch], list[pa.ListArray]] | None = None
    # Whether its rows are only to be read, and not compared, evaluated or recommended from.
    only_describes: bool = False

    def __getitem__(self, column: str) -> StoredColumn:
        return self.stored[column]

    @property
    def sets(self) -> tuple[str, ...]:
        return tuple(name for name, column in self.stored.items() if column.type == SET)

    @property
    def lengths(self) -> dict[str, tuple[str, ...]]:
        """The numbers of items that a query can name, and the sets that each one counts."""
        sets = self.sets
        if len(sets) < 2:
            return {"length": sets} if sets else {}
        return {"length": sets} | {f"{name}_length": (name,) for name in sets}

    def stored_columns(self, optional: Sequence[str]) -> list[str]:
        """The required columns and these optional ones, in their declared order."""
        if unknown := set(optional).difference(self.stored):
            raise ValueError(f"A table of {self.route} has no column {min(unknown)}.")
        return [name for name in self.stored if name in optional or not self[name].is_optional]


def find_tables() -> dict[TableName, TableDeclaration]:
    names = [module.name for module in iter_modules(__path__)]
    return {name: import_module(f"{__name__}.{name}").TABLE for name in names}


TABLES = find_tables()


def tables_behind(route: str) -> tuple[TableDeclaration, ...]:
    """The route's own table comes first, so that documents start with the common columns."""
    tables = (table for table in TABLES.values() if table.route == route)
    return tuple(sorted(tables, key=lambda table: (table.only_describes, len(table.stored))))

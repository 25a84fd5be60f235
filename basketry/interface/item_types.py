"""Whether items went in as integers. A data set holds every item as text."""

from collections.abc import Sequence
from typing import NamedTuple

from basketry.data.column_names import columns_named
from basketry.interface.backend import Json, NamedFile
from basketry.interface.sources import Source, has_integer_header, holds_integers, integer_columns
from basketry.reading.formats.frames import BasketsFile


class ItemTypes(NamedTuple):
    has_integer_items: bool = False
    # Those of the transactions' own table, of the catalogue, and of the lookups.
    integer_columns: frozenset[str] = frozenset()
    integer_catalog_columns: frozenset[str] = frozenset()
    integer_lookup_columns: frozenset[str] = frozenset()

    def are_integers(self, selection: Json) -> bool:
        """Whether the items of a selection with these parameters are."""
        if selection.get("add_items"):
            return False
        if not (level := selection.get("level")):
            return self.has_integer_items
        first, *others = [level] if isinstance(level, str) else level
        columns = [
            *self.integer_columns,
            *self.integer_catalog_columns,
            *self.integer_lookup_columns,
        ]
        return not others and bool(columns_named(columns, first))


def item_types_of(
    source: Source,
    files: Sequence[NamedFile],
    catalog: NamedFile | None,
    lookups: Sequence[NamedFile],
    shown: Json,
    base: ItemTypes | None,
) -> ItemTypes:
    """A type holds only if the base and every file agree on it."""
    parts = [_of_file(source, file, shown["read_as"]) for file in files] + ([base] if base else [])
    in_catalog = base.integer_catalog_columns if base else frozenset()
    # A new lookup may have replaced one of the base's, whose types then no longer hold.
    in_lookups = base.integer_lookup_columns if base and not lookups else frozenset[str]()
    in_lookups = in_lookups.union(*(integer_columns(file.content) for file in lookups))
    looked_up = {name for lookup in shown.get("lookups", ()) for name in lookup["columns"]}
    return ItemTypes(
        all(part.has_integer_items for part in parts),
        frozenset.intersection(*(part.integer_columns for part in parts)),
        frozenset(integer_columns(catalog.content)) if catalog else in_catalog,
        in_lookups & looked_up,
    )


def _of_file(source: Source, file: NamedFile, read_as: Json) -> ItemTypes:
    if isinstance(file.content, BasketsFile):
        return ItemTypes(holds_integers(file.content.baskets.type))
    columns = frozenset(integer_columns(file.content))
    if item_column := read_as["item_column"] or read_as["items_column"]:
        return ItemTypes(item_column in columns, columns)
    is_one_hot = read_as["layout"] == "onehot" and not read_as["transposed"]
    return ItemTypes(is_one_hot and has_integer_header(source), columns)

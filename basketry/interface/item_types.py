"""Whether items went in as integers. A data set holds every item as text."""

from collections.abc import Sequence
from typing import NamedTuple

from basketry.data.column_names import columns_named
from basketry.interface.backend import Json, NamedFile
from basketry.interface.sources import Source, has_integer_header, holds_integers, integer_columns
from basketry.reading.formats.frames import BasketsFile


class ItemTypes(NamedTuple):
    has_integer_items: bool = False
    # Those of the transactions' own table, and those of the catalogue.
    integer_columns: frozenset[str] = frozenset()
    integer_catalog_columns: frozenset[str] = frozenset()

    def are_integers(self, selection: Json) -> bool:
        """Whether the items of a selection with these parameters are."""
        if selection.get("add_items"):
            return False
        if not (level := selection.get("level")):
            return self.has_integer_items
        first, *others = [level] if isinstance(level, str) else level
        columns = [*self.integer_columns, *self.integer_catalog_columns]
        return not others and bool(columns_named(columns, first))


def item_types_of(
    source: Source,
    files: Sequence[NamedFile],
    catalog: NamedFile | None,
    read_as: Json,
    base: ItemTypes | None,
) -> ItemTypes:
    """A type holds only if the base and every file agree on it."""
    parts = [_of_file(source, file, read_as) for file in files] + ([base] if base else [])
    in_catalog = base.integer_catalog_columns if base else frozenset()
    return ItemTypes(
        all(part.has_integer_items for part in parts),
        frozenset.intersection(*(part.integer_columns for part in parts)),
        frozenset(integer_columns(catalog.content)) if catalog else in_catalog,
    )


def _of_file(source: Source, file: NamedFile, read_as: Json) -> ItemTypes:
    if isinstance(file.content, BasketsFile):
        return ItemTypes(holds_integers(file.content.baskets.type))
    columns = frozenset(integer_columns(file.content))
    if item_column := read_as["item_column"] or read_as["items_column"]:
        return ItemTypes(item_column in columns, columns)
    is_one_hot = read_as["layout"] == "onehot" and not read_as["transposed"]
    return ItemTypes(is_one_hot and has_integer_header(source), columns)

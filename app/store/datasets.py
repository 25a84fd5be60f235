"""A data set's lines and columns, as stored arrays.

Items are stored in the order in which they joined the data set, since a new name among the sorted
ones would change every line's code. `item_order` has each one's position among the sorted names.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

from app.store import Store
from app.store.arrays import sizes_to_offsets
from app.store.block_users import BUNDLE, Block, parse_manifest, put_manifest
from app.store.blocks import ArrayReader, ArrayWriter
from app.store.bundles import Bundle, Draft
from basketry.arrays import Int64s, narrowed
from basketry.building.dataset import BuiltDataset
from basketry.data.lines import Catalog, Codes, Column, Lines, Per, translate
from basketry.data.names import fold_names
from basketry.data.values import ColumnMark, DateOrder

# What each column has a cell for.
_CellUnits = dict[str, Per]
_DecimalMarks = dict[str, ColumnMark]
_BY_ITEM = ("names", "labels", "item_counts")
_OPTIONAL = ("labels", "weights", "jumps", "jump_sizes", "item_order")


class _CatalogMetadata(BaseModel):
    columns: _CellUnits
    key: str
    joins_on: str | None
    decimal_marks: _DecimalMarks = {}


class _Metadata(BaseModel):
    """The defaults are format 1, which kept only which item was in which basket."""

    columns: _CellUnits = {}
    decimal_marks: _DecimalMarks = {}
    key_columns: Sequence[str] = ()
    item_column: str | None = None
    money_columns: Sequence[str] = ()
    exact_names: bool = True
    date_order: DateOrder | None = None
    file_sizes: Sequence[int] = ()
    customer_column: str | None = None
    date_column: str | None = None
    # The values that not every data set has.
    optional: Sequence[str] = ()
    catalog: _CatalogMetadata | None = None
    lookups: Sequence[_CatalogMetadata] = ()


class StoredDataset:
    """Each column is fetched when it is first used."""

    def __init__(self, store: Store, dataset_id: str) -> None:
        about, manifest = Bundle.of(store, dataset_id, BUNDLE).get_optional("about", "manifest")
        self._about = _Metadata.model_validate_json(about) if about else _Metadata()
        self.arrays = ArrayReader(store, dataset_id, parse_manifest(manifest))

    def tables(self) -> tuple[Catalog | None, list[Catalog]]:
        """The catalogue and the lookups."""

        def get(folder: str, table: _CatalogMetadata) -> Catalog:
            columns = _StoredColumns(self.arrays, folder, table.columns, table.decimal_marks)
            return Catalog(columns, table.key, table.joins_on)

        about = self._about
        lookups = [get(f"lookups/{at}", each) for at, each in enumerate(about.lookups)]
        return get("catalog", about.catalog) if about.catalog else None, lookups

    def lines(self) -> Lines:
        about = self._about
        money = {column: f"money/{number}" for number, column in enumerate(about.money_columns)}
        names = ["sizes", "items", "item_counts", "names", *about.optional, *money.values()]
        arrays = dict(zip(names, self.arrays.get(*names), strict=True))
        items, ranks = arrays["items"].to_numpy(), None
        if "item_order" in arrays:
            order = arrays["item_order"].to_numpy()
            items, ranks = translate(items, order), _inverse(order)
            arrays |= {name: arrays[name].take(ranks) for name in _BY_ITEM if name in arrays}
        return Lines(
            offsets=sizes_to_offsets(arrays["sizes"], np.int64),
            items=items,
            names=arrays["names"],
            item_counts=_integers(arrays["item_counts"]),
            row_numbers=_row_numbers(arrays),
            columns=_StoredColumns(
                self.arrays, "columns", about.columns, about.decimal_marks, ranks
            ),
            item_column=about.item_column,
            key_columns=about.key_columns,
            weights=_integers(arrays["weights"]) if "weights" in arrays else None,
            exact_names=about.exact_names,
            date_order=about.date_order,
            file_sizes=about.file_sizes,
            customer_column=about.customer_column,
            date_column=about.date_column,
            labels=arrays.get("labels"),
            money={column: arrays[name].to_numpy() for column, name in money.items()},
        )


def get_lines(store: Store, dataset_id: str) -> Lines:
    return StoredDataset(store, dataset_id).lines()


def put_dataset(
    draft: Draft, dataset_id: str, built: BuiltDataset, base: StoredDataset | None
) -> list[Block]:
    """Returns the blocks that it shares with its base."""
    lines, writer = built.lines, ArrayWriter(draft, dataset_id, base.arrays if base else None)
    order = _item_order(lines, base) if base else None
    arrays = _line_arrays(lines, order)
    for name, array in arrays.items():
        writer.put(name, array)
    about = _Metadata(
        columns=_put_columns(writer, "columns", lines.columns, order),
        decimal_marks=_marks(lines.columns),
        item_column=lines.item_column,
        key_columns=lines.key_columns,
        money_columns=list(lines.money),
        exact_names=lines.exact_names,
        date_order=lines.date_order,
        file_sizes=lines.file_sizes,
        customer_column=lines.customer_column,
        date_column=lines.date_column,
        optional=[name for name in _OPTIONAL if name in arrays],
    )
    if built.catalog:
        about.catalog = _put_table(writer, "catalog", built.catalog)
    about.lookups = [
        _put_table(writer, f"lookups/{at}", each) for at, each in enumerate(built.lookups)
    ]
    draft.put("about", memoryview(about.model_dump_json().encode()))
    put_manifest(draft, writer.manifest)
    return writer.shared_blocks


def _item_order(lines: Lines, base: StoredDataset) -> Codes | None:
    """The base's items as it stores them, and then the new ones. None if those are in order."""
    [earlier], positions = base.arrays.get("names"), np.arange(len(lines.names), dtype=np.int32)
    found = pc.index_in(earlier, lines.names)
    if found.null_count and not lines.exact_names:
        # Another spelling may have become the commonest.
        found = pc.index_in(fold_names(earlier), fold_names(lines.names))
    order = pc.unique(pa.concat_arrays([found.drop_null(), pa.array(positions)])).to_numpy()
    return None if np.array_equal(order, positions) else narrowed(order).to_numpy()


def _inverse(order: Codes) -> Codes:
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order))
    return ranks


def _line_arrays(lines: Lines, order: Codes | None) -> dict[str, pa.Array]:
    items = lines.items if order is None else translate(lines.items, _inverse(order))
    arrays = {
        "sizes": narrowed(np.diff(lines.offsets)),
        "items": narrowed(items, max(len(lines.names) - 1, 0)),
        "item_counts": narrowed(lines.item_counts),
        "names": lines.names,
        **{f"money/{n}": pa.array(numbers) for n, numbers in enumerate(lines.money.values())},
    }
    if lines.labels is not None:
        arrays["labels"] = lines.labels
    if lines.weights is not None:
        arrays["weights"] = narrowed(lines.weights)
    if not lines.key_columns:
        # Rows mostly follow each other, so only the jumps are kept.
        steps = np.diff(lines.row_numbers, prepend=0)
        if len(jumps := np.flatnonzero(steps != 1)):
            arrays |= {"jumps": narrowed(jumps), "jump_sizes": pa.array(steps[jumps])}
    if order is not None:
        arrays |= {name: arrays[name].take(order) for name in _BY_ITEM if name in arrays}
        arrays["item_order"] = pa.array(order)
    return arrays


def _put_table(writer: ArrayWriter, folder: str, table: Catalog) -> _CatalogMetadata:
    return _CatalogMetadata(
        columns=_put_columns(writer, folder, table.columns),
        key=table.key,
        joins_on=table.joins_on,
        decimal_marks=_marks(table.columns),
    )


def _put_columns(
    writer: ArrayWriter, folder: str, columns: Mapping[str, Column], order: Codes | None = None
) -> _CellUnits:
    for name, column in columns.items():
        codes = column.codes if order is None or column.per != "item" else column.codes[order]
        writer.put(f"{folder}/{name}/texts", column.texts)
        writer.put(f"{folder}/{name}/codes", narrowed(codes, len(column.texts) - 1))
    return {name: column.per for name, column in columns.items()}


def _marks(columns: Mapping[str, Column]) -> _DecimalMarks:
    return {name: column.decimal_mark for name, column in columns.items() if column.decimal_mark}


def _integers(array: pa.Array) -> Int64s:
    return cast(Int64s, array.to_numpy().astype(np.int64))


def _row_numbers(arrays: Mapping[str, pa.Array]) -> Int64s:
    if "jumps" not in arrays:
        return np.arange(1, len(arrays["sizes"]) + 1)
    steps = np.ones(len(arrays["sizes"]), np.int64)
    steps[arrays["jumps"].to_numpy()] = arrays["jump_sizes"].to_numpy()
    return steps.cumsum(out=steps)


class _StoredColumns(Mapping[str, Column]):
    def __init__(
        self,
        arrays: ArrayReader,
        folder: str,
        units: _CellUnits,
        marks: _DecimalMarks,
        item_ranks: Codes | None = None,
    ) -> None:
        self._arrays, self._per, self._marks, self._item_ranks = arrays, units, marks, item_ranks
        # Format 2 numbered the columns.
        self._paths = {
            name: f"{folder}/{name if arrays.manifest else number}"
            for number, name in enumerate(units)
        }
        self._fetched: dict[str, Column] = {}

    def __getitem__(self, name: str) -> Column:
        if name not in self._fetched:
            path, per = self._paths[name], self._per[name]
            texts, codes = self._arrays.get(f"{path}/texts", f"{path}/codes")
            if per == "item" and self._item_ranks is not None:
                codes = codes.take(self._item_ranks)
            self._fetched[name] = Column(per, texts, codes.to_numpy(), self._marks.get(name))
        return self._fetched[name]

    def __contains__(self, name: object) -> bool:
        return name in self._per

    def __iter__(self) -> Iterator[str]:
        return iter(self._per)

    def __len__(self) -> int:
        return len(self._per)

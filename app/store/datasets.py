"""A data set's lines and columns, as the values of a bundle."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, cast

import numpy as np
import pyarrow as pa
from pydantic import BaseModel

from app.store import Store
from app.store.arrays import sizes_to_offsets
from app.store.bundles import Bundle, Draft
from basketry.arrays import Int64s, narrowed
from basketry.data.lines import Catalog, Column, Lines
from basketry.data.values import ColumnMark, DateOrder

BUNDLE = "baskets"
# What each column has a cell for.
_CellUnits = dict[str, Literal["transaction", "line", "item"]]
_DecimalMarks = dict[str, ColumnMark]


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


def put_lines(
    draft: Draft, lines: Lines, catalog: Catalog | None, lookups: Sequence[Catalog]
) -> None:
    optional = {"labels": lines.labels}
    if lines.weights is not None:
        optional["weights"] = narrowed(lines.weights)
    if not lines.key_columns:
        # Rows mostly follow each other, so only the jumps are kept.
        steps = np.diff(lines.row_numbers, prepend=0)
        jumps = np.flatnonzero(steps != 1)
        optional |= {"jumps": narrowed(jumps), "jump_sizes": pa.array(steps[jumps])}
    optional = {name: array for name, array in optional.items() if array is not None and len(array)}
    arrays = {
        "sizes": narrowed(np.diff(lines.offsets)),
        "items": narrowed(lines.items, max(len(lines.names) - 1, 0)),
        "item_counts": pa.array(lines.item_counts),
        "names": lines.names,
        **optional,
        **{f"money/{n}": pa.array(numbers) for n, numbers in enumerate(lines.money.values())},
    }
    for name, array in arrays.items():
        draft.put_array(name, array)
    about = _Metadata(
        columns=_put_columns(draft, "columns", lines.columns),
        decimal_marks=_marks(lines.columns),
        item_column=lines.item_column,
        key_columns=lines.key_columns,
        money_columns=list(lines.money),
        exact_names=lines.exact_names,
        date_order=lines.date_order,
        file_sizes=lines.file_sizes,
        customer_column=lines.customer_column,
        date_column=lines.date_column,
        optional=list(optional),
    )
    if catalog:
        about.catalog = _put_table(draft, "catalog", catalog)
    about.lookups = [_put_table(draft, f"lookups/{at}", each) for at, each in enumerate(lookups)]
    draft.put("about", memoryview(about.model_dump_json().encode()))


def _put_table(draft: Draft, folder: str, table: Catalog) -> _CatalogMetadata:
    return _CatalogMetadata(
        columns=_put_columns(draft, folder, table.columns),
        key=table.key,
        joins_on=table.joins_on,
        decimal_marks=_marks(table.columns),
    )


def _put_columns(draft: Draft, folder: str, columns: Mapping[str, Column]) -> _CellUnits:
    for number, column in enumerate(columns.values()):
        draft.put_array(f"{folder}/{number}/texts", column.texts)
        draft.put_array(f"{folder}/{number}/codes", narrowed(column.codes))
    return {name: column.per for name, column in columns.items()}


def _marks(columns: Mapping[str, Column]) -> _DecimalMarks:
    return {name: column.decimal_mark for name, column in columns.items() if column.decimal_mark}


def _open(store: Store, dataset_id: str) -> tuple[Bundle, _Metadata]:
    bundle = Bundle.of(store, dataset_id, BUNDLE)
    is_described = store.redis.hexists(bundle.key, "about/0")
    return bundle, _Metadata.model_validate_json(
        bundle.get("about")[0]
    ) if is_described else _Metadata()


def get_tables(store: Store, dataset_id: str) -> tuple[Catalog | None, list[Catalog]]:
    """The catalogue and the lookups."""
    bundle, about = _open(store, dataset_id)

    def get(folder: str, table: _CatalogMetadata) -> Catalog:
        columns = _StoredColumns(bundle, folder, table.columns, table.decimal_marks)
        return Catalog(columns, table.key, table.joins_on)

    lookups = [get(f"lookups/{at}", each) for at, each in enumerate(about.lookups)]
    return get("catalog", about.catalog) if about.catalog else None, lookups


def get_lines(store: Store, dataset_id: str) -> Lines:
    """Each column is fetched when it is first used."""
    bundle, about = _open(store, dataset_id)
    money = {column: f"money/{number}" for number, column in enumerate(about.money_columns)}
    names = ["sizes", "items", "item_counts", "names", *about.optional, *money.values()]
    arrays = dict(zip(names, bundle.get_arrays(*names), strict=True))
    return Lines(
        offsets=sizes_to_offsets(arrays["sizes"], np.int64),
        items=arrays["items"].to_numpy(),
        names=arrays["names"],
        item_counts=_integers(arrays["item_counts"]),
        row_numbers=_row_numbers(arrays),
        columns=_StoredColumns(bundle, "columns", about.columns, about.decimal_marks),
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


def _integers(array: pa.Array) -> Int64s:
    return cast(Int64s, array.to_numpy().astype(np.int64))


def _row_numbers(arrays: Mapping[str, pa.Array]) -> Int64s:
    steps = np.ones(len(arrays["sizes"]), np.int64)
    if "jumps" in arrays:
        steps[arrays["jumps"].to_numpy()] = arrays["jump_sizes"].to_numpy()
    return steps.cumsum(out=steps)


class _StoredColumns(Mapping[str, Column]):
    def __init__(
        self, bundle: Bundle, folder: str, units: _CellUnits, marks: _DecimalMarks
    ) -> None:
        self._bundle, self._per, self._marks = bundle, units, marks
        self._paths = {name: f"{folder}/{number}" for number, name in enumerate(units)}
        self._fetched: dict[str, Column] = {}

    def __getitem__(self, name: str) -> Column:
        if name not in self._fetched:
            path = self._paths[name]
            texts, codes = self._bundle.get_arrays(f"{path}/texts", f"{path}/codes")
            self._fetched[name] = Column(
                self._per[name], texts, codes.to_numpy(), self._marks.get(name)
            )
        return self._fetched[name]

    def __contains__(self, name: object) -> bool:
        return name in self._per

    def __iter__(self) -> Iterator[str]:
        return iter(self._per)

    def __len__(self) -> int:
        return len(self._per)

"""A selection's items as a table, with their counts, money and measures."""

from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field

from basketry.arrays import Flags
from basketry.cancellation import stop_if_abandoned
from basketry.data.names import fold_case
from basketry.data.parameters import Selection
from basketry.data.selection import SelectedLines
from basketry.kernels.constants import CHUNK_ROWS
from basketry.results.columns import (
    COUNT,
    NESTED_PREFIX,
    NUMBER,
    ORDERED_TEXT,
    TEXT,
    VALUE_COLUMN,
    StoredColumn,
)
from basketry.results.item_columns import commonest_values
from basketry.results.item_measures import ITEM_MEASURES, REPEAT_MEASURES, measure_items
from basketry.results.parameters import (
    ColumnNames,
    CommaSeparated,
    NonNegativeInt,
    SortedQuery,
)
from basketry.results.query import query_models
from basketry.results.selection_table import SelectionTable, TextLookup, resolve_columns
from basketry.results.tables import TableDeclaration
from basketry.results.view import View

Search = Annotated[str, Field(max_length=1000)]


class ItemParameters(SortedQuery, Selection):
    columns: ColumnNames = []
    """Show each item's commonest value of this column, such as its category. Repeatable."""
    search: Search = ""
    """Keep the items whose name or label holds all these words, whatever the case or accents."""
    measures: CommaSeparated = Field(
        [],
        description="Further measures to show, separated by commas: "
        f"{', '.join(f'`{name}`' for name in ITEM_MEASURES)}; or `all` that the data allows.",
    )


ITEMS = TableDeclaration(
    route="items",
    title="items",
    stored={
        "item": StoredColumn(ORDERED_TEXT, "Its name."),
        "label": StoredColumn(TEXT, "Null if the data set has no labels, and at a `level`."),
        "count": StoredColumn(COUNT, "The transactions that hold it.", bound_type=NonNegativeInt),
        "value": StoredColumn(NUMBER, "The sum of its lines.", VALUE_COLUMN.only_if),
        **ITEM_MEASURES,
    },
    computed={},
    query=ItemParameters,
    formats=("csv", "jsonl", "parquet", "xlsx"),
    headings={
        "basket_value": "Money of its baskets",
        "attached_value": "Money of the other items",
        "alone": "Baskets with nothing else",
        "repeat_days": "Days between purchases",
    },
)

if TYPE_CHECKING:
    ItemQuery = ItemParameters
    ItemPageQuery = ItemParameters
    ItemDownloadQuery = ItemParameters
else:
    ItemQuery, ItemPageQuery, ItemDownloadQuery = query_models((ITEMS,))


def item_view(
    selected: SelectedLines, query: ItemQuery, limit: int | None = None, dataset_id: str = ""
) -> View:
    """The commonest first, unless sorted. A cursor holds only for the same `dataset_id`."""
    names, labels = selected.item_names, selected.item_labels
    columns = resolve_columns(selected, query.columns)
    named = _named_measures(query)
    if named & {"customers", *REPEAT_MEASURES}:
        selected.require_agreement(on_days=bool(named & REPEAT_MEASURES))
    wanted = set(ITEM_MEASURES) if "all" in query.measures else named
    numbers, transactions = measure_items(selected, wanted)
    listed = np.flatnonzero((numbers["count"] > 0) & matching_items(query.search, names, labels))
    items = listed[np.argsort(-numbers["count"][listed], kind="stable")]

    arrays: dict[str, Any] = {"item": items, "label": items}
    arrays |= {name: pa.array(each[items], ITEMS[name].type) for name, each in numbers.items()}
    lookups: dict[str, TextLookup] = {"item": names.take}
    lookups["label"] = (pa.nulls(len(names), names.type) if labels is None else labels).take
    for name in columns:
        values = commonest_values(selected, name)
        arrays[NESTED_PREFIX + name] = values.indices.take(items)
        lookups[NESTED_PREFIX + name] = values.dictionary.take
    rows = pa.record_batch(arrays)
    chunks = [rows.slice(start, CHUNK_ROWS) for start in range(0, len(rows) + 1, CHUNK_ROWS)]
    key = f"{dataset_id}/{query.selection}/{query.search}"
    table = SelectionTable(selected, ITEMS, chunks, lookups, key=key, transactions=transactions)
    return View(table, query, limit)


def _named_measures(query: ItemQuery) -> set[str]:
    """Those that the query shows, sorts by or bounds. Only they are computed."""
    bounded = (name[4:] for name in query.model_fields_set if name.startswith(("min_", "max_")))
    sorted_by = (name.lstrip("+-") for name in query.sort)
    return {*query.measures, *bounded, *sorted_by} & ITEM_MEASURES.keys()


def matching_items(search: str, names: pa.Array, labels: pa.Array | None) -> Flags:
    matches = np.ones(len(names), np.bool_)
    if words := _fold_for_search(pa.array([search], pa.large_string()))[0].as_py().split():
        texts = [_fold_for_search(each) for each in (names, labels) if each is not None]
        for word in set(words):
            stop_if_abandoned()
            matches &= np.any([pc.match_substring(each, word) for each in texts], axis=0)
    return matches


def _fold_for_search(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(pc.utf8_normalize(fold_case(texts), "NFKD"), r"\p{Mn}", "")

"""The items that a job keeps beside its rules. They can be searched after its data set has gone."""

from typing import Annotated

import numpy as np
from pydantic import Field

from basketry.errors import ResultNotAvailableError
from basketry.fields import Documented
from basketry.recommending.extras import Extras
from basketry.recommending.items import all_labels, all_names
from basketry.results.items import Search, matching_items
from basketry.results.models import Page
from basketry.results.page_size import rows_that_fit, text_bytes
from basketry.results.parameters import DEFAULT_PAGE_ROWS, MAX_PAGE_ROWS, ColumnNames
from basketry.results.stored_table import StoredTable


class KeptItemQuery(Documented):
    search: Search = ""
    """Keep the items whose name or label holds all these words, whatever the case or accents."""
    columns: ColumnNames = []
    """Show each item's value of this column, of a recommender's `item_columns`. Repeatable."""
    limit: Annotated[int, Field(ge=1, le=MAX_PAGE_ROWS)] = DEFAULT_PAGE_ROWS
    """The most items on a page."""
    cursor: Annotated[str, Field(pattern="^[0-9]{0,9}$")] = ""
    """The `next_cursor` of the page before. Send the same `search` with it."""


class KeptItem(Documented):
    item: str
    label: str | None
    """Null if the data set had no labels, and at a `level`."""
    count: int
    """The job's transactions that hold it."""
    columns: dict[str, str]
    """Those that were asked for."""


class KeptItemPage(Page[KeptItem]):
    """The items that a job can recommend, the commonest first."""


def kept_item_page(table: StoredTable, query: KeptItemQuery) -> KeptItemPage:
    names, labels = all_names(table), all_labels(table)
    if (stored := table.item_counts()) is None:
        raise ResultNotAvailableError(
            "An earlier release stored this job without its items' counts. Make it again."
        )
    counts = np.asarray(stored, np.int64)
    found = np.flatnonzero((counts > 0) & matching_items(query.search, names, labels))
    start = int(query.cursor or 0)
    items = found[np.argsort(-counts[found], kind="stable")][start : start + query.limit]

    cells = Extras(table).item_columns().cells(query.columns, items)
    shown = [names.take(items), *([] if labels is None else [labels.take(items)])]
    fitting = rows_that_fit(np.sum([*map(text_bytes, [*shown, *cells.values()])], axis=0))
    rows = [
        KeptItem(
            item=names[item].as_py(),
            label=None if labels is None else labels[item].as_py(),
            count=counts[item],
            columns={name: texts[row].as_py() for name, texts in cells.items()},
        )
        for row, item in enumerate(items[:fitting].tolist())
    ]
    next_cursor = str(start + fitting) if start + fitting < len(found) else None
    return KeptItemPage(results=rows, total=len(found), next_cursor=next_cursor)

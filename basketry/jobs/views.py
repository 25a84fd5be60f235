"""A query on a job's table, with the columns of its data set that the query asks for."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from basketry.data.lines import Lines
from basketry.data.selection import SelectedLines
from basketry.errors import NotFoundError, ResultNotAvailableError
from basketry.jobs.description import JobDescription
from basketry.recommending.extras import Extras
from basketry.results.item_columns import item_columns
from basketry.results.parameters import RowQuery
from basketry.results.stored_table import StoredTable
from basketry.results.view import View


def job_view(
    job: JobDescription,
    table: StoredTable,
    query: RowQuery,
    get_lines: Callable[[], Lines],
    limit: int | None = None,
) -> View:
    """`get_lines` gives those of the job's data set. It is called only for `columns`."""
    if not (columns := getattr(query, "columns", None)):
        return View(table, query, limit)
    selection = job.parameters
    if job.source_job_id:
        # Another job's rules may hold items that this one's filters leave out.
        selection = selection.model_copy(update={"where": [], "max_basket_size": None})
    try:
        values = item_columns(SelectedLines(get_lines(), selection), table.names, columns)
    except NotFoundError:
        values = _kept_columns(table, columns)
    return View(table, query, limit, values)


def _kept_columns(table: StoredTable, columns: Sequence[str]) -> dict[str, pa.LargeStringArray]:
    """A recommender has its own copy of its items' columns."""
    if (kept := Extras(table).item_columns()).columns:
        return kept.cells(columns, np.arange(len(table.names)))
    raise ResultNotAvailableError(
        "columns are read from the job's data set, which has been deleted or has expired. "
        "Leave them out, or upload the file and make the job again."
    ).with_way_out({"columns": None})

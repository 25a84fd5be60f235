"""A data set's items and transactions. Both back ends collect them from pages."""

from collections.abc import Callable
from typing import IO, Any

import pyarrow as pa
from pydantic import Field, create_model

from basketry.errors import UnfitFormatError
from basketry.fields import Count
from basketry.interface.backend import Fields, Json
from basketry.results.items_and_transactions import ItemQuery, TransactionPageQuery
from basketry.results.parameters import MAX_PAGE_ROWS

_ANY_LIMIT: Any = Count | None, Field(None, description="Only the first so many rows.")
QUERIES: dict[str, Any] = {
    "items": create_model("Items", __base__=ItemQuery, limit=_ANY_LIMIT),
    "transactions": create_model("Transactions", __base__=TransactionPageQuery, limit=_ANY_LIMIT),
}


class PagedRows:
    def __init__(self, get_page: Callable[[Fields], Json], fields: Fields) -> None:
        self._get_page, self._fields = get_page, fields
        total = int(get_page(fields | {"limit": "1"})["total"])
        self._count = min(total, int(str(fields.get("limit", total))))

    def count(self) -> int:
        return self._count

    def to_arrow(self, limit: int | None = None) -> pa.Table:
        left, cursor, rows = min(self._count, limit or self._count), "", []
        while left > 0:
            paging: Fields = {"limit": str(min(left, MAX_PAGE_ROWS)), "cursor": cursor}
            page = self._get_page(self._fields | paging)
            rows += page["results"]
            left, cursor = left - len(page["results"]), page["next_cursor"]
        return pa.Table.from_pylist(rows)

    def write(self, extension: str, file: IO[bytes]) -> None:
        raise UnfitFormatError("These rows have no download. Use to_arrow or to_pandas.")

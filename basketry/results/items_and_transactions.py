"""Pages of a selection's items and transactions, which also have the selection's hints."""

from typing import Any

from basketry.data.selection import SelectedLines
from basketry.fields import Documented
from basketry.hints import Hinted
from basketry.results.models import Page
from basketry.results.paging import page_json
from basketry.results.view import View


class Item(Documented):
    item: str
    label: str | None
    """Null if the data set has no labels, and at a `level`."""
    count: int
    """The selection's transactions that hold it."""
    value: float | None = None
    """With money: the sum of its lines."""
    basket_value: float | None = None
    """A measure: all the money of the baskets that hold it."""
    attached_value: float | None = None
    """A measure: `basket_value`, less its own `value`."""
    alone: int | None = None
    """A measure: the baskets that hold nothing else."""
    customers: int | None = None
    """A measure: the customers who bought it."""
    repeat_customers: int | None = None
    """A measure: those who bought it on two or more days."""
    repeat_days: float | None = None
    """A measure: the median gap between a customer's days of buying it. Null if there is none."""
    columns: dict[str, str] | None = None
    """Those that were asked for."""


class Transaction(Documented):
    id: str | int
    """The key, with ` | ` between the cells of several columns; or else the row's number."""
    items: list[str] | None = None
    """Left out with `show_items=false`."""
    labels: list[str] | None = None
    """With labels: those of the items."""
    length: int | None = None
    """A measure: the number of items."""
    value: float | None = None
    """With money: the sum of the transaction's selected lines."""
    columns: dict[str, str] | None = None
    """Those that were asked for."""


class ItemPage(Page[Item], Hinted):
    """Items, by default the commonest first."""


class TransactionPage(Page[Transaction], Hinted):
    """Transactions, by default in the file's order."""


def hinted_page_json(selected: SelectedLines, view: View, query: Any) -> bytes:
    """`query` is the page's, which has the fields of `Paging`."""
    return page_json(view, query, Hinted(hints=selected.filter_hints).model_dump(mode="json"))

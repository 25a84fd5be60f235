"""Customers by name, which is how one data set's are recognised in another."""

import pyarrow as pa

from basketry.data.selection import SelectedLines


def customer_names(selected: SelectedLines) -> pa.LargeStringArray:
    """By basket, its customer's name, or null if that is not known."""
    if selected.customer_cells is None:
        return pa.nulls(len(selected.baskets), pa.large_string())
    column = selected.lines.columns[selected.lines.customer_column or ""]
    return column.texts.take(pa.array(selected.customer_cells, mask=~selected.has_customer))

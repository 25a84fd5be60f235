"""The columns that a view shows, in their order, with their headings and the size of their text."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.arrays import Int64s
from basketry.errors import InvalidParameterError
from basketry.kernels.sets import sum_item_weights
from basketry.results.columns import NESTED_PREFIX, Expression, labels_of
from basketry.results.headings import heading
from basketry.results.page_size import text_bytes
from basketry.results.table import Table


class SetColumn(NamedTuple):
    """A stored column of sets, shown with a text for each item: its name, label or category."""

    source: str
    texts: pa.LargeStringArray
    item_column: str = ""
    """The data set's column that the texts are from, unless they are names or labels."""


class ShownColumns:
    """`item_columns` has, for each column of the data set, a value for each of the items."""

    def __init__(
        self,
        table: Table,
        values: Mapping[str, Expression],
        item_columns: Mapping[str, pa.LargeStringArray],
    ) -> None:
        self._table, self.values, self.item_columns = table, values, item_columns
        declaration = table.declaration
        sides = [name for name in declaration.sets if declaration[name].is_shown_by_default]
        self.sets = {side: SetColumn(side, table.names) for side in sides}
        if table.labels is not None:
            self.sets |= {labels_of(side): SetColumn(side, table.labels) for side in sides}
        for column, texts in item_columns.items():
            for side in sides:
                name = f"{side}_{column}"
                if name in self.sets or name in values:
                    raise InvalidParameterError(
                        f"columns names {column!r}, but the rows already have a column {name}. "
                        "Rename it in the file, or see it with the data set's /items."
                    )
                self.sets[name] = SetColumn(side, texts, column)
        present = dict.fromkeys([*sides, *values, *self.sets])
        self.names = list(
            dict.fromkeys(name for name in (*declaration.leading, *present) if name in present)
        )

    @property
    def has_text_cells(self) -> bool:
        return any(column.texts for column in self.values.values())

    def is_named_by_user(self, name: str) -> bool:
        """Whether the name holds that of a column of the data set, which can be any text."""
        is_category = name in self.sets and bool(self.sets[name].item_column)
        return is_category or name.startswith(NESTED_PREFIX)

    def headings(self) -> dict[str, str]:
        """For the formats that cannot nest columns. A prefix stays only where it is needed."""
        plain = {name: name.removeprefix(NESTED_PREFIX) for name in self.names}
        return {name: name if title in plain else title for name, title in plain.items()}

    def readable_headings(self) -> dict[str, str]:
        """In plain words, and in their order: labels take the places of codes, which go last."""
        own = self._table.declaration.headings
        titles = {
            name: title if self.is_named_by_user(name) else own.get(name) or heading(name)
            for name, title in self.headings().items()
        }
        labels, codes = {}, {}
        for name, column in self.sets.items():
            title = own.get(column.source) or heading(column.source)
            if column.item_column:
                titles[name] = f"{title}: {column.item_column}"
            elif name != column.source:
                labels[name], codes[column.source] = title, f"{title}: codes"
        order = (labels_of(name) if name in codes else name for name in titles)
        return {name: labels.get(name, titles[name]) for name in order} | codes

    def row_bytes(self, batch: pa.RecordBatch) -> Int64s:
        """About how many bytes of text each row shows."""
        users_names = filter(self.is_named_by_user, self.names)
        sizes = np.full(len(batch), sum(len(name.encode()) for name in users_names))
        for name, item_bytes in self._item_bytes.items():
            sizes += sum_item_weights([batch[name]], item_bytes)
        for column in self.values.values():
            if column.texts:
                texts, picks = column.distinct_texts(batch)
                sizes += text_bytes(texts.cast(pa.large_string()).fill_null(""))[picks]
        return sizes

    @cached_property
    def _item_bytes(self) -> dict[str, Int64s]:
        """For each stored column of sets, the bytes of all that is shown for each item."""
        sizes: dict[str, Int64s] = {}
        for source, texts, _ in self.sets.values():
            sizes[source] = text_bytes(texts) + sizes.get(source, 0)
        return sizes

"""The facts that layouts are proposed from: each column's name, beside what its values show."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from basketry.arrays import Int32s
from basketry.reading.context import Reading
from basketry.reading.guessing.roles import is_known, numbered_columns, role_of
from basketry.reading.guessing.sample import Sample, ValueFacts, texts_by_column
from basketry.reading.tables.codes import split_share
from basketry.reading.tables.columns import chosen_columns, find_column, labels
from basketry.reading.tables.table import Table

# What pandas and R write above the column that numbers the rows.
_INDEX_NAMES = ("", "Unnamed: 0")
_ROLES_USED_IF_DISCARDED = ("transaction", "quantity")
MIN_MATRIX_COLUMNS = 3


class ColumnFacts(ValueFacts):
    """`name` is as in the header, or empty. `label` is what options call the column."""

    def __init__(self, survey: "Survey", position: int, texts: list[str]) -> None:
        super().__init__(texts, len(survey.rows))
        self._table = survey.table
        self.position = position
        self.name = survey.names.get(position, "")
        self.label = survey.labels[position]
        self.role = role_of(self.name)
        # One of a series, such as `Item 1`, `Item 2`.
        self.is_numbered = position in survey.numbered
        self.is_index = position == 0 and bool(survey.header) and survey.header[0] in _INDEX_NAMES

    @property
    def has_known_name(self) -> bool:
        return is_known(self.name)

    @cached_property
    def codes(self) -> Int32s:
        """The whole column, and not only its sample."""
        return self._table.column(self.position)

    @cached_property
    def is_unique(self) -> bool:
        """Whether no value occurs twice in the whole column."""
        if not self.texts or len(self.distinct) < len(self.texts):
            return False
        return bool(np.bincount(self.codes)[1:].max() == 1)

    def share_split_by(self, other: "ColumnFacts") -> float:
        """The share of this column's values whose rows differ in the other column."""
        return split_share(self.codes, other.codes)


class Survey(Sample):
    """The sample of a trimmed table, in the columns that the options allow to give items."""

    columns: Mapping[int, ColumnFacts]

    def __init__(self, table: Table, reading: Reading) -> None:
        self.table, self.reading, self.sent = table, reading, reading.options
        self.header = table.header or ()
        self.rows = table.sample().rows()
        self.first_position = min(next(iter(row), len(self.header)) for row in self.rows)
        is_allowed = _allowed_columns(table, reading)
        if not all(is_allowed):
            last = len(is_allowed) - 1
            self.rows = [
                {at: text for at, text in row.items() if is_allowed[min(at, last)]}
                for row in self.rows
            ]
        texts = dict(texts_by_column(self.rows))
        self.labels = labels(self.header, max([len(self.header), *texts]) + 1)
        self.names = {at: name for at, name in enumerate(self.header) if name and is_allowed[at]}
        self.numbered = numbered_columns(self.names)
        super().__init__(self.rows, {at: ColumnFacts(self, at, texts[at]) for at in texts})

    def find(self, name: str, option: str) -> ColumnFacts:
        return self.column(find_column(self.table, name, option))

    def column(self, position: int) -> ColumnFacts:
        if position >= len(self.labels):
            self.labels = labels(self.header, position + 1)
        return self.columns.get(position) or ColumnFacts(self, position, [])

    def with_role(self, *roles: str) -> list[ColumnFacts]:
        return [column for column in self.columns.values() if column.role in roles]

    @cached_property
    def has_matrix(self) -> bool:
        """Whether many columns look one-hot: flags or numbers, with a 0 or a blank in some rows."""
        if not self.header:
            return False
        numeric = [column for column in self.columns.values() if column.is_numeric]
        sparse = [column for column in numeric if not column.is_always_present]
        return len(sparse) >= MIN_MATRIX_COLUMNS or 2 * len(sparse) >= len(self.columns)


def _allowed_columns(table: Table, reading: Reading) -> list[bool]:
    """The last entry holds for all further columns."""
    # A key or a quantity does its work whether or not it is stored.
    discarded = reading.options.discard_columns
    unused = [name for name in discarded if role_of(name) not in _ROLES_USED_IF_DISCARDED]
    # The customer and the date give no items, but they may make the key.
    update = {"discard_columns": unused, "customer_column": None, "date_column": None}
    options = reading.read_as.model_copy(update=update)
    return list(chosen_columns(table, options).tolist())

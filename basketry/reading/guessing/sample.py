"""What proposals are made from: about a hundred rows, and a few facts about whole columns."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from enum import IntEnum
from functools import cache, cached_property
from itertools import chain, groupby
from typing import Any, NamedTuple

import numpy as np

from basketry.reading.context import Reading
from basketry.reading.guessing.cell_types import kind_of_most
from basketry.reading.guessing.roles import numbered, role_of
from basketry.reading.tables.columns import chosen_columns, labels
from basketry.reading.tables.table import Row, Table, count_texts

Options = dict[str, Any]
# From this many rows on, a pattern or its absence is no accident.
MANY_ROWS = 20
_WORKING = ("transaction", "quantity")
# A RIVAL is too likely to pass over, but not enough to use. GIVEN is what the user asked for.
Fit = IntEnum("Fit", ["NONE", "POSSIBLE", "RIVAL", "CLEAR", "GIVEN"], start=0)


class Proposal(NamedTuple):
    """`options` tell a reading from others. Its `details` are found again once those are sent."""

    fit: Fit
    options: Options
    details: Options
    doubt: str = ""
    rank: float = 0
    damage: str = ""

    @property
    def is_of_cells(self) -> bool:
        return self.options.get("layout") == "baskets"


def most(flags: Iterable[object]) -> bool:
    votes = list(map(bool, flags))
    return 4 * sum(votes) >= 3 * len(votes) > 0


class Sample:
    def __init__(self, rows: list[Row]) -> None:
        columns = defaultdict(list)
        for column, text in chain.from_iterable(map(dict.items, rows)):
            columns[column].append(text)
        self.rows, self.columns, order = rows, dict(sorted(columns.items())), sorted(columns)
        self.counts = count_texts(rows)
        self.kind = cache(lambda column: kind_of_most(columns.get(column, ())))
        self.is_rectangular = len(columns) > 1 and most([len(row) == len(order) for row in rows])
        # Blanks come only at a row's end, as they do after a basket's last item.
        self.is_packed = most([next(reversed(row)) == order[len(row) - 1] for row in rows if row])
        self.is_ragged = self.is_packed and not self.is_rectangular

    @cached_property
    def repeating(self) -> int:
        """How many rows say something twice, as flags and answers do and baskets seldom."""
        return sum(len(set(row.values())) < len(row) for row in self.rows)

    def without(self, columns: Collection[int], text: str | None = None) -> "Sample":
        gone, rows = set(columns), map(dict.items, self.rows)
        kept = ({at: cell for at, cell in row if at not in gone and cell != text} for row in rows)
        return Sample(list(kept)) if gone or text else self

    @cached_property
    def shares_values(self) -> bool:
        """Whether values move between columns, as a basket's items do and a record's do not."""
        spread = Counter(chain.from_iterable(map(set, self.columns.values())))
        shared = sum(count for text, count in self.counts.items() if spread[text] > 1)
        return 5 * shared >= self.counts.total()

    @property
    def are_records(self) -> bool:
        return self.is_rectangular and (not self.shares_values or self.repeating > 1)

    @cached_property
    def has_kinds(self) -> bool:
        """Whether the columns that the rows fill hold different kinds of things, as in records."""
        filled = filter(lambda at: not self.is_ragged or self.is_full(at), self.columns)
        kinds = set(map(self.kind, filled)) - {"flag"}
        return len(kinds) > 1 and kinds != {"word", "code"} and len(self.rows) > 3

    def is_full(self, column: int) -> bool:
        return len(self.columns.get(column, ())) == len(self.rows)

    def comes_in_runs(self, column: int) -> bool:
        texts = self.columns[column]
        return 1 < len(list(groupby(texts))) == len(set(texts)) < len(texts)

    def counts_up(self, column: int) -> bool:
        texts = [row.get(column, "")[:18] for row in self.rows[:MANY_ROWS]]
        return all(map(str.isdecimal, texts)) and set(np.diff(list(map(int, texts)))) == {1}


class Survey(Sample):
    """The sample of a trimmed table, in the columns that the options leave to give items."""

    def __init__(self, table: Table, reading: Reading) -> None:
        self.table, self.reading, self.sent = table, reading, reading.options
        self.header, rows = table.header or (), table.sample().rows()
        self.first = min(next(iter(row), len(self.header)) for row in rows)
        # A key or a quantity does its work whether or not it is stored.
        unused = [name for name in self.sent.discard_columns if role_of(name) not in _WORKING]
        options = reading.read_as.model_copy(update={"discard_columns": unused})
        if not all(chosen := chosen_columns(table, options).tolist()):
            rows = [{at: row[at] for at in row if chosen[min(at, len(chosen) - 1)]} for row in rows]
        super().__init__(rows)
        self.labels = labels(self.header, max([len(self.header), *self.columns]) + 1)
        self.names = {at: name for at, name in enumerate(self.header) if name and chosen[at]}
        self.roles = defaultdict(str, {at: role_of(name) for at, name in self.names.items()})
        self.series = numbered(self.names)
        # pandas and R leave the first column, which numbers the rows, without a name.
        self.index = [0] if self.header and re.fullmatch("|Unnamed: 0", self.header[0]) else []
        self.codes = cache(table.column)

    def having(self, *roles: str) -> list[int]:
        return [column for column in self.columns if self.roles[column] in roles]

    def is_unique(self, column: int) -> bool:
        """Whether no value comes twice in the whole column."""
        texts = self.columns.get(column, [])
        return len(set(texts)) == len(texts) > 0 and np.bincount(self.codes(column))[1:].max() == 1

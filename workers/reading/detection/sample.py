"""About a hundred rows of a table, as Python values, from which its shape is told."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import chain, groupby, islice

import numpy as np

from app.domain.values import MISSING
from workers.reading.table import Table
from workers.reading.values import Kind, is_flag, kind_of

Row = dict[int, str]

_HEAD_ROWS = 40
_SPREAD_ROWS = 50
_MOST_CELLS = 100_000
_JUDGED_VALUES = 24
_DIGITS = re.compile(r"\d+")


def stem(text: str) -> str:
    """What `sku_7` and `sku_12` have in common."""
    return _DIGITS.sub("0", text)


def most(flags: Iterable[object]) -> bool:
    """Whether three in four hold. That leaves room for a totals row or a typing error."""
    votes = [bool(flag) for flag in flags]
    return 4 * sum(votes) >= 3 * len(votes) > 0


def kind_of_most(texts: Collection[str]) -> Kind:
    if all(map(is_flag, set(texts))):
        return "flag"
    present = (text for text in texts if text.lower() not in MISSING)
    kinds = [kind_of(text) for text in islice(present, _JUDGED_VALUES)]
    families: dict[Kind, tuple[Kind, ...]] = {
        "date": ("date",),
        "time": ("time",),
        "integer": ("integer",),
        "decimal": ("integer", "decimal"),
        "code": ("integer", "decimal", "code"),
    }
    for kind, family in families.items():
        if most(found in family for found in kinds):
            return kind
    return "word"


class Sample:
    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        self._kinds: dict[int, Kind] = {}

    @classmethod
    def of(cls, table: Table) -> "Sample":
        """The first rows, and others from all over, since a sorted file's start says little."""
        step = max(1, (len(table) - _HEAD_ROWS) // _SPREAD_ROWS)
        head = np.arange(min(_HEAD_ROWS, len(table)))
        picked = np.concatenate([head, np.arange(len(head), len(table), step)])
        cells = np.cumsum(table.stops[picked] - table.starts[picked])
        return cls(table.take(picked[: max(8, int(cells.searchsorted(_MOST_CELLS)))]).rows())

    @cached_property
    def columns(self) -> dict[int, list[str]]:
        """The filled cells of each column that has any, from left to right."""
        columns = defaultdict(list)
        for row in self.rows:
            for column, text in row.items():
                columns[column].append(text)
        return dict(sorted(columns.items()))

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(chain.from_iterable(row.values() for row in self.rows))

    @cached_property
    def stems(self) -> set[str]:
        return set(map(stem, self.counts))

    def kind(self, column: int) -> Kind:
        if column not in self._kinds:
            self._kinds[column] = kind_of_most(self.columns.get(column, ()))
        return self._kinds[column]

    def only(self, columns: Collection[int]) -> "Sample":
        wanted = set(columns)
        if wanted >= self.columns.keys():
            return self
        return Sample([{at: row[at] for at in row if at in wanted} for row in self.rows])

    @cached_property
    def is_rectangular(self) -> bool:
        width = len(self.columns)
        return most(len(row) == width for row in self.rows) and width > 1

    @cached_property
    def is_packed(self) -> bool:
        """Whether blanks come only at the rows' ends, as padding does."""
        columns = list(self.columns)
        return all(max(row) == columns[len(row) - 1] for row in self.rows if row)

    @cached_property
    def shares_values(self) -> bool:
        """Whether values move between columns, as a basket's items do."""
        spread = Counter(chain.from_iterable(map(set, self.columns.values())))
        shared = sum(count for text, count in self.counts.items() if spread[text] > 1)
        return 5 * shared >= self.counts.total()

    def is_grouped(self, column: int) -> bool:
        """Whether the rows of each value come together."""
        texts = self.columns[column]
        return len(list(groupby(texts))) == len(set(texts))

    def has_seen(self, row: Row) -> bool:
        """Whether each of a sampled row's texts comes again."""
        return all(self.counts[text] > 1 for text in row.values())

"""Facts about a sample of about a hundred rows, and about the values in each of its columns."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from itertools import chain, groupby, pairwise

from basketry.reading.guessing.cell_types import NUMERIC, CellType, common_type, is_absent
from basketry.reading.tables.table import Row, count_texts

# From this many rows on, a pattern or its absence is no accident.
MANY_ROWS = 20
# Below these, a pattern is weak evidence, and next to none.
SEVERAL_ROWS = 10
FEW_ROWS = 4
# "Most" leaves room for a total or a slip.
_MOST = 0.75
# The share of cells whose text must also occur in another column, for a shared vocabulary.
_MIN_SHARED_CELLS = 0.2
_MAX_COUNTER_DIGITS = 18


def most(conditions: Iterable[object]) -> bool:
    """Whether three in four hold. With none to judge, they do not."""
    results = list(map(bool, conditions))
    return bool(results) and results.count(True) >= _MOST * len(results)


class ValueFacts:
    """What the sample shows of one column. `texts` are its cells that are not blank."""

    def __init__(self, texts: list[str], row_count: int) -> None:
        self.texts = texts
        self.is_full = len(texts) == row_count

    @cached_property
    def distinct(self) -> set[str]:
        return set(self.texts)

    @cached_property
    def type(self) -> CellType:
        return common_type(self.texts)

    @property
    def is_numeric(self) -> bool:
        """Whether it holds numbers or flags, as a column of a one-hot table does."""
        return self.type in NUMERIC

    @cached_property
    def is_always_present(self) -> bool:
        """Whether no cell is blank, 0 or "no"."""
        return self.is_full and not any(map(is_absent, self.distinct))

    @cached_property
    def comes_in_runs(self) -> bool:
        """Whether values repeat, and only in neighbouring rows, as the key of a sorted table."""
        runs = len(list(groupby(self.texts)))
        return runs == len(self.distinct) and 1 < runs < len(self.texts)

    @cached_property
    def counts_up(self) -> bool:
        """Whether it numbers the rows. Only the sample's first rows are neighbours in the file."""
        texts = [text[:_MAX_COUNTER_DIGITS] for text in self.texts[:MANY_ROWS]]
        if len(texts) < 2 or not all(map(str.isdecimal, texts)):
            return False
        numbers = list(map(int, texts))
        return numbers == list(range(numbers[0], numbers[0] + len(numbers)))

    @cached_property
    def numbers_lines(self) -> bool:
        """Whether it goes 1, 2, 3, 1, 2, as the numbers of each order's lines do."""
        texts = [text[:_MAX_COUNTER_DIGITS] for text in self.texts[:MANY_ROWS]]
        if len(texts) < SEVERAL_ROWS or not all(map(str.isdecimal, texts)):
            return False
        numbers = list(map(int, texts))
        return 2 in numbers and all(b in (1, a + 1) for a, b in pairwise(numbers))


class Sample:
    """`columns` has the facts of each column that holds anything, by position, left to right."""

    def __init__(self, rows: list[Row], columns: Mapping[int, ValueFacts] | None = None) -> None:
        self.rows = rows
        if columns is None:
            columns = {at: ValueFacts(texts, len(rows)) for at, texts in texts_by_column(rows)}
        self.columns = columns

    def column(self, position: int) -> ValueFacts:
        """The facts of any column, even an empty one."""
        return self.columns.get(position) or ValueFacts([], len(self.rows))

    def without_columns(self, positions: Collection[int]) -> "Sample":
        if not positions:
            return self
        kept = {at: column for at, column in self.columns.items() if at not in positions}
        rows = [{at: text for at, text in row.items() if at in kept} for row in self.rows]
        return Sample(rows, kept)

    def without_text(self, unwanted: str) -> "Sample":
        return Sample([{at: row[at] for at in row if row[at] != unwanted} for row in self.rows])

    @cached_property
    def counts(self) -> Counter[str]:
        """How often each text occurs, in any column."""
        return count_texts(self.rows)

    @cached_property
    def is_rectangular(self) -> bool:
        width = len(self.columns)
        return width > 1 and most(len(row) == width for row in self.rows)

    @cached_property
    def is_left_aligned(self) -> bool:
        """Whether blanks come only at a row's end, as they do after a basket's last item."""
        positions = list(self.columns)
        return most(next(reversed(row)) == positions[len(row) - 1] for row in self.rows if row)

    @property
    def is_ragged(self) -> bool:
        return self.is_left_aligned and not self.is_rectangular

    @cached_property
    def rows_with_repeats(self) -> int:
        """How many rows hold a text twice. Flags and survey answers do, and baskets seldom."""
        return sum(len(set(row.values())) < len(row) for row in self.rows)

    @cached_property
    def shares_vocabulary(self) -> bool:
        """Whether texts move between columns, as a basket's items do and a record's do not."""
        columns_with = Counter(chain.from_iterable(each.distinct for each in self.columns.values()))
        shared = sum(count for text, count in self.counts.items() if columns_with[text] > 1)
        return shared >= _MIN_SHARED_CELLS * self.counts.total()

    @property
    def looks_like_records(self) -> bool:
        return self.is_rectangular and (not self.shares_vocabulary or self.rows_with_repeats > 1)

    @cached_property
    def has_mixed_types(self) -> bool:
        """Whether columns hold different types, such as dates and words, as those of records do."""
        columns = list(self.columns.values())
        if self.is_ragged:
            # The last columns have too few cells to judge.
            columns = [column for column in columns if column.is_full]
        types = {column.type for column in columns} - {"flag"}
        return len(self.rows) >= FEW_ROWS and len(types) > 1 and types != {"word", "code"}


def texts_by_column(rows: Iterable[Row]) -> list[tuple[int, list[str]]]:
    texts = defaultdict(list)
    for position, text in chain.from_iterable(map(dict.items, rows)):
        texts[position].append(text)
    return sorted(texts.items())

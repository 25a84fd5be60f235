"""Which row, if any, names the columns."""

from enum import IntEnum
from math import prod

from app.domain.reading import ReadOptions
from workers.reading.columns import folded
from workers.reading.context import Reading
from workers.reading.detection.doubts import AS_ATTRIBUTES, AS_BASKETS, AS_LONG, Choice, ambiguous
from workers.reading.detection.roles import PLURAL, is_known, numbered_columns, role_of
from workers.reading.detection.sample import Row, Sample, most, stem
from workers.reading.table import Table
from workers.reading.values import TRUE, is_flag, kind_of

MOST_TITLES = 30
# A row is doubted if data would be that new this seldom. Records earn doubt sooner than baskets.
_RARE_IN_RECORDS, _RARE_IN_BASKETS = 0.05, 0.0002


class _Evidence(IntEnum):
    NONE = 0
    UNUSUAL = 1
    UNLIKE_ITS_COLUMNS = 2
    KNOWN_NAMES = 3
    NAMED_IN_OPTIONS = 4


def find_header(table: Table, sample: Sample, reading: Reading) -> int | None:
    options = reading.options
    if options.header is False:
        return None
    at, evidence = _likeliest_row(sample, options)
    if evidence is _Evidence.NONE:
        is_implied = options.header or options.layout not in ("auto", "baskets")
        return _expected_header(table, sample, options) if is_implied else None
    if evidence > _Evidence.UNUSUAL or options.header or options.layout not in ("auto", "baskets"):
        return at
    if reading.format in ("json", "jsonl") and sample.shares_values:
        return None
    raise ambiguous(
        f"Row {table.numbers[at]} may be a header or a basket",
        {
            **AS_ATTRIBUTES,
            **AS_LONG,
            "if it is a header above baskets": {"layout": "baskets", "header": True},
            **AS_BASKETS,
        },
        list(sample.rows[at].values()),
    )


def aligned(header: Row, body: Sample) -> Row:
    """R writes no cell above its row names, which moves the other names one to the left."""
    last = max(header, default=0) + 1
    is_short = len(header) > 2 and most(
        max(row, default=0) == last == len(row) - 1 for row in body.rows
    )
    if is_short and body.kind(last) == "flag":
        return {column + 1: name for column, name in header.items()}
    return header


def _likeliest_row(sample: Sample, options: ReadOptions) -> tuple[int, _Evidence]:
    """Of equals, the wider and then the later wins, as `Report,Sales` may top a header."""
    named = {folded(name) for name in options.column_names if not name.lstrip("#").isdigit()}
    best = (_Evidence.NONE, 0, 0)
    for at, row in enumerate(sample.rows[:MOST_TITLES]):
        if named and named <= set(map(folded, row.values())):
            return at, _Evidence.NAMED_IN_OPTIONS
        has_names = any(map(str.isalnum, "".join(row.values())))
        evidence = _evidence(row, sample, at) if has_names else _Evidence.NONE
        # Further down, some row of data is bound to be unusual.
        if evidence is _Evidence.UNUSUAL and at and len(sample.rows[at - 1]) > 1:
            evidence = _Evidence.NONE
        if evidence:
            best = max(best, (evidence, len(row), at))
        elif not named and (best[0] is _Evidence.KNOWN_NAMES or sample.has_seen(row)):
            break
    return best[2], best[0]


def _expected_header(table: Table, sample: Sample, options: ReadOptions) -> int | None:
    """The header where no row looks like one, but the options imply that there is one."""
    first = list(sample.rows[0].values())
    is_new = all(sample.counts[text] == 1 and kind_of(text) == "word" for text in first)
    if is_new and options.layout == "long" and not options.header:
        choices: dict[str, Choice] = {"if it is": {"header": True}, "if not": {"header": False}}
        raise ambiguous(f"Row {table.numbers[0]} may be a header", choices, first)
    holds_flags = options.layout == "onehot" and most(map(is_flag, first))
    is_data = holds_flags or sample.has_seen(sample.rows[0]) or _is_typed(sample.rows[0], sample)
    is_named = options.layout in ("attributes", "onehot") and not is_data
    if not (options.header or is_named):
        return None
    # A narrow row above a rectangular table is a title, unless the row after it is data.
    below = Sample(sample.rows[len(sample.rows) // 2 :])
    least = len(below.columns) // 2 + 1 if below.is_rectangular else 0
    at = next((at for at, row in enumerate(sample.rows) if len(row) >= least), 0)
    is_seen = any(sample.counts[text] > 1 for text in sample.rows[at].values())
    return max(0, at - is_seen)


def _is_typed(row: Row, sample: Sample) -> bool:
    """Whether the row has a number or a date where its column has those too."""
    return any(kind_of(text) == sample.kind(at) not in ("word", "code") for at, text in row.items())


def _evidence(row: Row, sample: Sample, at: int) -> _Evidence:
    # Files that were joined repeat their header.
    body = Sample([other for other in sample.rows[at + 1 :] if other != row])
    row = aligned(row, body)
    if _numbers_its_columns(row, body):
        return _Evidence.KNOWN_NAMES
    if not most(text not in body.counts for text in row.values()):
        return _Evidence.UNUSUAL if _hides_among_data(row, body) else _Evidence.NONE
    has_only_names = most(kind_of(text) in ("word", "code") for text in row.values())
    known = sum(is_known(text) and kind_of(text) == "word" for text in row.values())
    covers = most(max(other, default=0) <= max(row) for other in body.rows)
    if known == len(row) and _names_ragged_rows(row):
        return _Evidence.KNOWN_NAMES
    if has_only_names and 2 * known >= len(row) > 1 and (covers or known > 2):
        return _Evidence.KNOWN_NAMES
    if not covers or 2 * len(row) <= max(row):
        return _Evidence.NONE
    # With so few rows below it, a row may stand out by chance.
    if len(body.rows) <= at // 2 + (not has_only_names):
        return _Evidence.NONE
    if _heads_flags(row, body) or (has_only_names and _heads_other_kinds(row, body)):
        return _Evidence.UNLIKE_ITS_COLUMNS
    return _Evidence.UNUSUAL if has_only_names and _is_unusual(row, body) else _Evidence.NONE


def _numbers_its_columns(row: Row, body: Sample) -> bool:
    """`Item 1, Item 2` above other things, or pandas' `0, 1` above words."""
    series = numbered_columns(row)
    if not series or not body.rows:
        return False
    first = row[series[0]]
    if first.isdigit():
        return first == "0" and all(body.kind(column) in ("word", "code") for column in series[:2])
    return stem(first) not in body.stems


def _names_ragged_rows(row: Row) -> bool:
    """`items` or `id,items`, which may stand above rows of any length."""
    *others, last = row.values()
    names_items = bool(PLURAL.search(last)) or role_of(last) == "item"
    return names_items or (not others and role_of(last) == "transaction")


def _heads_flags(row: Row, body: Sample) -> bool:
    filled = [column for column in row if column in body.columns]
    flags = sum(body.kind(column) == "flag" for column in filled)
    # `x,y` may be names, but not above flags of its own sort.
    is_apart = not all(map(is_flag, row.values())) or not any(map(str.isalpha, body.counts))
    are_distinct = 4 * len(set(row.values())) >= 3 * len(row)
    # No table says yes with several letters, so those are items.
    is_one_mark = sum(len(text) == 1 and text.isalpha() for text in TRUE & body.counts.keys()) <= 1
    return flags >= max(2, len(filled) - 1) and is_apart and are_distinct and is_one_mark


def _heads_other_kinds(row: Row, body: Sample) -> bool:
    """Whether a word stands above numbers, dates or codes, and no cell is like those below it."""
    typed = [column for column in body.columns if body.kind(column) != "word"]
    figures = (row[column] for column in typed if kind_of(row.get(column, "")) != "word")
    if any(stem(text) in body.stems for text in figures):
        return False
    # Baskets of codes may start with one of words, but an id column's codes are its own.
    if len(typed) == len(body.columns) and body.shares_values:
        typed = [column for column in typed if body.kind(column) != "code"]
    return any(_shows_its_kind(body, column) for column in typed)


def _shows_its_kind(body: Sample, column: int) -> bool:
    """A few letters may be flags by chance."""
    texts = body.columns[column]
    if body.kind(column) != "flag":
        return len(texts) > 1
    are_letters = all(len(text) == 1 and text.isalpha() for text in texts)
    return len(set(texts)) > 1 and (len(texts) >= 8 or not are_letters)


def _is_unusual(row: Row, body: Sample) -> bool:
    """Whether data would seldom be new in every cell, going by how often the other rows are."""
    if len({tuple(other.values()) for other in body.rows}) < 3 or len(row) < len(body.columns):
        return False
    chance = prod(
        (sum(body.counts[text] == 1 for text in texts) + 1) / (len(texts) + 2)
        for texts in body.columns.values()
    )
    are_records = body.is_rectangular and not body.shares_values
    return len(row) > 1 and chance < (_RARE_IN_RECORDS if are_records else _RARE_IN_BASKETS)


def _hides_among_data(row: Row, body: Sample) -> bool:
    """pandas' `0, 1, 2` above numbers, or names that their own columns repeat as marks."""
    if len(row) > 5 and list(row.values()) == [str(number) for number in range(len(row))]:
        are_within = all(max(other, default=0) <= max(row) for other in body.rows)
        is_padded = 2 * body.counts.total() < len(row) * len(body.rows)
        return are_within and is_padded and len(body.rows) > 10
    return all(other.items() <= row.items() for other in body.rows) and not body.is_packed

"""`where`: each filter is judged once for each distinct value of its column."""

import operator
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.domain.errors import AmbiguousFileError, InvalidParameterError, UnreadableFileError
from app.domain.reading import Condition
from workers.jit import Flags
from workers.reading.columns import cell_error, find_column
from workers.reading.context import Reading
from workers.reading.table import Table
from workers.reading.values import DAY, MISSING, Floats, among, moments, numbers

_COMPARISONS: dict[str, Callable[[Any, Any], Flags]] = {
    "=": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}
_ISO_MOMENT = re.compile(r"\d{4}-\d\d?-\d\d?(?:[T ]\d.*)?|\d\d?:\d\d(?::\d\d)?")
# Leading zeros make a code, and a float would round a long one.
_CODE = re.compile(r"0\d+|\d{16,}")


def apply_filters(table: Table, reading: Reading) -> Table:
    if not reading.options.where:
        return table
    passes = np.ones(len(table), np.bool_)
    for text in reading.options.where:
        passes &= _passing_rows(table, Condition.parse(text))
        if not passes.any():
            raise UnreadableFileError(
                f"No row is left after where={text}. Check the value against the file's."
            )
    return reading.drop(table, np.logical_not(passes), "filtered_rows")


def _passing_rows(table: Table, condition: Condition) -> Flags:
    column = find_column(table, condition.column, "where")
    texts, positions = table.values(column)
    is_equality = condition.operator in ("=", "!=")
    pairs = _comparable(texts, condition.value)
    if not pairs and not is_equality:
        raise InvalidParameterError(
            f"where compares {condition.column!r} with {condition.value!r} by size, which needs a "
            "number, or a date written as 2024-01-31."
        )
    unread = ~among(texts, MISSING) & (np.isnan(pairs[0][0]) if pairs else True)
    if is_equality and (not pairs or unread.any() or _CODE.fullmatch(condition.value)):
        equal: Flags = _same_text(texts, condition.value)[positions]
        return equal if condition.operator == "=" else np.logical_not(equal)
    if unread.any():
        problem = (
            f"which where cannot compare with {condition.value}. Correct it, or drop the filter"
        )
        raise cell_error(table, column, unread[positions], problem)
    verdicts = [_COMPARISONS[condition.operator](values, bound) for values, bound in pairs]
    undecided = np.any(verdicts, axis=0) != np.all(verdicts, axis=0)
    if undecided.any():
        problem = (
            f"whose comparison with {condition.value} depends on how they are read. Write numbers "
            "without thousands separators, and dates as 2024-01-31"
        )
        raise cell_error(table, column, undecided[positions], problem, AmbiguousFileError)
    return verdicts[0][positions]


def _comparable(texts: pa.Array, value: str) -> list[tuple[Floats, float]]:
    """Each plausible reading of the texts, beside each of the value."""
    spelt = pa.array([value])
    if _ISO_MOMENT.fullmatch(value):
        bound, readings = moments(spelt)[0][0], moments(texts)
        if bound < DAY:
            readings = [values % DAY for values in readings]
        elif ":" not in value:
            readings = [values - values % DAY for values in readings]
        return [] if np.isnan(bound) else [(values, bound) for values in readings]
    bounds = [bound for (bound,) in numbers(spelt) if not np.isnan(bound)]
    if "," not in value:
        bounds = bounds[:1]
    return [(values, bound) for bound in bounds for values in numbers(texts)]


def _same_text(texts: pa.Array, value: str) -> Flags:
    """Where no cell is the value exactly, its quotes and its letter case are let go."""
    equal = np.asarray(pc.equal(texts, value))
    return equal if equal.any() else among(texts, frozenset([value.strip("'\"").lower()]))

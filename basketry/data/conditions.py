"""Columns by name, and `where`: a condition is judged once for each distinct text of its column."""

import operator
import re
from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pydantic import AfterValidator

from basketry.arrays import Flags
from basketry.data.instants import utc_offsets
from basketry.data.names import caseless, folded
from basketry.data.values import (
    CODE_OF_DIGITS,
    MISSING,
    SAY_DATE_ORDER,
    ColumnMark,
    DateOrder,
    among,
    moments,
    numbers,
)
from basketry.errors import BasketryError, InvalidParameterError
from basketry.fields import Names
from basketry.hints import Hint
from basketry.suggestions import did_you_mean, nearest, quote_names

_CONDITION = re.compile(
    r"\s*([^=!<>~]*[^=!<>~\s])\s*(!?~|(?:!=|>=|<=|==?|>|<)(?![=<>]))(.*)", re.DOTALL
)
_COMPARISONS: dict[str, Callable[[Any, Any], Flags]] = {
    "=": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}
_ISO_DATE = re.compile(r"\d{4}-\d\d?-\d\d?(?:[T ]\d.*)?")
_TIME = re.compile(r"\d\d?:\d\d(?::\d\d)?")
_ALTERNATIVE = re.compile(r"(?:^|\|)((?:\\.?|[^\\|])*)", re.DOTALL)
_Pairs = list[tuple[NDArray[Any], Any]]
_PIECE = re.compile(r"\\?.", re.DOTALL)
_LISTED_NAMES = 30
# Only so many of a column's texts are searched for the value that was meant.
_SEARCHED_TEXTS = 20_000


listing = quote_names


def columns_named(columns: Sequence[str], name: str) -> list[int]:
    """The columns that have this name: as spelt, or else in any letter case and spacing."""
    if exact := [at for at, column in enumerate(columns) if column == name]:
        return exact
    *keys, key = caseless(_as_array([*columns, name])).to_pylist()
    return [at for at, known in enumerate(keys) if known == key]


def columns_called(columns: Sequence[str], name: str) -> list[int]:
    """The columns with this name, or else the one at this position from 1, written `3` or `#3`."""
    if matches := columns_named(columns, name):
        return matches
    position = int(name.lstrip("#")) if re.fullmatch("#?[0-9]{1,9}", name) else 0
    return [position - 1] if 0 < position <= len(columns) else []


def find_column(
    columns: Sequence[str],
    name: str,
    parameter: str,
    error: type[BasketryError] = InvalidParameterError,
) -> int:
    """The one column that is called so."""
    matches = columns_called(columns, name)
    if len(matches) == 1:
        return matches[0]
    if matches:
        positions = " or ".join(f"#{column + 1}" for column in matches[:5])
        raise error(f"Several columns are named {name!r}. In {parameter}, write {positions}.")
    raise error(
        f"{parameter} names {name!r}, which is not a column. The columns are {listing(columns)}.",
        columns=list(columns[:_LISTED_NAMES]),
    )


class UnjudgedCellsError(InvalidParameterError):
    """A condition cannot be judged on the flagged `texts`. The option `settled_by` would help."""

    def __init__(
        self, column: str, example: str, problem: str, texts: Flags, settled_by: str | None
    ) -> None:
        super().__init__(f"The column {column!r} has {example[:80]!r}, {problem}.", column=column)
        self.problem, self.texts, self.settled_by = problem, texts, settled_by


class Condition(NamedTuple):
    """One `where` filter."""

    column: str
    operator: str
    value: str

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (match := _CONDITION.fullmatch(text)):
            raise ValueError(
                f"{text!r} is not a filter; write a column, one of = != > >= < <= ~ !~, and a "
                "value, as in Quantity>0"
            )
        column, operator, value = match.groups()
        return cls(column, operator.replace("==", "="), value.strip())

    def __str__(self) -> str:
        return "".join(self)

    def passing(
        self,
        texts: pa.Array,
        order: DateOrder | None,
        mark: ColumnMark | None = None,
        *,
        are_folded_names: bool,
    ) -> Flags:
        """Which of a column's distinct texts pass.

        In a column of items whose names are folded, `=` and `!=` take in all of a name's spellings.
        """
        if self.operator.endswith("~"):
            return self._signed(_matching(texts, self.value))
        is_equality = self.operator in ("=", "!=")
        pairs = _comparable(texts, self.value, order, mark)
        if not pairs and not is_equality:
            raise InvalidParameterError(
                f"where compares {self.column!r} with {self.value!r} by size, which needs a "
                "number, or a date written as 2024-01-31."
            )
        unread = np.isnan(pairs[0][0]) if pairs else np.ones(len(texts), np.bool_)
        if pairs:
            unread[unread] = ~among(texts.filter(unread), MISSING)
        if is_equality and (unread.any() or re.fullmatch(CODE_OF_DIGITS, self.value)):
            return self._signed(_same_text(texts, self.value, are_folded_names))
        problem = f"which where cannot compare with {self.value}. Correct it, or drop the filter"
        self._refuse(texts, unread, problem)
        if _has_offset(self.value):
            pairs = self._in_utc(texts, pairs)
        verdicts = [_COMPARISONS[self.operator](values, bound) for values, bound in pairs]
        if (undecided := np.any(verdicts, axis=0) != np.all(verdicts, axis=0)).any():
            option, advice = self._way_to_decide()
            problem = f"whose comparison with {self.value} depends on how they are read. {advice}"
            self._refuse(texts, undecided, problem, option)
        return verdicts[0]

    def _way_to_decide(self) -> tuple[str | None, str]:
        """The read option that settles a doubtful comparison, if one does, and the advice."""
        if _ISO_DATE.fullmatch(self.value):
            return "date_order", SAY_DATE_ORDER
        if len(_bounds(self.value)) > 1:
            return None, "Write the filter's number without a comma"
        return "decimal_mark", "Give the data set decimal_mark=point or decimal_mark=comma"

    def _in_utc(self, texts: pa.Array, pairs: _Pairs) -> _Pairs:
        """A value with an offset is an instant, and can be compared only with instants."""
        offsets, own = utc_offsets(texts), utc_offsets(_as_array([self.value]))[0]
        problem = (
            f"which has no offset from UTC, so where cannot compare it with {self.value}. Write "
            "the filter's time on the column's own clock, without an offset"
        )
        self._refuse(texts, np.isnat(offsets) & ~np.isnat(pairs[0][0]), problem)
        return [(values - offsets, bound - own) for values, bound in pairs]

    def idle_hint(self, texts: pa.Array) -> Hint:
        """What to say of a condition that removed no row, given its column's distinct texts."""
        nearest = self._nearest_values(texts) if self.operator in ("!=", "!~") else []
        return self._hint("filter_removes_nothing", "removes no row", nearest)

    def empty_hint(self, texts: pa.Array) -> Hint:
        nearest = self._nearest_values(texts) if self.operator in ("=", "~") else []
        return self._hint("filter_keeps_nothing", "keeps no row", nearest)

    def _hint(self, code: str, fact: str, nearest: list[str]) -> Hint:
        sentence = f"where={self} {fact}.{did_you_mean(nearest)}"
        return Hint(code, sentence, {"where": str(self), "nearest": nearest})

    def _nearest_values(self, texts: pa.Array) -> list[str]:
        known = texts[:_SEARCHED_TEXTS].to_pylist()
        wanted = self.value.split("|")[:5] if "~" in self.operator else [self.value]
        matches = (match for value in wanted for match in nearest(value.strip("* "), known))
        return list(dict.fromkeys(matches))

    def _signed(self, matches: Flags) -> Flags:
        return ~matches if self.operator.startswith("!") else matches

    def _refuse(
        self, texts: pa.Array, faulty: Flags, problem: str, settled_by: str | None = None
    ) -> None:
        if faulty.any():
            example = texts[int(faulty.argmax())].as_py()
            raise UnjudgedCellsError(self.column, example, problem, faulty, settled_by)


def _has_offset(value: str) -> bool:
    return bool(_ISO_DATE.fullmatch(value)) and not np.isnat(utc_offsets(_as_array([value]))[0])


def _as_array(texts: Sequence[str]) -> pa.Array:
    # JSON can carry half of a surrogate pair, which Arrow refuses.
    return pa.array([text.encode(errors="replace") for text in texts], pa.large_string())


def _comparable(
    texts: pa.Array, value: str, order: DateOrder | None, mark: ColumnMark | None
) -> _Pairs:
    """Each plausible reading of the texts, beside each of the value."""
    spelt = _as_array([value])
    if _ISO_DATE.fullmatch(value) or _TIME.fullmatch(value):
        bound = moments(spelt)[0]
        readings: list[NDArray[Any]] = [bound, *moments(texts, order)]
        if _TIME.fullmatch(value):
            readings = [values - values.astype("datetime64[D]") for values in readings]
        elif ":" not in value:
            readings = [values.astype("datetime64[D]") for values in readings]
        return [] if np.isnat(bound[0]) else [(values, readings[0][0]) for values in readings[1:]]
    return [(values, bound) for bound in _bounds(value) for values in numbers(texts, mark)]


def _bounds(value: str) -> list[float]:
    """The numbers that a filter's value may be. A point in it is always a decimal mark."""
    bounds = [bound for (bound,) in numbers(_as_array([value])) if not np.isnan(bound)]
    return bounds if "," in value else bounds[:1]


def _same_text(texts: pa.Array, value: str, are_folded_names: bool) -> Flags:
    """Where no cell is the value itself, its quotes, spacing and letter case are let go."""
    spelt = _as_array([value])
    cells, wanted = (folded(texts), folded(spelt)) if are_folded_names else (texts, spelt)
    if not (equal := pc.equal(cells, wanted[0])).true_count:
        equal = pc.equal(caseless(texts), caseless(pc.utf8_trim(spelt, "'\""))[0])
    return np.asarray(equal)


def _matching(texts: pa.Array, pattern: str) -> Flags:
    """In a pattern, `*` is any text, `|` separates alternatives, and a backslash escapes."""
    alternatives = caseless(_as_array(_ALTERNATIVE.findall(pattern))).to_pylist()
    expression = "|".join(
        "".join(
            ".*" if piece == "*" else f"\\x{{{ord(piece[-1]):x}}}"
            for piece in _PIECE.findall(alternative)
        )
        for alternative in alternatives
    )
    return np.asarray(pc.match_substring_regex(caseless(texts), f"^(?:{expression})$"))


def _parsing(filters: list[str]) -> list[str]:
    for text in filters:
        Condition.parse(text)
    return filters


Filters = Annotated[Names, AfterValidator(_parsing)]

"""`where`, for files as they are read and for stored data sets alike.

A condition is evaluated once for each distinct text of its column.
"""

import operator
import re
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pydantic import AfterValidator

from basketry.arrays import Flags
from basketry.data.instants import utc_offsets
from basketry.data.lines import Column
from basketry.data.names import as_text_array, fold_case, fold_names
from basketry.data.values import (
    CODE_OF_DIGITS,
    DATE_ORDER_ADVICE,
    MISSING,
    ColumnMark,
    DateOrder,
    is_among,
    parse_datetimes,
    parse_numbers,
)
from basketry.errors import InvalidParameterError
from basketry.fields import Names
from basketry.hints import Hint
from basketry.suggestions import did_you_mean, nearest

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
# The column's values and the filter's value, for each way in which they may be read.
_Pairs = list[tuple[NDArray[Any], Any]]
_PIECE = re.compile(r"\\?.", re.DOTALL)
# Only so many of a column's texts are searched for the value that was meant.
_SEARCHED_TEXTS = 20_000


class UncomparableCellsError(InvalidParameterError):
    """A condition cannot be evaluated on the flagged `texts`. `settled_by` names what helps."""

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

    def evaluate(
        self, column: Column, order: DateOrder | None, *, are_folded_names: bool
    ) -> tuple[Flags, Hint | None]:
        """Which of the column's texts pass, and a hint if that keeps every row or none.

        In a column of items whose names are folded, `=` and `!=` cover all of a name's spellings.
        """
        passes = self._passing(column.texts, order, column.decimal_mark, are_folded_names)
        # The blank, which comes first, is the only text that may be in no cell.
        if passes[1:].all() and (passes[0] or column.codes.all()):
            return passes, self._hint(column.texts, keeps_all=True)
        if not passes[1:].any() and (not passes[0] or column.codes.all()):
            return passes, self._hint(column.texts, keeps_all=False)
        return passes, None

    def _passing(
        self,
        texts: pa.Array,
        order: DateOrder | None,
        mark: ColumnMark | None,
        are_folded_names: bool,
    ) -> Flags:
        if self.operator.endswith("~"):
            return self._negate_if_asked(_match_pattern(texts, self.value))
        is_equality = self.operator in ("=", "!=")
        pairs = _comparable_pairs(texts, self.value, order, mark, is_money=not is_equality)
        if not pairs and not is_equality:
            raise InvalidParameterError(
                f"where compares {self.column!r} with {self.value!r} by size, which needs a "
                "number, or a date written as 2024-01-31."
            )
        unparsed = np.isnan(pairs[0][0]) if pairs else np.ones(len(texts), np.bool_)
        if pairs:
            unparsed[unparsed] = ~is_among(texts.filter(unparsed), MISSING)
        if is_equality and (unparsed.any() or re.fullmatch(CODE_OF_DIGITS, self.value)):
            return self._negate_if_asked(_same_text(texts, self.value, are_folded_names))
        problem = f"which where cannot compare with {self.value}. Correct it, or drop the filter"
        self._raise_if_any(texts, unparsed, problem)
        if _has_offset(self.value):
            pairs = self._in_utc(texts, pairs)
        verdicts = [_COMPARISONS[self.operator](values, bound) for values, bound in pairs]
        if (undecided := np.any(verdicts, axis=0) != np.all(verdicts, axis=0)).any():
            option, advice = self._way_to_decide()
            problem = f"whose comparison with {self.value} depends on how they are read. {advice}"
            self._raise_if_any(texts, undecided, problem, option)
        return verdicts[0]

    def _way_to_decide(self) -> tuple[str | None, str]:
        """The read option that settles a doubtful comparison, if one does, and the advice."""
        if _ISO_DATE.fullmatch(self.value):
            return "date_order", DATE_ORDER_ADVICE
        if len(_possible_numbers(self.value)) > 1:
            return None, "Write the filter's number without a comma"
        return "decimal_mark", "Give the data set decimal_mark=point or decimal_mark=comma"

    def _in_utc(self, texts: pa.Array, pairs: _Pairs) -> _Pairs:
        """A value with an offset is an instant, and can be compared only with instants."""
        offsets, own = utc_offsets(texts), utc_offsets(as_text_array([self.value]))[0]
        problem = (
            f"which has no offset from UTC, so where cannot compare it with {self.value}. Write "
            "the filter's time on the column's own clock, without an offset"
        )
        self._raise_if_any(texts, np.isnat(offsets) & ~np.isnat(pairs[0][0]), problem)
        return [(values - offsets, bound - own) for values, bound in pairs]

    def _hint(self, texts: pa.Array, *, keeps_all: bool) -> Hint:
        if keeps_all:
            code, effect, may_be_misspelt = "filter_removes_nothing", "removes", ("!=", "!~")
        else:
            code, effect, may_be_misspelt = "filter_keeps_nothing", "keeps", ("=", "~")
        similar = self._nearest_values(texts) if self.operator in may_be_misspelt else []
        sentence = f"where={self} {effect} no row.{did_you_mean(similar)}"
        return Hint(code, sentence, {"where": str(self), "nearest": similar})

    def _nearest_values(self, texts: pa.Array) -> list[str]:
        known = texts[:_SEARCHED_TEXTS].to_pylist()
        wanted = self.value.split("|")[:5] if "~" in self.operator else [self.value]
        matches = (match for value in wanted for match in nearest(value.strip("* "), known))
        return list(dict.fromkeys(matches))

    def _negate_if_asked(self, matches: Flags) -> Flags:
        return ~matches if self.operator.startswith("!") else matches

    def _raise_if_any(
        self, texts: pa.Array, faulty: Flags, problem: str, settled_by: str | None = None
    ) -> None:
        if faulty.any():
            example = texts[int(faulty.argmax())].as_py()
            raise UncomparableCellsError(self.column, example, problem, faulty, settled_by)


def _has_offset(value: str) -> bool:
    return bool(_ISO_DATE.fullmatch(value)) and not np.isnat(utc_offsets(as_text_array([value]))[0])


def _comparable_pairs(
    texts: pa.Array, value: str, order: DateOrder | None, mark: ColumnMark | None, *, is_money: bool
) -> _Pairs:
    """Each plausible reading of the texts, beside each of the value."""
    value_array = as_text_array([value])
    if _ISO_DATE.fullmatch(value) or _TIME.fullmatch(value):
        bound = parse_datetimes(value_array)[0]
        readings: list[NDArray[Any]] = [bound, *parse_datetimes(texts, order)]
        if _TIME.fullmatch(value):
            readings = [values - values.astype("datetime64[D]") for values in readings]
        elif ":" not in value:
            readings = [values.astype("datetime64[D]") for values in readings]
        return [] if np.isnat(bound[0]) else [(values, readings[0][0]) for values in readings[1:]]
    return [
        (values, bound)
        for bound in _possible_numbers(value)
        for values in parse_numbers(texts, mark, is_money=is_money)
    ]


def _possible_numbers(value: str) -> list[float]:
    """The numbers that a filter's value may be. A point in it is always a decimal mark."""
    bounds = [bound for (bound,) in parse_numbers(as_text_array([value])) if not np.isnan(bound)]
    return bounds if "," in value else bounds[:1]


def _same_text(texts: pa.Array, value: str, are_folded_names: bool) -> Flags:
    """If no cell is exactly the value, then quotes, spacing and letter case are ignored."""
    value_array = as_text_array([value])
    cells, wanted = (
        (fold_names(texts), fold_names(value_array)) if are_folded_names else (texts, value_array)
    )
    if not (equal := pc.equal(cells, wanted[0])).true_count:
        equal = pc.equal(fold_case(texts), fold_case(pc.utf8_trim(value_array, "'\""))[0])
    return np.asarray(equal)


def _match_pattern(texts: pa.Array, pattern: str) -> Flags:
    """In a pattern, `*` is any text, `|` separates alternatives, and a backslash escapes."""
    alternatives = fold_case(as_text_array(_ALTERNATIVE.findall(pattern))).to_pylist()
    expression = "|".join(
        "".join(
            ".*" if piece == "*" else f"\\x{{{ord(piece[-1]):x}}}"
            for piece in _PIECE.findall(alternative)
        )
        for alternative in alternatives
    )
    return np.asarray(pc.match_substring_regex(fold_case(texts), f"^(?:{expression})$"))


def _check_filters(filters: list[str]) -> list[str]:
    for text in filters:
        Condition.parse(text)
    return filters


Filters = Annotated[Names, AfterValidator(_check_filters)]

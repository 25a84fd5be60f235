"""Finds the columns that describe a row rather than hold its items: ids, dates, totals, sizes."""

from functools import cached_property
from itertools import islice

from basketry.reading.guessing.cell_types import (
    NUMERIC,
    common_type,
    id_prefix,
    is_absent,
    share_a_stem,
)
from basketry.reading.guessing.proposal import Fit, clear_if, possible_if
from basketry.reading.guessing.roles import FIGURE_ROLES, KEY_ROLES, TOTAL, is_key_prefix
from basketry.reading.guessing.sample import FEW_ROWS, MANY_ROWS, SEVERAL_ROWS
from basketry.reading.guessing.survey import ColumnFacts, Survey
from basketry.reading.tables.columns import customer_and_date_columns

# Without a header, only the first columns can be told from items.
_LEADING_COLUMNS = 3
# IBM's generator writes a customer, a transaction and perhaps a date before a basket's size.
_MAX_COLUMNS_UP_TO_SIZE = 4
_COMPARED_TEXTS = 500
# A column that counts up over fewer rows may be items, if it has no name.
_MIN_UNNAMED_COUNTER_ROWS = 6
# A one-hot column that is present in this share of the rows may be a year, an hour or a price.
_NEARLY_ALWAYS = 0.9


def find_metadata_columns(survey: Survey) -> dict[int, Fit]:
    """How clear it is, for each column by position, that it holds no items."""
    sent, columns = survey.sent, list(survey.columns.values())
    is_literal = sent.layout == "baskets" and sent.header is False
    if is_literal or sent.columns or len(columns) < 2 or _are_mostly_lone_items(survey):
        return {}
    if not survey.header:
        columns = columns[: 1 if survey.reading.format == "spmf" else _LEADING_COLUMNS]
    fits = {column.position: _metadata_fit(column, survey) for column in columns}
    for at, fit in _columns_up_to_size(survey).items():
        fits[at] = max(fit, fits.get(at, Fit.NONE))
    return fits | dict.fromkeys(customer_and_date_columns(survey.table, sent), Fit.CLEAR)


def _are_mostly_lone_items(survey: Survey) -> bool:
    """Most rows are one code. If those were ids of empty baskets, longer rows would have ids."""
    lone = [row[0] for row in survey.rows if 0 in row and len(row) == 1]
    if survey.header or 2 * len(lone) <= len(survey.rows):
        return False
    leading = [row[0] for row in survey.rows if 0 in row and len(row) > 1]
    return common_type(leading) == "word" and common_type(lone) != "word"


def _columns_up_to_size(survey: Survey) -> dict[int, Fit]:
    """A column that counts the cells after it, and the ids before it."""
    leading = list(survey.columns.values())[:_MAX_COLUMNS_UP_TO_SIZE]
    for count, column in enumerate(leading, 1):
        if all(row.get(column.position) == str(len(row) - count) for row in survey.rows):
            follows_ids = any(other.is_unique for other in leading[: count - 1])
            if fit := _size_fit(column, follows_ids=follows_ids):
                return {other.position: fit for other in leading[:count]}
    return {}


def _size_fit(column: ColumnFacts, *, follows_ids: bool) -> Fit:
    """The more sizes and rows there are, the less it can be chance that a column gives them."""
    sizes, rows = len(column.distinct), len(column.texts)
    if rows <= 2:
        return Fit.NONE
    if sizes == 1:
        return possible_if(follows_ids and column.distinct != {"0"})
    return clear_if(rows >= FEW_ROWS if follows_ids else sizes > 2 and rows >= SEVERAL_ROWS)


def _metadata_fit(column: ColumnFacts, survey: Survey) -> Fit:
    if column.is_index or (column.role == "id" and column.is_unique):
        return Fit.CLEAR
    # The last name of a short header, as in `id,items`, stands above all the further cells.
    heads_items = column.position == max(survey.names, default=-1) < max(survey.columns)
    if column.is_numbered or heads_items:
        return Fit.NONE
    if column.type == "flag" and not survey.numbered:
        is_tiny_id = column.role in KEY_ROLES and column.is_unique
        is_constant = column.is_always_present and len(column.texts) >= MANY_ROWS
        return possible_if(is_tiny_id or (is_constant and survey.has_matrix))
    has_metadata_name = column.role in KEY_ROLES + FIGURE_ROLES
    if has_metadata_name and (column.has_known_name or not column.is_numeric):
        return clear_if(_values_confirm_name(column, survey))
    comparison = _Comparison(column, survey)
    return comparison.fit() or possible_if(_is_in_nearly_every_basket(column, survey))


def _is_id(column: ColumnFacts, survey: Survey) -> bool:
    is_first = column.position == survey.first_position and len(column.texts) > 1
    return (is_first or column.role in KEY_ROLES) and column.is_unique


def _values_confirm_name(column: ColumnFacts, survey: Survey) -> bool:
    """An item may be called "ticket" or "dates", so a name alone is not enough."""
    is_id = _is_id(column, survey)
    if column.role == "transaction" and not is_id:
        return False
    if survey.numbered or not column.is_numeric:
        return True
    is_no_accident = is_id or len(column.texts) >= SEVERAL_ROWS or bool(TOTAL.match(column.name))
    return is_no_accident and _is_filled_whenever_others_are(column, survey)


def _is_filled_whenever_others_are(column: ColumnFacts, survey: Survey) -> bool:
    """An item's quantity would be 0 in some row that has other items. Ids may start at 0."""
    lacking = (row for row in survey.rows[1:] if row.get(column.position, "0") == "0")
    return all(text == "0" for row in lacking for text in list(row.values())[1:])


def _is_in_nearly_every_basket(column: ColumnFacts, survey: Survey) -> bool:
    """As a year, an hour or a price would be, if it were read as an item of a one-hot table."""
    if not survey.has_matrix or len(survey.rows) < FEW_ROWS:
        return False
    present = [text for text in column.texts if not is_absent(text)]
    return len(present) >= _NEARLY_ALWAYS * len(survey.rows)


class _Comparison:
    """Judges a column whose name says nothing, by how its values compare with the other cells."""

    def __init__(self, column: ColumnFacts, survey: Survey) -> None:
        self.column, self.survey = column, survey
        elsewhere = (
            text
            for text, count in survey.counts.items()
            if text not in column.distinct or count > column.texts.count(text)
        )
        self.other_texts = list(islice(elsewhere, _COMPARED_TEXTS))
        self.other_type = common_type(self.other_texts)
        self.other_cells = survey.counts.total() - len(column.texts)
        self.is_id = _is_id(column, survey)

    def fit(self) -> Fit:
        column = self.column
        are_all_numeric = column.is_numeric and self.other_type in NUMERIC
        if are_all_numeric or column.type == self.other_type == "word":
            fit = self._fit_among_its_like()
        else:
            fit = self._fit_among_other_types() if self._has_own_vocabulary() else Fit.NONE
        return fit or possible_if(self._has_odd_name())

    @cached_property
    def _gives_basket_size(self) -> bool:
        sizes = [str(len(row) - 1) for row in self.survey.rows]
        return len(self.column.distinct) > 1 and self.column.texts == sizes

    def _fit_among_its_like(self) -> Fit:
        column, survey = self.column, self.survey
        is_size = len(column.texts) >= SEVERAL_ROWS and self._gives_basket_size
        if is_size or self._numbers_the_rows() or self._is_id_beside_recurring_items():
            return clear_if(survey.header or self.other_type == "flag")
        return Fit.NONE

    def _numbers_the_rows(self) -> bool:
        rows = len(self.column.texts)
        if not (self.is_id and self.column.counts_up):
            return False
        if self.survey.header:
            return rows >= FEW_ROWS
        return rows >= _MIN_UNNAMED_COUNTER_ROWS and 1 < len(self.other_texts) < self.other_cells

    def _is_id_beside_recurring_items(self) -> bool:
        rows = len(self.column.texts)
        if not self.is_id or rows < MANY_ROWS or len(self.other_texts) < 2:
            return False
        distinct_others = max(len(self.other_texts), len(self.survey.counts) - rows)
        return 2 * distinct_others < self.other_cells

    def _has_own_vocabulary(self) -> bool:
        # One other text shows nothing, unless it is a mark such as `x`.
        has_others = len(self.other_texts) > (0 if self.other_type == "flag" else 1)
        if not (has_others and self.column.is_full):
            return False
        return not share_a_stem(self.column.distinct, self.other_texts)

    def _fit_among_other_types(self) -> Fit:
        column, survey = self.column, self.survey
        are_others_flags = self.other_type == "flag" and (survey.header or not survey.is_ragged)
        if column.type == "word" and not are_others_flags:
            return possible_if(column.name)
        is_date = column.type in ("date", "time")
        prefix = id_prefix(column.texts[0])
        is_plain_id = self.is_id and (survey.header or not prefix or is_key_prefix(prefix))
        if self._gives_basket_size or is_plain_id or (is_date and survey.header):
            return Fit.CLEAR
        # A few codes may be items among words.
        is_varied = len(column.distinct) >= (SEVERAL_ROWS if column.type == "code" else 2)
        return possible_if(self.is_id or is_date or (is_varied and len(column.texts) >= FEW_ROWS))

    def _has_odd_name(self) -> bool:
        """Whether it is named for something else, or stands out from a series or from numbers."""
        column, survey = self.column, self.survey
        is_beside_numbers = self.other_type in NUMERIC or survey.has_matrix
        stands_out = bool(survey.numbered) or (is_beside_numbers and not column.is_numeric)
        return bool(column.name) and (stands_out or column.role not in ("", "item"))

"""Proposes that each row's cells are its items.

Baskets draw on one vocabulary and are of any size, whereas records have a type for each column.
"""

from itertools import pairwise

from basketry.reading.guessing.cell_types import NUMERIC, ZERO, common_type, is_flag, is_missing
from basketry.reading.guessing.proposal import Fit, Proposal, clear_if, possible_if
from basketry.reading.guessing.roles import is_known
from basketry.reading.guessing.sample import FEW_ROWS, SEVERAL_ROWS, Sample
from basketry.reading.guessing.survey import Survey

# 0 may be an item, so as padding it must end this share of the rows.
_MIN_ROWS_ENDING_IN_ZERO = 0.25
# A questionnaire has few distinct answers for each of its columns.
_MAX_ANSWERS_PER_COLUMN = 2


def propose_baskets(cells: Sample, survey: Survey) -> Proposal:
    """`cells` are the survey's, without the columns that are left out."""
    if padding := _find_padding(cells, survey):
        cells = cells.without_text(padding)
    fit = _fit_under_header(cells, survey) if survey.header else clear_if(not cells.has_mixed_types)
    if not cells.columns or _look_like_answers(cells):
        fit = min(fit, Fit.POSSIBLE)
    return Proposal(fit, {"layout": "baskets"}, {"padding": padding})


def _find_padding(cells: Sample, survey: Survey) -> str | None:
    """R and pandas fill rows out with `NA`, `NaN` or 0, which no item ever follows."""
    if not cells.is_rectangular or all(map(is_flag, cells.counts)):
        return None
    last = cells.columns[max(cells.columns)].texts
    filler = next((text for text in last if is_missing(text) or ZERO.fullmatch(text)), None)
    if filler is None:
        return None
    followers = {b for row in cells.rows for a, b in pairwise(row.values()) if a == filler}
    if followers:
        return filler if followers == {filler} else None
    # It only ever stands last, which is enough under a header such as `V1,V2`.
    is_common = len(last) >= SEVERAL_ROWS and last.count("0") > _MIN_ROWS_ENDING_IN_ZERO * len(last)
    return filler if survey.numbered and (filler != "0" or is_common) else None


def _look_like_answers(cells: Sample) -> bool:
    """A few texts that most rows repeat, as in a questionnaire."""
    if cells.is_ragged or len(cells.rows) < FEW_ROWS:
        return False
    are_few = len(cells.counts) <= _MAX_ANSWERS_PER_COLUMN * (len(cells.columns) + 1)
    return are_few and 2 * cells.rows_with_repeats > len(cells.rows)


def _fit_under_header(cells: Sample, survey: Survey) -> Fit:
    named = {at for at in cells.columns if at in survey.names}
    # One name, such as `items`, stands above all the cells.
    if len(named) <= 1 and (len(cells.columns) > 1 or len(survey.names) == 1):
        return Fit.CLEAR
    are_named_items = all(survey.columns[at].role == "item" for at in named)
    are_surely_items = are_named_items and all(map(is_known, survey.names.values()))
    may_be_quantities = common_type(cells.counts) in NUMERIC and not are_surely_items
    are_records = cells.has_mixed_types or cells.looks_like_records

    is_series = named == survey.numbered and not (may_be_quantities and cells.rows_with_repeats)
    if is_series and (are_named_items or not are_records):
        return Fit.CLEAR
    has_one_vocabulary = cells.shares_vocabulary and not cells.has_mixed_types
    if has_one_vocabulary and not may_be_quantities and (cells.is_ragged or are_named_items):
        return Fit.CLEAR
    is_short = len(cells.rows) < SEVERAL_ROWS
    return possible_if(len(cells.columns) > 1 and (is_short or is_series or not are_records))

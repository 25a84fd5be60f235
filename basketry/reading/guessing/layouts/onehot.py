"""Proposes that each column is an item, whose cells are flags, two words, or quantities."""

from basketry.data.values import MISSING
from basketry.reading.guessing.cell_types import FALSE, TRUE, ZERO, is_flag
from basketry.reading.guessing.proposal import Fit, Options, Proposal, clear_if
from basketry.reading.guessing.sample import SEVERAL_ROWS, Sample
from basketry.reading.guessing.survey import MIN_MATRIX_COLUMNS, Survey

_WORDS_FOR_YES = TRUE - {"1"}
# The share of a table of quantities that is 0 or blank, for it to be possible and to be clear.
_POSSIBLE_SPARSITY = 0.2
_CLEAR_SPARSITY = 0.5
# With fewer zeros among them, left-aligned numbers may be items.
_MIN_SHARE_OF_ZEROS = 0.25


def propose_onehot(cells: Sample, survey: Survey) -> list[Proposal]:
    """`cells` are the survey's, without the columns that are left out."""
    marks = set(map(str.lower, cells.counts)) - MISSING
    present = {"present": sorted(marks & _WORDS_FOR_YES)}
    if survey.sent.layout == "onehot":
        return [_onehot(Fit.GIVEN, {}, present | {"absent": _other_word(marks, survey)})]
    covers_table = 2 * len(cells.columns) >= len(survey.columns)
    is_part_of_table = survey.has_matrix and len(cells.columns) >= MIN_MATRIX_COLUMNS
    if not (covers_table or is_part_of_table):
        return []
    proposals = []
    if all(map(is_flag, marks)):
        proposals = [_onehot(_fit_of_flags(marks, cells, survey), {}, present)]
    elif survey.header and len(survey.columns) > 1:
        proposals = _propose_two_words(marks, cells) + _propose_quantities(cells, survey)
    return proposals if covers_table else [each.at_most(Fit.POSSIBLE) for each in proposals]


def _onehot(fit: Fit, options: Options, details: Options) -> Proposal:
    return Proposal(fit, {"layout": "onehot", **options}, details)


def _other_word(marks: set[str], survey: Survey) -> list[str]:
    """In a table of two words, the one that was not sent as `present` means absent."""
    others = marks - set(map(str.lower, survey.sent.present))
    return list(others) if len(marks) == 2 and len(others) == 1 and not marks <= TRUE else []


def _fit_of_flags(marks: set[str], cells: Sample, survey: Survey) -> Fit:
    if survey.header:
        is_clear = len(cells.columns) > 1
    else:
        # Items may be named 0 and 1, or x and y, but no basket has one twice.
        are_whole_words = bool(marks) and all(len(mark) > 1 for mark in marks)
        is_clear = cells.is_rectangular and (cells.rows_with_repeats > 0 or are_whole_words)
    if is_clear:
        return Fit.CLEAR
    are_bits = marks == {"0", "1"} and len(cells.rows) >= SEVERAL_ROWS
    return Fit.LIKELY if are_bits else Fit.POSSIBLE


def _propose_two_words(marks: set[str], cells: Sample) -> list[Proposal]:
    """Unless one of the words is known to mean yes, either may."""
    if len(marks) > 2 or not cells.rows_with_repeats:
        return []
    known = marks & _WORDS_FOR_YES
    fit = Fit.CLEAR if known else Fit.LIKELY
    return [
        _onehot(fit, {"present": [mark]}, {"absent": list(marks - {mark})})
        for mark in sorted(known or marks - FALSE)
    ]


def _propose_quantities(cells: Sample, survey: Survey) -> list[Proposal]:
    if not all(column.is_numeric for column in cells.columns.values()):
        return []
    filled = cells.counts.total()
    zeros = sum(count for text, count in cells.counts.items() if ZERO.fullmatch(text))
    sparsity = 1 - (filled - zeros) / (len(cells.rows) * len(cells.columns))
    if sparsity <= _POSSIBLE_SPARSITY and len(cells.rows) >= SEVERAL_ROWS:
        return []
    has_few_zeros = zeros < _MIN_SHARE_OF_ZEROS * filled
    may_be_items = cells.is_left_aligned and (bool(survey.numbered) or has_few_zeros)
    return [_onehot(clear_if(sparsity >= _CLEAR_SPARSITY and not may_be_items), {}, {})]

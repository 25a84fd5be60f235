"""Finds the quantity column of a long table, by its name or else by its values."""

import re
from statistics import median

import numpy as np

from basketry.arrays import Floats
from basketry.data.conditions import Condition
from basketry.data.values import parse_numbers
from basketry.reading.context import AmbiguousOptionsError
from basketry.reading.guessing.cell_types import NUMERIC
from basketry.reading.guessing.proposal import Options, Proposal
from basketry.reading.guessing.roles import KEY_ROLES, roles_in
from basketry.reading.guessing.survey import ColumnFacts, Survey
from basketry.reading.tables.columns import matching_columns

# Names of quantities that were not sold on this line.
_NOT_SOLD = re.compile("stock|on.?hand|return|refund|cancel", re.IGNORECASE)
# Quantities are mostly small whole numbers above 0.
_MAX_MEDIAN = 24
_MIN_SHARE_WHOLE = 0.75
_MAX_SHARE_NOT_SOLD = 1 / 3
# More zeros than this, and no negative numbers, are likelier a count of something else.
_MAX_SHARE_OF_ZEROS = 0.1
_MAX_OFFERED = 3
_WHOLE_NUMBER = re.compile(r"[-(\u2212]?(\d{1,9})(?:[.,]0+)?[-)]?")


def quantity_options(proposal: Proposal, survey: Survey) -> Options:
    """The quantity column of a long table. Asks if it is in doubt and would change the result."""
    options = survey.reading.trying(proposal.details | proposal.options).read_as
    if options.layout != "long" or options.quantity_column:
        return {}
    key = survey.find(options.transaction_column[0], "transaction_column")
    item = survey.find(options.item_column or "", "item_column")
    columns = [
        column
        for column in survey.columns.values()
        if column not in (key, item) and not _NOT_SOLD.search(column.name)
    ]
    named = _named_as_quantities(columns)
    if len(named) == 1:
        return {"quantity_column": named[0].label}
    # This is the answer that says that there is no quantity.
    if options.keep_returns:
        return {}

    likely = [column for column in named or columns if _may_matter_as_quantity(column, survey)]
    if not named:
        likely = [column for column in likely if _varies_like_a_quantity(column, key, item)]
    if not likely:
        return {}
    likely.sort(key=lambda column: column.role not in ("quantity", "count", ""))
    ways: list[Options] = [{"quantity_column": column.label} for column in likely[:_MAX_OFFERED]]
    ways.append({"keep_returns": True})
    doubt = f"The column {likely[0].label!r} may hold quantities"
    raise AmbiguousOptionsError(doubt, [proposal.options | way for way in ways])


def _named_as_quantities(columns: list[ColumnFacts]) -> list[ColumnFacts]:
    """Those such as "Lineitem quantity". A bare "Quantity" beats the others."""
    named = [
        column
        for column in columns
        if column.role == "quantity"
        and column.has_known_name
        and roles_in(column.name) <= {"quantity", "item", "transaction"}
        and any(text[-1].isdigit() for text in column.texts)
    ]
    return [column for column in named if roles_in(column.name) == {"quantity"}] or named


def _numbers(column: ColumnFacts, survey: Survey) -> Floats:
    """Each row's number, or NaN."""
    texts, positions = survey.table.distinct(column.codes)
    return parse_numbers(texts)[0][positions]


def _may_matter_as_quantity(column: ColumnFacts, survey: Survey) -> bool:
    """Whether its values could be quantities, and would drop returns or multiply a price."""
    if not _has_small_whole_numbers(column):
        return False
    numbers = _numbers(column, survey)
    negatives, zeros = np.count_nonzero(numbers < 0), np.count_nonzero(numbers == 0)
    if negatives + zeros >= _MAX_SHARE_NOT_SOLD * len(numbers):
        return False
    if survey.sent.price_column:
        return True
    filtered = [Condition.parse(text).column for text in survey.sent.where]
    if column.position in matching_columns(survey.table, filtered):
        return False
    if negatives:
        return True
    # Zeros alone say little, so the name must not speak against it, and 1 must be the usual value.
    are_rare = 0 < zeros <= _MAX_SHARE_OF_ZEROS * len(numbers)
    is_usually_one = max(sorted(column.distinct), key=column.texts.count) == "1"
    name_agrees = column.role not in (*KEY_ROLES, "date", "time", "detail", "place")
    return bool(are_rare and is_usually_one and name_agrees and (numbers > 1).any())


def _has_small_whole_numbers(column: ColumnFacts) -> bool:
    """Judged on the sample, so that most columns need not be parsed."""
    if column.type not in NUMERIC or column.is_index:
        return False
    whole = list(map(_WHOLE_NUMBER.fullmatch, column.texts))
    sizes = [int(match[1]) for match in whole if match]
    return len(sizes) >= _MIN_SHARE_WHOLE * len(whole) and median(sizes) <= _MAX_MEDIAN


def _varies_like_a_quantity(column: ColumnFacts, key: ColumnFacts, item: ColumnFacts) -> bool:
    """Unlike an order's total, an item's price or a line's number."""
    if not item.share_split_by(column) or not (key.is_unique or key.share_split_by(column)):
        return False
    return not column.numbers_lines

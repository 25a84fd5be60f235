"""Scores each column as the key of a long table, and as its item."""

from typing import NamedTuple

from basketry.reading.guessing.cell_types import ID_TYPES
from basketry.reading.guessing.roles import KEY_ROLES, roles_in
from basketry.reading.guessing.sample import FEW_ROWS
from basketry.reading.guessing.survey import ColumnFacts, Survey

GIVEN = 9
# The name is known word for word, as "Invoice No" is.
KNOWN_KEY = 7
NAMED_KEY = 6
KNOWN_ITEM = 6
NAMED_ITEM = 5
# "Description", where no other column is named for items.
KNOWN_NAME = 4
PLAUSIBLE = 3
WEAK = 2
UNKNOWN_ITEM = 1
NEUTRAL = 0
# The name says something else. Such a column is still offered, but never used unasked.
UNLIKELY = -1

_KEY_SCORES = {"transaction": NAMED_KEY, "id": PLAUSIBLE, "party": PLAUSIBLE}
_KEY_SCORES |= dict.fromkeys(["name", "place", "date", ""], NEUTRAL)
_ITEM_SCORES = {"item": NAMED_ITEM, "name": PLAUSIBLE, "id": UNKNOWN_ITEM, "": UNKNOWN_ITEM}
_ITEM_SCORES |= dict.fromkeys(["detail", "party", "transaction"], NEUTRAL)
# A column with no repeats may only number the rows.
_PENALTY_IF_UNIQUE = 2
_MAX_CANDIDATES = 4
# With more zeros than this, the table is likelier one-hot.
_MAX_SHARE_OF_ZEROS = 1 / 3


class Candidate(NamedTuple):
    column: ColumnFacts
    score: int


def key_candidates(survey: Survey, columns: list[ColumnFacts]) -> list[Candidate]:
    """The likeliest first."""
    has_sorted_ids = any(map(is_sorted_id, columns))
    candidates = [Candidate(each, _key_score(each, survey, has_sorted_ids)) for each in columns]
    return _best(candidates, survey, ID_TYPES, unfit_types=("decimal", "flag", "time"))


def item_candidates(survey: Survey, columns: list[ColumnFacts]) -> list[Candidate]:
    """The likeliest first."""
    candidates = [Candidate(column, _item_score(column, survey)) for column in columns]
    return _best(candidates, survey, ("word",), unfit_types=("decimal", "flag", "time", "date"))


def is_sorted_id(column: ColumnFacts) -> bool:
    """Whether its values alone make it look like a key."""
    return column.type in ID_TYPES and column.is_full and column.comes_in_runs


def _best(
    candidates: list[Candidate],
    survey: Survey,
    usual_types: tuple[str, ...],
    unfit_types: tuple[str, ...],
) -> list[Candidate]:
    def merit(candidate: Candidate) -> tuple[int, bool, bool, int]:
        column = candidate.column
        is_mostly_filled = 2 * len(column.texts) > len(survey.rows)
        return candidate.score, is_mostly_filled, column.type in usual_types, len(column.distinct)

    if len(candidates) > 2:
        candidates = [
            each
            for each in candidates
            if each.score >= PLAUSIBLE or each.column.type not in unfit_types
        ]
    return sorted(candidates, key=merit, reverse=True)[:_MAX_CANDIDATES]


def _key_score(column: ColumnFacts, survey: Survey, has_sorted_ids: bool) -> int:
    # `Order 1` beside `Order 2` is one order's column, and no key.
    role = "" if column.is_numbered and column.role in KEY_ROLES else column.role
    score = _KEY_SCORES.get(role, UNLIKELY)
    # As "Sales Document" is, but "Order Total" too.
    is_partly_named = role == "measure" and "transaction" in roles_in(column.name)
    if _is_description(column):
        score = PLAUSIBLE
    elif score == NAMED_KEY and column.has_known_name:
        score = KNOWN_KEY
    elif is_partly_named and column.type in ID_TYPES:
        score = WEAK

    # Keys may start at 0, but a few quantities can come in runs by chance.
    is_one_hot = _looks_one_hot(column, survey)
    if is_sorted_id(column) and not (is_one_hot and len(column.distinct) < FEW_ROWS):
        name_agrees = is_partly_named or role in ("", "name", *KEY_ROLES)
        return max(score, PLAUSIBLE if name_agrees else NEUTRAL)
    if is_one_hot:
        return min(score, NEUTRAL)
    if not column.is_unique:
        return score
    # It would have to be filled down, beside a key that need not be.
    if has_sorted_ids and not column.is_full:
        return min(score, NEUTRAL)
    return score - _PENALTY_IF_UNIQUE


def _item_score(column: ColumnFacts, survey: Survey) -> int:
    score = _ITEM_SCORES.get(column.role, UNLIKELY)
    # Such as "Name" above `#1001`, or "Order Item" above line numbers.
    may_be_id = column.role == "name" or "transaction" in roles_in(column.name)
    if _looks_one_hot(column, survey) or (may_be_id and column.type != "word"):
        return min(score, NEUTRAL)
    if column.numbers_lines:
        return min(score, NEUTRAL)
    if _is_description(column):
        return WEAK
    if score >= PLAUSIBLE and column.has_known_name:
        return KNOWN_ITEM if survey.with_role("item") else KNOWN_NAME
    return score


def _is_description(column: ColumnFacts) -> bool:
    """Words under "Order Line Name" may name the item as well as the order."""
    return (
        column.role == "transaction" and "name" in roles_in(column.name) and column.type == "word"
    )


def _looks_one_hot(column: ColumnFacts, survey: Survey) -> bool:
    """In a table of many zeros, "ticket" is likelier an item's column than a key."""
    zeros, cells = survey.counts["0"], survey.counts.total()
    return "0" in column.distinct and zeros > _MAX_SHARE_OF_ZEROS * cells

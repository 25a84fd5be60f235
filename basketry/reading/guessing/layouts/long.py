"""Proposes the long layout: which columns name the transaction, and which the item."""

from itertools import product

from basketry.reading.guessing.cell_types import ID_TYPES, NUMBERS
from basketry.reading.guessing.layouts import candidates as scores
from basketry.reading.guessing.layouts.candidates import (
    Candidate,
    is_sorted_id,
    item_candidates,
    key_candidates,
)
from basketry.reading.guessing.layouts.keys import (
    Key,
    better_keys,
    is_filled_down,
    is_filled_wherever,
    name_the_same,
)
from basketry.reading.guessing.proposal import Fit, Options, Proposal, clear_if
from basketry.reading.guessing.roles import FIGURE_ROLES
from basketry.reading.guessing.sample import MANY_ROWS, SEVERAL_ROWS
from basketry.reading.guessing.survey import ColumnFacts, Survey

# Brings the scores of a key and an item to the scale of other layouts' ranks.
_SCORE_PER_RANK = 3
# With `layout=long` sent, this sum of scores is enough.
_ENOUGH_IF_LONG = 10
# The types of a key and an item that need no header to tell them apart.
_PLAIN_TYPES = (("integer", "word"), ("integer", "code"), ("code", "word"))
# A wider table without a header is asked about only if it is not clearly something else.
_MAX_HEADERLESS_COLUMNS = 6
# Sorted baskets also group under their first item, but in few groups.
_MIN_SORTED_KEYS = 4
_MIN_SORTED_KEYS_IN_ONE_VOCABULARY = 8
# Codes and names are a pair if at most this share of them has several of the other.
_MAX_SHARE_MISMATCHED = 0.5


def propose_long(survey: Survey, *, has_lists: bool) -> list[Proposal]:
    """`has_lists`: some column clearly holds lists, so a key needs more to speak for it."""
    sent = survey.sent
    given_key = tuple(survey.find(name, "transaction_column") for name in sent.transaction_column)
    given_item = survey.find(sent.item_column, "item_column") if sent.item_column else None
    if given_key and given_item:
        return [Proposal(Fit.GIVEN, {}, _details(given_key, given_item))]

    free = [each for each in survey.columns.values() if each not in (*given_key, given_item)]
    if len(survey.columns) > 2:
        free = [column for column in free if not column.is_index]
    items = [Candidate(given_item, scores.GIVEN)] if given_item else item_candidates(survey, free)
    keys: dict[Key, int] = {given_key: scores.GIVEN}
    if not given_key:
        keys = {(column,): score for column, score in key_candidates(survey, free)}
    proposals = _propose_likeliest(keys, items, survey, has_lists)

    # With no order numbers, a date with a time or with a customer may be the key.
    for roles in ("date", "time"), ("party", "date"):
        pair = tuple(column for role in roles for column in survey.with_role(role)[:1])
        if len(pair) == len(roles) and not given_key:
            keys[pair] = scores.WEAK
    return proposals + _pair_all(keys, items)


def _pair(fit: Fit, key: Key, key_score: int, item: Candidate, doubt: str = "") -> Proposal:
    options = {"transaction_column": [each.label for each in key], "item_column": item.column.label}
    rank = (key_score + item.score) / _SCORE_PER_RANK
    return Proposal(fit, options, _details(key, item.column), doubt, rank)


def _pair_all(keys: dict[Key, int], items: list[Candidate], doubt: str = "") -> list[Proposal]:
    return [
        _pair(Fit.POSSIBLE, key, score, item, doubt)
        for (key, score), item in product(keys.items(), items)
        if item.column not in key
    ]


def _details(key: Key, item: ColumnFacts) -> Options:
    return {"layout": "long", "fill_down": is_filled_down(key, item)}


def _propose_likeliest(
    keys: dict[Key, int], items: list[Candidate], survey: Survey, has_lists: bool
) -> list[Proposal]:
    """The best key with the best item, unless another key or item is as good."""
    key, score = next(iter(keys.items()), ((), 0))
    items = [each for each in items if each.column not in key]
    if not key or not items:
        return []
    item = items[0]
    fit = _pair_fit(Candidate(key[0], score), item, survey, has_lists)
    proposal = _pair(fit, key, score, item)
    proposal = proposal._replace(rank=proposal.rank + 1)
    naming = _choose_item([each.column for each in items if each.score == item.score], survey)
    proposal = proposal._replace(options=proposal.options | naming)
    if fit is Fit.LIKELY:
        return [proposal]

    if score != scores.GIVEN and (better := better_keys(key[0], item.column, survey)):
        doubt = f"{key[0].label!r} alone may not be what makes a transaction"
        # Only with the best items, so that the key itself stays among the choices.
        return _pair_all(dict.fromkeys(better, score + 1), items[:2], doubt)
    tied_keys = [other[0] for other in keys if keys[other] == score and other != key]
    is_the_only_key = all(name_the_same(key[0], other) for other in tied_keys)
    return [proposal] if naming and is_the_only_key else []


def _choose_item(tied: list[ColumnFacts], survey: Survey) -> Options:
    """Of columns that score alike, names that match their codes one to one are the items.
    Names that match them loosely are their labels. Otherwise there is no telling."""
    name, *codes = tied
    if all(name_the_same(name, code) for code in codes):
        return {"item_column": name.label}
    code = codes[0]
    is_name = bool(name.role) and name.type == "word"
    are_codes = all(each.type in ID_TYPES and name_the_same(code, each) for each in codes)
    is_line_number = len(survey.rows) >= SEVERAL_ROWS and code.is_unique
    if not is_name or not are_codes or is_line_number:
        return {}
    mismatched = min(code.share_split_by(name), name.share_split_by(code))
    if mismatched > _MAX_SHARE_MISMATCHED or not is_filled_wherever(code, name):
        return {}
    return {"item_column": code.label, "label_column": survey.sent.label_column or name.label}


def _pair_fit(key: Candidate, item: Candidate, survey: Survey, has_lists: bool) -> Fit:
    """The less that the names say, the more the rows must show."""
    if item.score == scores.UNLIKELY:
        return Fit.POSSIBLE
    if survey.sent.layout == "long":
        is_obvious = _has_two_main_columns(survey) and key.column.role not in FIGURE_ROLES
        if is_obvious or key.score + item.score >= _ENOUGH_IF_LONG:
            return Fit.CLEAR
    if key.column.is_unique and not is_filled_down((key.column,), item.column):
        return clear_if(not has_lists and _are_named_single_lines(key, item, survey))
    if survey.header:
        least_score = scores.NAMED_KEY if has_lists else scores.PLAUSIBLE
        return clear_if(key.score >= least_score and _are_clear_under_header(key, item, survey))
    if _are_clear_without_header(key.column, item.column, survey):
        return Fit.CLEAR
    return Fit.LIKELY if _groups_rows(key.column, item.column, survey) else Fit.POSSIBLE


def _has_two_main_columns(survey: Survey) -> bool:
    """Whether all but two columns are dates, amounts or an index."""
    columns = survey.columns.values()
    return len([c for c in columns if c.role not in FIGURE_ROLES and not c.is_index]) <= 2


def _are_named_single_lines(key: Candidate, item: Candidate, survey: Survey) -> bool:
    """A key that never repeats makes baskets of one item, so only the names can speak for it."""
    least_score = scores.NEUTRAL if _has_two_main_columns(survey) else scores.PLAUSIBLE
    are_named = item.score >= scores.NAMED_ITEM and key.score > least_score
    return are_named and key.column.type != "word" and survey.table.width() == len(survey.header)


def _are_clear_under_header(key: Candidate, item: Candidate, survey: Survey) -> bool:
    # Of columns such as `T1`, `T2`, one is no likelier a key than the next.
    if key.column.is_numbered and not item.column.is_numbered:
        return False
    if item.score >= scores.NAMED_ITEM:
        return True
    if item.score >= scores.PLAUSIBLE and key.score > scores.PLAUSIBLE:
        return True
    # Names matter little where no other columns could be the key and the item.
    may_be_a_figure = len(survey.columns) > 2 and item.column.type in NUMBERS
    may_be_baskets = not key.column.role and survey.shares_vocabulary
    return _has_two_main_columns(survey) and not may_be_a_figure and not may_be_baskets


def _are_clear_without_header(key: ColumnFacts, item: ColumnFacts, survey: Survey) -> bool:
    """Two columns: ids, and then words or codes."""
    is_plain = key.position < item.position and (key.type, item.type) in _PLAIN_TYPES
    both_vary = len(key.distinct) > 1 and len(item.distinct) > 1
    return len(survey.columns) == 2 and is_plain and both_vary and not survey.shares_vocabulary


def _groups_rows(key: ColumnFacts, item: ColumnFacts, survey: Survey) -> bool:
    """Whether rows without a header look enough like a long table to ask about it."""
    key_count = len(key.distinct)
    if len(survey.columns) > _MAX_HEADERLESS_COLUMNS:
        return False
    keys_with_several_items = round(key.share_split_by(item) * key_count)
    if keys_with_several_items < 2:
        return False
    is_shared = survey.shares_vocabulary
    least_keys = _MIN_SORTED_KEYS_IN_ONE_VOCABULARY if is_shared else _MIN_SORTED_KEYS
    if is_sorted_id(key) and key_count >= least_keys:
        return True
    if key_count >= max(MANY_ROWS, 2 * len(item.distinct)):
        return True
    # Each column has its own vocabulary. So have items such as `size=M`, which are no keys.
    if is_shared or "=" in key.texts[0]:
        return False
    is_long_enough = len(survey.columns) == 2 or len(survey.rows) >= SEVERAL_ROWS
    return key_count >= MANY_ROWS or (survey.reading.format == "text" and is_long_enough)

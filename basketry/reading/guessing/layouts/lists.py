"""Proposes that each cell of one column holds a whole basket, as a list."""

from basketry.reading.guessing.proposal import Fit, Proposal
from basketry.reading.guessing.roles import KEY_ROLES, PLURAL
from basketry.reading.guessing.separators import ListSign, list_syntax
from basketry.reading.guessing.survey import ColumnFacts, Survey

# The ranks of a column of lists, by what its name and its place say.
_NAMED_FOR_ITEMS, _PLAUSIBLE, _UNEXPECTED = 2, 1, 0


def propose_given_list(survey: Survey, name: str) -> Proposal:
    _, syntax = list_syntax(survey.find(name, "items_column").texts)
    return Proposal(Fit.GIVEN, {}, syntax)


def propose_lists(survey: Survey) -> list[Proposal]:
    if not _may_have_lists(survey):
        return []
    proposals = [_propose_column(survey, column) for column in survey.columns.values()]
    # A clear column of lists beats those whose names say less.
    least_rank = max((each.rank for each in proposals if each.fit is Fit.CLEAR), default=0)
    return [each for each in proposals if each.fit and each.rank >= least_rank]


def _may_have_lists(survey: Survey) -> bool:
    sent = survey.sent
    if sent.columns or survey.reading.format == "arff":
        return False
    if sent.layout == "onehot" or (sent.layout == "baskets" and sent.header is False):
        return False
    if survey.header:
        return True
    return survey.is_rectangular and (len(survey.columns) == 2 or survey.has_mixed_types)


def _propose_column(survey: Survey, column: ColumnFacts) -> Proposal:
    is_plural = bool(PLURAL.search(column.name))
    # Under a header, `1,5` is a number unless its column's name says otherwise.
    if survey.header and not is_plural and column.type not in ("word", "code"):
        return Proposal(Fit.NONE, {}, {})
    keys, is_pair = _key_columns(survey), _is_key_and_value(survey)
    if column.is_numbered:
        rank = _UNEXPECTED
    elif is_plural or column.role == "item":
        rank = _NAMED_FOR_ITEMS
    else:
        rank = _PLAUSIBLE if is_pair or column.role in ("name", "transaction") else _UNEXPECTED
    is_beside_key = column not in keys and (is_pair or not survey.header)
    is_expected = (rank == _NAMED_FOR_ITEMS or is_beside_key) and not column.is_numbered
    sign, syntax = list_syntax(column.texts, is_expected=is_expected)
    # Most names have spaces.
    if sign is ListSign.NONE or (sign is ListSign.SPACES and not (is_plural or is_pair)):
        return Proposal(Fit.NONE, {}, {})

    # With one row for each order, a mere separator says more than with several.
    has_row_per_key = all(key.is_unique for key in keys if key is not column)
    is_telling = sign is ListSign.TIGHT or (is_plural and sign is not ListSign.UNUSUAL_MARK)
    is_list = sign is ListSign.MIXED or (has_row_per_key and is_telling)
    is_doubtful = sign in (ListSign.UNUSUAL_MARK, ListSign.SPACES)
    if sign is ListSign.MARKED or (is_list and rank != _UNEXPECTED):
        fit = Fit.CLEAR
    elif has_row_per_key and is_expected and (is_list or is_doubtful):
        fit = Fit.LIKELY
    else:
        fit = Fit.POSSIBLE
    details, doubt = {"layout": "baskets", **syntax}, f"{column.label!r} may hold baskets"
    return Proposal(fit, {"items_column": column.label}, details, doubt, rank)


def _key_columns(survey: Survey) -> list[ColumnFacts]:
    """The columns that are named as keys, or else the first."""
    named = survey.with_role("transaction") or survey.with_role(*KEY_ROLES)
    return named or [survey.column(survey.first_position)]


def _is_key_and_value(survey: Survey) -> bool:
    return len(survey.columns) <= 2 and (bool(survey.header) or survey.column(0).type != "word")

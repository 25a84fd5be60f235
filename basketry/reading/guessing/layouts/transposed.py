"""Proposes that a one-hot table has a row for each item, and a column for each transaction."""

from typing import Literal

from basketry.reading.guessing.cell_types import NUMERIC, common_type, id_prefix, stem
from basketry.reading.guessing.proposal import Fit, Options, Proposal, clear_if, possible_if
from basketry.reading.guessing.roles import is_key_prefix, role_of
from basketry.reading.guessing.survey import ColumnFacts, Survey

# What the names along one side of the table look like: `T1`, `sku 7`, `12` or `tea`.
_Names = Literal["keys", "items", "numbers", "words"]
# With this many rows for each column, the rows are the transactions.
_ROWS_PER_COLUMN_IF_UPRIGHT = 5


def with_transposed(proposal: Proposal, survey: Survey) -> list[Proposal]:
    """A one-hot proposal as it is, or transposed, or both where the names leave a doubt."""
    sent = survey.sent
    if proposal.layout != "onehot" or sent.transposed is not None or sent.weight_column:
        return [proposal]
    skipped = proposal.options.get("skip_columns", [])
    candidates = [
        each for each in survey.columns.values() if each.label in skipped and _may_name_items(each)
    ]
    if not candidates:
        return [proposal]
    column = max(candidates, key=lambda each: (each.role == "item", each.type == "word"))
    headings = [name for at, name in survey.names.items() if survey.labels[at] not in skipped]
    fit = _transposed_fit(column, headings, len(survey.table))
    if fit is Fit.CLEAR and proposal.fit >= Fit.CLEAR:
        return [_transpose(proposal, column)]
    if fit is Fit.NONE or proposal.fit is Fit.GIVEN:
        return [proposal]
    doubt = (
        f"The column {column.label!r} may name the items, and each other column be a transaction"
    )
    doubted = proposal.at_most(Fit.LIKELY)._replace(doubt=doubt)
    if fit is Fit.POSSIBLE:
        return [doubted, _transpose(doubted, column)]
    return [_transpose(doubted, column), doubted]


def _transpose(proposal: Proposal, naming: ColumnFacts) -> Proposal:
    options: Options = proposal.options | {"transposed": True}
    if skipped := [label for label in options.pop("skip_columns") if label != naming.label]:
        options["skip_columns"] = skipped
    return proposal._replace(options=options)


def _may_name_items(column: ColumnFacts) -> bool:
    if column.role == "item":
        return column.type != "flag" and column.is_unique
    return column.role in ("name", "") and column.type in ("word", "code") and column.is_unique


def _transposed_fit(column: ColumnFacts, headings: list[str], rows: int) -> Fit:
    """Transactions usually go by numbers and items by words, and transactions are more."""
    across, down = _classify(headings), _classify(column.texts)
    looks_upright = across == "items" or down == "keys"
    if column.role == "item":
        return clear_if(not looks_upright)
    if looks_upright:
        return Fit.NONE
    if across == "keys" and down in ("items", "words"):
        return Fit.CLEAR
    if across == "keys" or down == "items" or (across, down) == ("numbers", "words"):
        return Fit.LIKELY
    if down != "words":
        return Fit.NONE
    # Words on both sides: only the table's shape is left. A "name" is usually a customer's.
    if len(headings) > rows:
        return Fit.LIKELY
    return possible_if(not column.role and rows < _ROWS_PER_COLUMN_IF_UPRIGHT * len(headings))


def _classify(names: list[str]) -> _Names:
    stems = set(map(stem, names))
    is_series = len(stems) == 1 and "0" in stem(names[0])
    if not is_series:
        return "numbers" if common_type(names) in (*NUMERIC, "date") else "words"
    prefix = id_prefix(names[0])
    if is_key_prefix(prefix):
        return "keys"
    return "items" if prefix == "i" or role_of(prefix) == "item" else "numbers"

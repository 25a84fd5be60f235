"""Proposing that a table of flags has a row for each item, and a column for each transaction."""

from collections.abc import Iterator

from basketry.reading.guessing.cell_types import COUNTS, is_flag, kind_of_most, stem
from basketry.reading.guessing.roles import KEYS, role_of
from basketry.reading.guessing.sample import Fit, Proposal, Survey


def with_transposed(proposal: Proposal, survey: Survey) -> Iterator[Proposal]:
    """A one-hot proposal, and the same turned on its side where the names suggest that."""
    sent, skipped = survey.sent, proposal.options.get("skip_columns", [])
    may_turn = sent.transposed is None and not sent.weight_column
    is_open = proposal.options.get("layout") == "onehot" and may_turn
    named = [at for at in survey.columns if is_open and survey.labels[at] in skipped]
    named = [at for at in named if _may_name_items(survey, at)]
    if not named:
        yield proposal
        return
    column = max(named, key=lambda at: (survey.roles[at] == "item", survey.kind(at) == "word"))
    fit = _fit(survey, column, skipped)
    if fit is Fit.CLEAR and proposal.fit >= Fit.CLEAR:
        yield _turned(proposal, survey, column)
    elif fit and proposal.fit is not Fit.GIVEN:
        label = survey.labels[column]
        doubt = f"The column {label!r} may name the items, and each other column be a transaction"
        doubted = proposal._replace(fit=min(proposal.fit, Fit.RIVAL), doubt=doubt)
        yield from (_turned(doubted, survey, column), doubted)
    else:
        yield proposal


def _turned(proposal: Proposal, survey: Survey, column: int) -> Proposal:
    skipped = [name for name in proposal.options["skip_columns"] if name != survey.labels[column]]
    options = {name: value for name, value in proposal.options.items() if name != "skip_columns"}
    options |= {"transposed": True} | ({"skip_columns": skipped} if skipped else {})
    return proposal._replace(options=options)


def _may_name_items(survey: Survey, column: int) -> bool:
    is_apt = survey.roles[column] in ("item", "name", "") and survey.is_unique(column)
    is_word = survey.kind(column) in ("word", "code") or survey.roles[column] == "item"
    return is_apt and is_word and not all(map(is_flag, survey.columns[column]))


def _fit(survey: Survey, column: int, skipped: list[str]) -> Fit:
    """Transactions go by numbers and items by words, and there are mostly more transactions."""
    headings = [name for at, name in survey.names.items() if survey.labels[at] not in skipped]
    across, down = _side(headings), _side(survey.columns[column])
    if survey.roles[column] == "item":
        return Fit.POSSIBLE if across == "item" or down == "key" else Fit.CLEAR
    if across == "item" or down == "key":
        return Fit.NONE
    if across == "key" and down in ("item", "word"):
        return Fit.CLEAR
    is_wide = not survey.roles[column] and len(headings) > 2 * len(survey.table)
    is_numbered = down == "word" and across == "number"
    return Fit(across == "key" or down == "item" or is_numbered or (is_wide and down == "word"))


def _side(names: list[str]) -> str:
    """What the names along one side of the table stand for: `T1` is a key, and `sku 7` an item."""
    stems = set(map(stem, names))
    if len(stems) != 1 or "0" not in (common := stems.pop()):
        return "number" if kind_of_most(names) in (*COUNTS, "date") else "word"
    prefix = common.rstrip("0-_#: ").lower()
    if prefix == "t" or role_of(prefix) in KEYS:
        return "key"
    return "item" if prefix == "i" or role_of(prefix) == "item" else "number"

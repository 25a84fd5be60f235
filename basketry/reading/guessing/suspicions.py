"""Tries a proposal on some rows, and looks for signs of a misreading in the baskets.

A sign lowers the proposal's fit, adds a rival that would explain it, or marks the file as damaged.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from basketry.data.lines import Lines
from basketry.data.read_options import MARK_NAMES
from basketry.errors import BasketryError
from basketry.reading.guessing.cell_types import is_figure
from basketry.reading.guessing.proposal import Fit, Options, Proposal
from basketry.reading.guessing.roles import TOTAL, is_weight
from basketry.reading.guessing.sample import FEW_ROWS, MANY_ROWS
from basketry.reading.guessing.survey import Survey
from basketry.reading.layouts import to_lines
from basketry.reading.layouts.baskets import QUANTITY_IN_NAME
from basketry.reading.tables.codes import BLANK

# A long number as a spreadsheet saves it, and an item with its row's id still before it.
_ROUNDED = re.compile(r"\d(?:[.,]\d{1,5})?E\+\d\d")
_LEADING_ID = re.compile(r"([A-Za-z#]*\d+)(?:: ?| (?![x×] ))[^\d\s]")  # noqa: RUF001
_QUANTITY_IN_NAME = re.compile(QUANTITY_IN_NAME)
_BRACKET = re.compile(r"[][(){}]")

# A key and an item that fall below one of these make no baskets worth offering.
_MIN_RECURRING = 0.02
_MIN_MEAN_SIZE = 1.1
_MIN_KEPT = 0.1
_MIN_ITEMS = 4
_MIN_BASKETS = 4
# Above this rank, the columns' names are believed unless nothing at all speaks for them.
_RANK_OF_NAMED_COLUMNS = 3.5
_MIN_RECURRING_IF_NAMED = 0.1
_MIN_RECURRING_ATTRIBUTES = 0.7
_NEARLY_ALL_ROWS = 0.9
_MIN_SHARE_CUT_NAMES = 0.1
_MIN_SHARE_OF_SUBTOTALS = 0.8
_JUDGED_NAMES = 40
# Puts a rival just before the reading that it disputes.
_RIVAL_BONUS = 0.01
# Any table has attributes, so poor ones are offered only beside something better.
_NOT_WORTH_ASKING = -10


class _Rival(NamedTuple):
    options: Options
    doubt: str


class _Trial:
    """The baskets that a proposal makes of some rows."""

    def __init__(self, proposal: Proposal, survey: Survey) -> None:
        self.options = options = proposal.details | proposal.options
        self.layout: str = options["layout"]
        if self.layout == "long":
            key = survey.find(options["transaction_column"][0], "transaction_column")
            table = survey.table.groups(None if options["fill_down"] else key.codes)
        else:
            table = survey.table.sample()
        unfiltered = options | {"where": [], "keep_returns": True, "names": "exact"}
        reading = survey.reading.trying(unfiltered)
        self.lines: Lines = to_lines(table.copy(), reading, keeps_columns=False)
        self.row_count = len(table)
        self.names: list[str] = self.lines.names.to_pylist()
        self.counts = self.lines.item_counts
        self.dropped = {reason: rows.count for reason, rows in reading.dropped.items()}

        total = max(1, int(self.counts.sum()))
        lost = sum(self.dropped.values()) - self.dropped.get("padding", 0)
        self.mean_size = total / max(1, len(self.lines))
        # The shares of the cells whose item is in several baskets, and that are not dropped.
        self.recurring = float(self.counts[self.counts > 1].sum() / total)
        self.kept = total / (total + lost)

    @property
    def quality(self) -> float:
        """Up to 1, for baskets of two items or more, that recur, with nothing dropped."""
        return self.recurring * self.kept * min(1, self.mean_size - 1)


def examine(proposal: Proposal, survey: Survey) -> list[Proposal]:
    """The proposal as its baskets bear it out, and the rivals that they suggest."""
    if proposal.fit is Fit.GIVEN:
        return [_examine_given(proposal, survey)]
    if survey.reading.format == "spmf" and proposal.layout == "baskets":
        return [proposal]
    try:
        trial = _Trial(proposal, survey)
    except BasketryError:
        # What stops a clear reading is a fault in the file, which reading it will report.
        return [proposal] if proposal.fit is Fit.CLEAR else []
    proposal = _weigh(proposal._replace(rank=proposal.rank + trial.quality), trial, survey)
    if figure := _figure_in_each_row(trial):
        damage = f"Each row has a figure, such as {figure}"
        return [proposal.at_most(Fit.POSSIBLE)._replace(damage=damage)]
    if damage := _find_damage(trial, survey):
        return [_damaged(proposal, damage)]
    fit, rank = min(proposal.fit, Fit.LIKELY), proposal.rank + _RIVAL_BONUS
    return [proposal] + [
        Proposal(fit, proposal.options | rival.options, {}, rival.doubt, rank)
        for rival in _find_rivals(trial, survey)
    ]


def _examine_given(proposal: Proposal, survey: Survey) -> Proposal:
    """What was sent is obeyed, but the separator of a list may still be only a guess."""
    sent, separator = survey.sent, proposal.details.get("list_separator")
    if not sent.items_column or sent.list_separator or not separator:
        return proposal
    if proposal.details["list_brackets"]:
        return proposal
    texts = survey.find(sent.items_column, "items_column").texts
    pieces = [piece.strip() for text in texts if '"' not in text for piece in text.split(separator)]
    if damage := _cut_brackets(sorted(set(pieces))):
        return _damaged(proposal, damage)
    return proposal


def _damaged(proposal: Proposal, damage: str) -> Proposal:
    """Its options become those that read the file anyway, so they must state a list's separator."""
    options = dict(proposal.options)
    if separator := proposal.details.get("list_separator"):
        options["list_separator"] = MARK_NAMES.get(separator, separator)
    return proposal._replace(options=options, damage=damage)


def _weigh(proposal: Proposal, trial: _Trial, survey: Survey) -> Proposal:
    """Lowers the fit of baskets that are mostly empty, or whose items do not recur."""
    has_many_rows = trial.row_count >= MANY_ROWS
    if trial.layout == "long" and has_many_rows and _is_hopeless(proposal, trial, survey):
        return proposal._replace(fit=Fit.NONE)
    if trial.layout == "attributes":
        is_poor = has_many_rows and trial.recurring < _MIN_RECURRING_ATTRIBUTES
        return proposal._replace(rank=_NOT_WORTH_ASKING) if is_poor else proposal
    are_keys_mostly_blank = 2 * trial.dropped.get("blank_keys", 0) > trial.row_count
    if are_keys_mostly_blank or (trial.layout == "baskets" and trial.mean_size < 0.5):
        return proposal.at_most(Fit.POSSIBLE)._replace(doubt="Most rows would give no item")
    if has_many_rows and not trial.recurring and _no_item_recurs(trial, survey):
        return proposal.at_most(Fit.LIKELY)._replace(doubt="No item would be in two baskets")
    return proposal


def _is_hopeless(proposal: Proposal, trial: _Trial, survey: Survey) -> bool:
    if proposal.fit is Fit.CLEAR and trial.recurring:
        return False
    has_support = bool(survey.with_role("item")) or trial.recurring > _MIN_RECURRING_IF_NAMED
    if proposal.rank > _RANK_OF_NAMED_COLUMNS and has_support:
        return False
    return (
        trial.recurring < _MIN_RECURRING
        or trial.mean_size < _MIN_MEAN_SIZE
        or trial.kept < _MIN_KEPT
        or len(trial.names) < _MIN_ITEMS
        or len(trial.lines) < _MIN_BASKETS
    )


def _no_item_recurs(trial: _Trial, survey: Survey) -> bool:
    """Among very many items, none may recur in a sample, so the whole file must bear it out."""
    if trial.layout == "long":
        # A question helps only if another column could be the item.
        item = survey.find(trial.options["item_column"], "item_column")
        keys = trial.options["transaction_column"]
        others = [each for each in survey.columns.values() if each.label not in keys]
        return item.is_unique and any(
            each.type in ("word", "code") and not each.is_unique for each in others
        )
    is_guessed_list = "list_separator" in trial.options and not trial.options["list_brackets"]
    return is_guessed_list and trial.row_count == len(survey.table)


def _figure_in_each_row(trial: _Trial) -> str:
    """An amount or a date that would be an item, if nearly every basket has one."""
    if trial.layout != "baskets" or len(trial.lines) < FEW_ROWS:
        return ""
    figures = [at for at, name in enumerate(trial.names) if is_figure(name)]
    count = trial.counts[figures].sum()
    # If most items look like figures, they are just spelt that way.
    if _NEARLY_ALL_ROWS * len(trial.lines) <= count <= trial.counts.sum() / 2:
        return trial.names[figures[0]]
    return ""


def _find_damage(trial: _Trial, survey: Survey) -> str:
    """What is wrong with the file itself, so that no option could mend this reading."""
    if trial.layout == "baskets":
        # Leaving out the first column would lose the items that its ids are joined to.
        names = trial.names if survey.header else [*trial.names, *survey.column(0).texts]
        return _cut_brackets(trial.names) or _ids_joined_to_items(names, len(survey.rows))
    if trial.layout == "long":
        for label in *trial.options["transaction_column"], trial.options["item_column"]:
            for text in filter(_ROUNDED.fullmatch, survey.find(label, "").texts):
                return f"A spreadsheet has rounded {label!r}, as in {text}. Export it as text"
    return ""


def _cut_brackets(names: list[str]) -> str:
    """Pieces of names show as one that opens a bracket, and another that closes it."""
    depths = [sum(1 if each in "([{" else -1 for each in _BRACKET.findall(name)) for name in names]
    if {-1, 1} <= set(depths) and np.count_nonzero(depths) >= _MIN_SHARE_CUT_NAMES * len(names):
        cut = names[depths.index(1)][:60]
        return f"Splitting cuts through brackets, as in {cut!r}. Put quotes around them"
    return ""


def _ids_joined_to_items(names: list[str], row_count: int) -> str:
    name_of_id = {match[1]: match.string for match in map(_LEADING_ID.match, names) if match}
    if row_count > 1 and len(name_of_id) == row_count:
        first = min(name_of_id.values())[:60]
        return f"Each row starts with an id, as in {first!r}. Put a delimiter after it"
    return ""


def _find_rivals(trial: _Trial, survey: Survey) -> Iterator[_Rival]:
    if trial.layout == "long":
        yield from _without_false_item(trial, survey)
        return
    if trial.layout == "baskets":
        yield from _without_quantities_in_names(trial)
        yield from _without_empty_last_basket(trial, survey)
    yield from _with_weights(trial, survey)


def _without_false_item(trial: _Trial, survey: Survey) -> Iterator[_Rival]:
    """A "Total" that ends most baskets, or any item that is in all of many."""
    lines = trial.lines
    if len(lines) < 2:
        return
    times_last = np.bincount(lines.items[lines.offsets[1:] - 1])
    name = trial.names[times_last.argmax()]
    if times_last.max() > _MIN_SHARE_OF_SUBTOTALS * len(lines) and TOTAL.fullmatch(name):
        doubt = f"The rows of {name!r} may be sums, or items"
    elif name := _item_in_every_basket(trial, survey):
        doubt = f"{name!r} seems to be in every basket, so it may be no item"
    else:
        return
    condition = f"{trial.options['item_column']}!={name}"
    if condition not in survey.sent.where:
        yield _Rival({"where": [*survey.sent.where, condition]}, doubt)


def _item_in_every_basket(trial: _Trial, survey: Survey) -> str:
    baskets = len(trial.lines)
    if baskets < MANY_ROWS or trial.counts.max() < baskets or trial.mean_size == 1:
        return ""
    name: str = trial.names[trial.counts.argmax()]
    # An evenly spaced sample can fall in step with a pattern, so the whole file must agree.
    keys = survey.find(trial.options["transaction_column"][0], "transaction_column").codes
    items = survey.find(trial.options["item_column"], "item_column").codes
    rows_with_item = np.count_nonzero(items == pc.index(survey.table.texts, name).as_py())
    return name if rows_with_item >= np.count_nonzero(np.bincount(keys)[1:]) else ""


def _without_quantities_in_names(trial: _Trial) -> Iterator[_Rival]:
    """Most names have a number, as `2 x tea` has, or several are also there without theirs."""
    names = trial.names[:: 1 + len(trial.names) // _JUDGED_NAMES]
    matches = [match for match in map(_QUANTITY_IN_NAME.match, names) if match]
    all_names = set(trial.names) if matches else set()
    also_bare = [match for match in matches if (match[1] or match[2]) in all_names]
    # `age=3` is as often an attribute.
    counted = [match for match in matches if "=" not in match.string]
    if 2 * len(counted) > len(names) or (len(also_bare) > 1 and 2 * len(also_bare) > len(matches)):
        doubt = f"The number in {matches[0].string[:60]!r} may be a quantity"
        yield _Rival({"strip_quantities": True}, doubt)


def _without_empty_last_basket(trial: _Trial, survey: Survey) -> Iterator[_Rival]:
    """If only the last row has no list, it may be a total or a note."""
    label = trial.options.get("items_column")
    if not label or survey.sent.footer_rows is not None or len(survey.table) < FEW_ROWS:
        return
    codes = survey.find(label, "items_column").codes
    if codes[-1] == BLANK and codes[:-1].all():
        footer_rows = (survey.reading.read_as.footer_rows or 0) + 1
        doubt = f"Row {survey.table.row_number(-1)} may be a total, or an empty basket"
        yield _Rival({"footer_rows": footer_rows}, doubt)


def _with_weights(trial: _Trial, survey: Survey) -> Iterator[_Rival]:
    if survey.reading.read_as.weight_column:
        return
    sizes = list(map(str, np.diff(trial.lines.offsets)))
    for column in survey.columns.values():
        if is_weight(column.name) and column.type == "integer" and column.texts != sizes:
            doubt = f"{column.name!r} may count how often a row comes"
            yield _Rival({"weight_column": column.label}, doubt)

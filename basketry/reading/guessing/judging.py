"""Trying a proposal on some rows, and judging the baskets that come out."""

import re
from collections.abc import Iterator

import numpy as np

from basketry.data.lines import Lines
from basketry.errors import BasketryError
from basketry.reading.guessing.cell_types import LEADING_ID, ROUNDED, is_figure, open_brackets
from basketry.reading.guessing.roles import TOTAL, is_weight
from basketry.reading.guessing.sample import MANY_ROWS, Fit, Options, Proposal, Survey
from basketry.reading.layouts import to_lines
from basketry.reading.layouts.baskets import QUANTITY_IN_NAME
from basketry.reading.tables.columns import find_column


def judged(proposal: Proposal, survey: Survey) -> Iterator[Proposal]:
    """The proposal as its baskets bear it out, and the rival readings that they suggest."""
    if proposal.fit is Fit.GIVEN or (survey.reading.format == "spmf" and proposal.is_of_cells):
        yield proposal
        return
    options, fit, doubt = proposal.details | proposal.options, proposal.fit, proposal.doubt
    reading = survey.reading.trying(options | {"where": [], "keep_returns": True, "names": "exact"})
    keys = [find_column(survey.table, name, "") for name in options.get("transaction_column", ())]
    table, layout = survey.table.sample(), options["layout"]
    if keys:
        table = survey.table.groups(None if options["fill_down"] else survey.codes(keys[0]))
    try:
        lines = to_lines(table.copy(), reading, keeps_columns=False)
    except BasketryError:
        # What stops a clear reading is a fault in the file, which reading it will report.
        yield proposal._replace(fit=fit if fit is Fit.CLEAR else Fit.NONE)
        return
    counts, names = lines.item_counts, lines.names.to_pylist()
    total, lost = max(1, counts.sum()), {why: rows.count for why, rows in reading.dropped.items()}
    recurring, grouping = counts[counts > 1].sum() / total, min(1, total / max(1, len(lines)) - 1)
    kept = total / (total + sum(lost.values()) - lost.get("padding", 0))
    figures = [at for at, name in enumerate(names) if is_figure(name)]
    rank, is_telling = proposal.rank + float(recurring * kept * grouping), len(table) >= MANY_ROWS
    # What is plainly named is believed unless nothing at all speaks for it.
    is_named = rank > 3.5 and (survey.having("item") or recurring > 0.1)
    is_poor = recurring < 0.02 or min(grouping, kept) < 0.1 or len(counts) < 4
    if keys and is_telling and is_poor and not is_named and not (fit is Fit.CLEAR and recurring):
        fit = Fit.NONE
    elif layout == "attributes" and is_telling and recurring < 0.7:
        # Any table has attributes, so these are not worth a question of their own.
        rank = -1
    elif 2 * lost.get("blank_keys", 0) > len(table) or (layout == "baskets" and grouping < -0.5):
        fit, doubt = min(fit, Fit.POSSIBLE), "Most rows would give no item"
    damage = _damage(options, names, survey)
    if layout == "baskets" and 3 < 0.9 * len(lines) <= counts[figures].sum() <= total / 2:
        fit, damage = min(fit, Fit.POSSIBLE), f"Each row has a figure, such as {names[figures[0]]}"
    yield Proposal(fit, proposal.options, proposal.details, doubt, rank, damage)
    for rival, doubt in () if damage else _rivals(options, names, lines, survey):
        yield Proposal(min(fit, Fit.RIVAL), proposal.options | rival, {}, doubt, rank + 0.01)


def _damage(options: Options, names: list[str], survey: Survey) -> str:
    """What is wrong with the file itself, so that no option could mend this reading."""
    if options["layout"] == "long":
        for label in *options["transaction_column"], options["item_column"]:
            texts = survey.columns.get(find_column(survey.table, label, ""), ())
            for text in filter(ROUNDED.fullmatch, texts):
                return f"A spreadsheet has rounded {label!r}, as in {text}. Export it as text"
    elif options["layout"] == "baskets":
        depths = list(map(open_brackets, names))
        if {-1, 1} <= set(depths) and 10 * np.count_nonzero(depths) >= len(names):
            cut = names[depths.index(1)][:60]
            return f"Splitting cuts through brackets, as in {cut!r}. Put quotes around them"
        ids = {found[1]: found.string for found in map(LEADING_ID.match, names) if found}
        if len(ids) == len(survey.rows) > 1:
            first = min(ids.values())[:60]
            return f"Each row starts with an id, as in {first!r}. Put a delimiter after it"
    return ""


def _rivals(
    options: Options, names: list[str], lines: Lines, survey: Survey
) -> Iterator[tuple[Options, str]]:
    """The same reading without subtotals, without quantities in names, or with rows as counts."""
    if options["layout"] == "long":
        lasts = np.bincount(lines.items[lines.offsets[1:] - 1], minlength=1)
        if 1 < lasts.max() > 0.8 * len(lines) and TOTAL.fullmatch(name := names[lasts.argmax()]):
            where = [*survey.sent.where, f"{options['item_column']}!={name}"]
            yield {"where": where}, f"The rows of {name!r} may be sums, or items"
        return
    some = names[:: 1 + len(names) // 40]
    counted = [name for name in some if re.match(QUANTITY_IN_NAME, name)]
    if 2 * len(counted) > len(some) and options["layout"] == "baskets":
        yield {"strip_quantities": True}, f"The number in {counted[0][:60]!r} may be a quantity"
    sizes = list(map(str, np.diff(lines.offsets)))
    for at, name in survey.names.items() if not survey.reading.read_as.weight_column else ():
        if is_weight(name) and survey.kind(at) == "integer" and survey.columns[at] != sizes:
            yield {"weight_column": survey.labels[at]}, f"{name!r} may count how often a row comes"

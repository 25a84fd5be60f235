"""Finding the options that the user left out: propose readings, try them, judge the baskets.

Nothing here changes the data. One clear reading is used, and otherwise the user is asked.
"""

from basketry.reading import questions
from basketry.reading.context import AmbiguousOptionsError, Reading
from basketry.reading.guessing import rows
from basketry.reading.guessing.frames import frames
from basketry.reading.guessing.judging import judged
from basketry.reading.guessing.long import long
from basketry.reading.guessing.roles import KEYS
from basketry.reading.guessing.sample import MANY_ROWS, Fit, Options, Proposal, Survey
from basketry.reading.guessing.separators import list_syntax
from basketry.reading.guessing.transposed import with_transposed
from basketry.reading.layouts.trimming import trim_rows
from basketry.reading.tables.columns import find_column
from basketry.reading.tables.table import Table

# A rival is a more particular reading than the clear one that it disputes.
_PRECEDENCE = {Fit.CLEAR: 10, Fit.RIVAL: 13}


def propose(table: Table, reading: Reading) -> Options:
    """All the options that read the table. Raises UndecidedError if no reading is the clear one."""
    ways, refusal, is_worth_asking, columns = list[Proposal](), None, False, list[str]()
    for frame in frames(table, reading):
        framed = reading.trying(reading.unsent(frame.details | frame.options))
        proposals = _proposals(survey := Survey(trim_rows(table, framed), framed))
        columns = columns or list(survey.header)
        # The unlikely ones are tried only if a question is needed.
        tried = [t for way in proposals if way.fit >= Fit.RIVAL for t in judged(way, survey)]
        likely = [way for way in tried if way.fit >= Fit.RIVAL]
        if frame.fit is Fit.CLEAR and len(likely) == 1 and (way := likely[0]).fit >= Fit.CLEAR:
            if way.damage:
                raise questions.implausible_error(way.damage, way.options, bool(survey.header))
            return framed.found | reading.unsent(way.details) | way.options
        tried += [t for way in proposals if way.fit is Fit.POSSIBLE for t in judged(way, survey)]
        # In a short file, even a clear header may be a basket of unlucky words.
        least = Fit.POSSIBLE if frame.fit else Fit.CLEAR + (len(table) >= MANY_ROWS)
        for way in (way for way in tried if way.fit >= least):
            # Other layouts, and columns that are named, imply their header.
            header = {"header": True} if frame.fit is Fit.POSSIBLE and way.is_of_cells else {}
            options = way.options | header | frame.options
            rank = 100 * min(frame.fit, 1) + _PRECEDENCE.get(way.fit, 0) + way.rank
            doubt = frame.doubt if frame.fit is Fit.POSSIBLE else way.doubt
            if way.damage:
                refusal = refusal or questions.implausible_error(
                    way.damage, options, bool(survey.header)
                )
            else:
                is_worth_asking |= way.rank >= 0
                ways.append(Proposal(way.fit, options, {}, doubt, rank))
    if not is_worth_asking:
        raise refusal or questions.no_transactions_error(columns)
    ways.sort(key=lambda way: -way.rank)
    raise AmbiguousOptionsError(ways[0].doubt or ways[:2][-1].doubt, [way.options for way in ways])


def _proposals(survey: Survey) -> list[Proposal]:
    sent, layout, is_arff = survey.sent, survey.sent.layout, survey.reading.format == "arff"
    if sent.items_column:
        column = find_column(survey.table, sent.items_column, "items_column")
        return [Proposal(Fit.GIVEN, {}, list_syntax(survey.columns.get(column, []))[1])]
    if layout == "attributes" or not survey.columns:
        return [Proposal(Fit.GIVEN, {}, {"layout": "baskets"})]
    may_list = layout == "auto" or (layout == "baskets" and sent.header is not False)
    lists = list(rows.lists(survey)) if may_list and not (sent.columns or is_arff) else []
    # Of several columns of lists, the one that is named for items wins.
    if clear := [way.rank for way in lists if way.fit is Fit.CLEAR]:
        lists = [way for way in lists if way.rank >= max(clear)]
    found = [] if layout == "long" or (clear and layout == "baskets") else list(rows.cells(survey))
    # Any table's cells can be taken for items, so a layout with more to show for it goes first.
    if clear or any(way.fit is Fit.CLEAR and way.options["layout"] == "onehot" for way in found):
        found = [way._replace(fit=Fit(way.fit > 0)) if way.is_of_cells else way for way in found]
    is_table = (survey.header and not survey.series) or not survey.is_ragged or survey.has_kinds
    is_long = is_table and (survey.header or survey.has_kinds or len(survey.columns) < 20)
    if layout == "long" or (layout == "auto" and is_long):
        found += long(survey, bool(clear))
    if layout == "auto" and is_arff:
        # ARFF is made for attributes, so another layout must be clear and lose no more than a key.
        plain = [way for way in found if way.fit is Fit.CLEAR and not way.is_of_cells]
        keys = {*(survey.labels[at] for at in survey.having(*KEYS)), *sent.skip_columns}
        plain = [way for way in plain if keys.issuperset(way.options.get("skip_columns", ()))]
        return plain[:1] or [Proposal(Fit.GIVEN, {"layout": "attributes"}, {})]
    if layout == "auto" and is_table and len(survey.columns) > 1:
        found.append(Proposal(Fit.POSSIBLE, {"layout": "attributes"}, {}, rank=1))
    return lists + [way for proposal in found for way in with_transposed(proposal, survey)]

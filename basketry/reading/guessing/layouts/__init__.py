"""Proposes layouts. Each module says which facts of a survey speak for its own."""

from basketry.reading.guessing.layouts.lists import propose_given_list, propose_lists
from basketry.reading.guessing.layouts.long import propose_long
from basketry.reading.guessing.layouts.rows import propose_rows
from basketry.reading.guessing.layouts.transposed import with_transposed
from basketry.reading.guessing.proposal import Fit, Proposal
from basketry.reading.guessing.roles import KEY_ROLES
from basketry.reading.guessing.survey import Survey

# A table this wide, with no header and one type of cell, is not a long one.
_TOO_WIDE_FOR_LONG = 20


def propose_layouts(survey: Survey) -> list[Proposal]:
    sent = survey.sent
    if sent.items_column:
        return [propose_given_list(survey, sent.items_column)]
    if sent.layout == "attributes" or not survey.columns:
        return [Proposal(Fit.GIVEN, {}, {"layout": "baskets"})]
    if sent.layout == "long":
        return propose_long(survey, has_lists=False)

    lists = propose_lists(survey)
    has_lists = any(proposal.fit is Fit.CLEAR for proposal in lists)
    if has_lists and sent.layout == "baskets":
        return lists
    proposals = propose_rows(survey)
    # Any table's cells can be taken for items, so a layout with more to show for it goes first.
    if has_lists or any(each.fit is Fit.CLEAR and each.layout == "onehot" for each in proposals):
        proposals = [
            each.at_most(Fit.POSSIBLE) if each.layout == "baskets" else each for each in proposals
        ]
    if sent.layout == "auto":
        if _may_be_long(survey):
            proposals += propose_long(survey, has_lists=has_lists)
        if survey.reading.format == "arff":
            return [_choose_for_arff(proposals, survey)]
        if _may_be_records(survey) and len(survey.columns) > 1:
            proposals.append(Proposal(Fit.POSSIBLE, {"layout": "attributes"}, {}, rank=1))
    return lists + [each for proposal in proposals for each in with_transposed(proposal, survey)]


def _may_be_records(survey: Survey) -> bool:
    """Whether each column may have a meaning of its own."""
    has_names = bool(survey.header) and not survey.numbered
    return has_names or not survey.is_ragged or survey.has_mixed_types


def _may_be_long(survey: Survey) -> bool:
    is_narrow = len(survey.columns) < _TOO_WIDE_FOR_LONG
    return _may_be_records(survey) and (bool(survey.header) or is_narrow or survey.has_mixed_types)


def _choose_for_arff(proposals: list[Proposal], survey: Survey) -> Proposal:
    """ARFF is made for attributes, so another layout must be clear and leave out only keys."""
    keys = {column.label for column in survey.with_role(*KEY_ROLES)}
    may_be_skipped = keys.union(survey.sent.skip_columns)
    for proposal in proposals:
        keeps_the_data = may_be_skipped.issuperset(proposal.options.get("skip_columns", ()))
        if proposal.fit is Fit.CLEAR and proposal.layout != "baskets" and keeps_the_data:
            return proposal
    return Proposal(Fit.GIVEN, {"layout": "attributes"}, {})

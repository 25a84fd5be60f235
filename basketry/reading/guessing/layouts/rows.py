"""Proposes baskets and one-hot tables, with and without the columns that may hold no items."""

from basketry.reading.guessing.layouts.baskets import propose_baskets
from basketry.reading.guessing.layouts.metadata import find_metadata_columns
from basketry.reading.guessing.layouts.onehot import propose_onehot
from basketry.reading.guessing.proposal import Fit, Proposal
from basketry.reading.guessing.survey import Survey


def propose_rows(survey: Survey) -> list[Proposal]:
    fits = find_metadata_columns(survey)
    clear = [at for at, fit in fits.items() if fit is Fit.CLEAR]
    doubtful = [at for at, fit in fits.items() if fit is Fit.POSSIBLE]
    if not doubtful or survey.sent.layout != "auto":
        return _propose_without(survey, clear)

    ways_to_skip = [clear + doubtful, clear]
    # A column of words cannot be one-hot, but one of numbers beside it still can.
    words = [at for at in doubtful if not survey.columns[at].is_numeric]
    if survey.has_matrix and 0 < len(words) < len(doubtful):
        ways_to_skip.insert(1, clear + words)
    doubt = f"The column {survey.labels[doubtful[0]]!r} may hold no items"
    return [
        proposal.at_most(Fit.POSSIBLE)._replace(doubt=doubt)
        for skipped in ways_to_skip
        for proposal in _propose_without(survey, skipped)
    ]


def _propose_without(survey: Survey, skipped: list[int]) -> list[Proposal]:
    sent = survey.sent
    # The first column of a transposed table names the items.
    naming = list(survey.columns)[:1] if sent.transposed else []
    skipped = sorted(set(skipped).difference(naming))
    cells = survey.without_columns({*skipped, *naming})
    proposals = []
    if sent.layout in ("auto", "baskets"):
        proposals.append(propose_baskets(cells, survey))
    if sent.layout in ("auto", "onehot"):
        proposals += propose_onehot(cells, survey)
    labels = [survey.labels[at] for at in skipped]
    skipping = {"skip_columns": sent.skip_columns + labels} if skipped else {}
    return [
        proposal._replace(
            fit=proposal.fit if sent.layout == "auto" else Fit.GIVEN,
            options={"layout": proposal.layout} | skipping | proposal.options,
            rank=proposal.fit,
        )
        for proposal in proposals
    ]

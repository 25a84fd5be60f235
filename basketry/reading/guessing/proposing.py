"""Finds the options that the user left out: proposes readings, examines them, and picks or asks."""

from typing import NamedTuple

from basketry.errors import BasketryError
from basketry.reading import questions
from basketry.reading.context import AmbiguousOptionsError, Reading
from basketry.reading.guessing.frames import propose_frames
from basketry.reading.guessing.layouts import propose_layouts
from basketry.reading.guessing.proposal import Fit, Options, Proposal
from basketry.reading.guessing.quantity import quantity_options
from basketry.reading.guessing.sample import MANY_ROWS
from basketry.reading.guessing.survey import Survey
from basketry.reading.guessing.suspicions import examine
from basketry.reading.layouts.trimming import trim_rows
from basketry.reading.tables.table import Table

# The order of a question's choices. A likely reading is more particular than the clear one that
# it disputes, so it comes first.
_PRECEDENCE = {Fit.LIKELY: 2, Fit.CLEAR: 1, Fit.GIVEN: 0, Fit.POSSIBLE: 0}
_KEPT_IN_ORDER = 2


class _Alternative(NamedTuple):
    """A layout within a frame."""

    frame: Proposal
    layout: Proposal
    has_header: bool

    @property
    def options(self) -> Options:
        # Other layouts, and columns that are named, imply their header.
        states_header = self.frame.fit is Fit.POSSIBLE and self.layout.layout == "baskets"
        header = {"header": True} if states_header else {}
        return self.layout.options | header | self.frame.options

    @property
    def doubt(self) -> str:
        return self.frame.doubt if self.frame.fit is Fit.POSSIBLE else self.layout.doubt

    def likelihood(self) -> tuple[bool, int, float]:
        return self.frame.fit is not Fit.NONE, _PRECEDENCE[self.layout.fit], self.layout.rank

    def is_same_kind(self, other: "_Alternative") -> bool:
        """Whether both have the same frame and layout, whatever their columns."""
        return self.frame is other.frame and self.layout.layout == other.layout.layout

    def refusal(self) -> BasketryError:
        return questions.implausible_error(self.layout.damage, self.options, self.has_header)


def propose(table: Table, reading: Reading) -> Options:
    """All the options that read the table, or AmbiguousOptionsError if no reading is clear."""
    alternatives: list[_Alternative] = []
    column_names: list[str] = []
    for frame in propose_frames(table, reading):
        framed = reading.trying(reading.unsent(frame.details | frame.options))
        survey = Survey(trim_rows(table, framed), framed)
        column_names = column_names or list(survey.header)
        proposals = propose_layouts(survey)
        examined = _examine_all([each for each in proposals if each.fit >= Fit.LIKELY], survey)
        if frame.fit is Fit.CLEAR and (layout := _the_clear_one(examined)):
            if layout.damage:
                raise questions.implausible_error(
                    layout.damage, layout.options, bool(survey.header)
                )
            details = layout.details | quantity_options(layout, survey)
            return framed.found | reading.unsent(details) | layout.options

        # The others are tried only now that a question is needed.
        examined += _examine_all([each for each in proposals if each.fit is Fit.POSSIBLE], survey)
        alternatives += [
            _Alternative(frame, layout, bool(survey.header))
            for layout in examined
            if _is_worth_offering(frame, layout, len(table))
        ]
    raise _question_or_refusal(alternatives, column_names)


def _examine_all(proposals: list[Proposal], survey: Survey) -> list[Proposal]:
    return [examined for proposal in proposals for examined in examine(proposal, survey)]


def _the_clear_one(proposals: list[Proposal]) -> Proposal | None:
    likely = [proposal for proposal in proposals if proposal.fit >= Fit.LIKELY]
    return likely[0] if len(likely) == 1 and likely[0].fit >= Fit.CLEAR else None


def _is_worth_offering(frame: Proposal, layout: Proposal, row_count: int) -> bool:
    if frame.fit is not Fit.NONE:
        return layout.fit is not Fit.NONE
    # In a short file, even a clear header may be a basket of unlucky words.
    return layout.fit is Fit.GIVEN or (layout.fit is Fit.CLEAR and row_count < MANY_ROWS)


def _question_or_refusal(alternatives: list[_Alternative], names: list[str]) -> BasketryError:
    sound = [each for each in alternatives if not each.layout.damage]
    if not any(each.layout.rank >= 0 for each in sound):
        damaged = [each for each in alternatives if each.layout.damage]
        if not damaged:
            return questions.no_transactions_error(names)
        # Its way out should read the file as it is, with no column left out.
        return min(damaged, key=lambda each: "skip_columns" in each.options).refusal()
    sound.sort(key=_Alternative.likelihood, reverse=True)
    doubt = next((each.doubt for each in sound[:2] if each.doubt), "")
    return AmbiguousOptionsError(doubt, [each.options for each in _varied(sound)])


def _varied(alternatives: list[_Alternative]) -> list[_Alternative]:
    """Keys and items pair up in many ways, which must not crowd out the other readings. So after
    the likeliest few, the best of each further layout comes before all the rest."""
    first, rest = alternatives[:_KEPT_IN_ORDER], []
    for each in alternatives[_KEPT_IN_ORDER:]:
        is_new = not any(each.is_same_kind(other) for other in first)
        if is_new and each.frame.fit is not Fit.NONE and each.layout.rank >= 0:
            first.append(each)
        else:
            rest.append(each)
    return first + rest

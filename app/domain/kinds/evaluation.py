"""An evaluation: how often a job's recommendations find an item that was hidden from a basket."""

from typing import Annotated, Self

from pydantic import Field

from app.domain.errors import InvalidParameterError
from app.domain.kinds import Kind
from app.domain.numbers import AS_WRITTEN
from app.domain.parameters import OtherSide, Selection
from app.domain.recommending import Score
from app.domain.summaries import Documented, Summary

NOTHING_UNSEEN = (
    "All these baskets made the rules, so they cannot test them. Send the dataset_id of later "
    "baskets. Or send hold_out=0.2, to try a fifth of these on rules that are made without them."
)


class EvaluationParameters(OtherSide):
    limit: Annotated[int, Field(ge=1, le=10_000)] = 10
    """The number of items to ask for, for each basket."""
    measure: Score | None = None
    """As in a request for recommendations."""
    hold_out: Annotated[float, Field(gt=0, le=1), AS_WRITTEN] | None = None
    """Try this share of the selected baskets, by a fixed draw, on the job's rules made again
    without them. With a `where` for the last weeks, send 1."""

    def following(self, source: Selection, *, names_data: bool) -> Self:
        parameters = super().following(source, names_data=names_data)
        if self.hold_out:
            if names_data:
                raise InvalidParameterError(
                    "hold_out keeps back baskets of the job's own data set. Leave out dataset_id."
                )
            if self.keep_where and not self.where:
                return parameters.model_copy(update={"where": source.where})
            return parameters
        if not (names_data or source.where or parameters.max_basket_size != source.max_basket_size):
            raise InvalidParameterError(NOTHING_UNSEEN)
        return parameters


class Accuracy(Documented):
    baskets: int
    """The number of baskets that an item was hidden in."""
    hit_rate: float
    """The share of them whose hidden item was suggested."""
    mrr: float
    """The mean of 1 / the hidden item's place in the list, a miss counting as 0."""
    coverage: float
    """The share of the job's items that were ever suggested."""


class EvaluationSummary(Summary, Accuracy):
    popular: Accuracy
    """The same for suggesting the commonest items, with no rules."""
    beats_popular: bool = False
    """Whether `hit_rate` is above that by more than chance, by McNemar's exact test at 0.05."""
    answered: float
    """The share of the baskets for which a rule suggested something."""
    left_out: int
    """The transactions that were not tried because they had made the rules."""
    too_small: int
    """The transactions that were not tried because it takes two items to hide one."""
    learnt_from: int | None = None
    """With `hold_out`: the transactions that the rules were made again from."""
    other_where: list[str] | None = None
    """The filters that selected the baskets: the request's, and those kept from the job."""


KIND = Kind(
    EvaluationParameters,
    EvaluationSummary,
    made_from="rules",
    path_ending="/evaluations",
    description="Measure a job's recommendations on baskets that it has not seen, beside "
    "popularity alone.\n\nThis makes a job, which hides one item in each basket and asks for "
    "suggestions for the rest. Its `result` tells how often the hidden item was among them.",
)

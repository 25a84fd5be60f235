"""Recommendations that anyone may see. They tell no customer's purchases, no count and no money."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from basketry.data.column_names import columns_named
from basketry.data.conditions import Condition
from basketry.errors import ForbiddenError, InvalidParameterError
from basketry.recommending.answers import RecommendationAnswer, require_few_enough
from basketry.recommending.loaded_rules import Record
from basketry.recommending.recommender import Recommender
from basketry.recommending.request import RecommendationRequest
from basketry.recommending.scoring import Suggestions

MIN_CUSTOMERS = 5


def public_request(request: RecommendationRequest, columns: Sequence[str]) -> RecommendationRequest:
    """Refuses what the public may not ask. `columns` are those that `where` may name."""
    if request.customer is not None or request.measure:
        raise ForbiddenError(
            "A public key cannot send customer or measure. Ask from your server, with a key that "
            "has no origins."
        )
    # A bound that depended on the job would tell its number of items.
    require_few_enough(len(request.baskets) * request.limit)
    where = []
    for condition in map(Condition.parse, request.where):
        if not (found := columns_named(columns, condition.column)):
            raise ForbiddenError("where names a column that is not among this key's columns.")
        # The request's own spelling could be that of another column.
        where.append(f"{columns[found[0]]} {condition.operator} {condition.value}")
    return request.model_copy(update={"where": where})


@contextmanager
def _hiding_causes() -> Iterator[None]:
    """A filter's own errors list the job's columns, or quote a cell."""
    try:
        yield
    except InvalidParameterError:
        raise InvalidParameterError(
            "The job cannot answer this request, most likely for its where. A key that is not "
            "public is told why."
        ) from None


class PublicAnswer(RecommendationAnswer):
    """Only items and labels. The recommender must be one of MIN_CUSTOMERS."""

    def __init__(self, recommender: Recommender, request: RecommendationRequest) -> None:
        with _hiding_causes():
            super().__init__(recommender, request)

    def json(self) -> bytes:
        with _hiding_causes():
            return super().json()

    def _rules(self, found: Suggestions) -> Iterator[Record]:
        return iter(())

    def _evidence(self, score: float, row: int, rules: Iterator[Record]) -> Record:
        return {}

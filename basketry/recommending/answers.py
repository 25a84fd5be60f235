"""The answer to a request for recommendations, as JSON."""

import io
from collections.abc import Iterator

import numpy as np
import orjson

from basketry.cancellation import stop_if_abandoned
from basketry.data.conditions import Condition
from basketry.errors import InvalidParameterError
from basketry.fields import Documented
from basketry.recommending.loaded_rules import RECORDS_AT_ONCE, Record, in_slices
from basketry.recommending.recommender import Recommender, make_queries
from basketry.recommending.request import RecommendationRequest
from basketry.recommending.scoring import Suggestions
from basketry.results.models import Rule

MAX_RECOMMENDATIONS = 250_000
# Twice what that many take with ordinary names and labels.
MAX_ANSWER_BYTES = 256 * 2**20
# A request within both limits takes about half a millisecond.
_FEW_STEPS = 300_000
_FEW_SUGGESTIONS = 100
_FEW_TEXTS = 2000


class Recommendation(Documented):
    item: str
    """An item that is not in the basket."""
    label: str | None = None
    """Its label. Absent if the data set has no labels."""
    score: float | None = None
    """What the list is ordered by. Null where it is infinite, and 0 for a fallback. Absent for a
    public key."""
    rule: Rule | None = None
    """The best rule that suggests the item. Null for a fallback, or if only the customer's own
    purchases suggest it. Absent for a public key."""


class Recommendations(Documented):
    results: list[list[Recommendation]]
    """For each basket, its suggestions, best first."""


def require_few_enough(recommendations: int) -> None:
    if recommendations > MAX_RECOMMENDATIONS:
        raise InvalidParameterError(
            f"This asks for over {MAX_RECOMMENDATIONS:,} recommendations at once; "
            "lower limit, or send the baskets in several requests."
        )


class RecommendationAnswer:
    """The constructor validates the request against the job. `json` does the work."""

    def __init__(self, recommender: Recommender, request: RecommendationRequest) -> None:
        self._recommender, self._request = recommender, request
        items, baskets = recommender.items, request.baskets
        available = len(items.names) if request.fallback else items.named_in_tables
        self._limit = max(1, min(request.limit, available))
        require_few_enough(len(baskets) * self._limit)
        codes = items.codes([name for basket in baskets for name in basket])
        sizes = [len(basket) for basket in baskets]
        self._queries = make_queries(np.array(sizes, np.int64), np.array(codes, np.int64))
        self._where = [Condition.parse(text) for text in request.where]
        self._texts_to_test = sum(map(recommender.columns.texts_to_test, self._where))
        self._customers = None
        if request.customer is not None:
            customer = recommender.histories.find(request.customer)
            self._customers = np.full(len(baskets), customer, np.int32)

    @property
    def is_quick(self) -> bool:
        return (
            len(self._request.baskets) * self._limit <= _FEW_SUGGESTIONS
            and self._texts_to_test <= _FEW_TEXTS
            and self._recommender.steps(self._queries) <= _FEW_STEPS
        )

    def json(self) -> bytes:
        request = self._request
        is_allowed = self._recommender.allowed_items(request.exclude, request.only, self._where)
        found = self._recommender.suggest(
            self._queries,
            self._limit,
            is_allowed=is_allowed,
            customers=self._customers,
            fill=bool(request.fallback),
        )
        rules = self._rules(found)
        text = io.BytesIO()
        text.write(b'{"results":[')
        separator = b""
        for some in in_slices(len(found.items), max(1, RECORDS_AT_ONCE // self._limit)):
            stop_if_abandoned()
            for suggestions in self._lists(found.for_baskets(some), rules):
                text.write(separator)
                _write_list(text, suggestions)
                separator = b","
        text.write(b"]}")
        return text.getvalue()

    def _rules(self, found: Suggestions) -> Iterator[Record]:
        return self._recommender.rules.records(found.rows[found.rows >= 0])

    def _evidence(self, score: float, row: int, rules: Iterator[Record]) -> Record:
        return {"score": score, "rule": None if row < 0 else next(rules)}

    def _lists(self, found: Suggestions, rules: Iterator[Record]) -> list[list[Record]]:
        names, labels = self._recommender.items.names, self._recommender.items.labels

        def suggestion(item: int, score: float, row: int) -> Record:
            label = {} if labels is None else {"label": labels[item]}
            return {"item": names[item], **label, **self._evidence(score, row, rules)}

        return [
            [suggestion(*place) for place in zip(*own, strict=True) if place[0] >= 0]
            for own in zip(*(array.tolist() for array in found), strict=True)
        ]


def _write_list(text: io.BytesIO, suggestions: list[Record]) -> None:
    """One suggestion at a time, since each may repeat a long name or label."""
    text.write(b"[")
    for position, suggestion in enumerate(suggestions):
        if position:
            text.write(b",")
        text.write(orjson.dumps(suggestion))
        if text.tell() > MAX_ANSWER_BYTES:
            raise InvalidParameterError(
                f"These recommendations take over {MAX_ANSWER_BYTES:,} bytes; "
                "lower limit, or send the baskets in several requests."
            )
    text.write(b"]")

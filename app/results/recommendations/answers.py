"""The answer to a request for recommendations, as JSON."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import orjson
import pyarrow as pa

from app.domain.abandonment import stop_if_abandoned
from app.domain.errors import InvalidParameterError
from app.domain.recommending import RecommendationRequest
from app.domain.summaries import Documented
from app.kernels.jit import Int32s
from app.results.columns import flatten, labels_of
from app.results.recommendations.recommender import Recommender, queries_of
from app.results.recommendations.scoring import Suggestions
from app.results.rows import Rule

MOST_RECOMMENDATIONS = 250_000
# Writing JSON holds the GIL, so a long answer is written a few milliseconds at a time.
_SUGGESTIONS_AT_ONCE = 2000
# Either takes about half a millisecond.
_FEW_STEPS = 300_000
_FEW_SUGGESTIONS = 100


class Recommendation(Documented):
    item: str
    """An item that is not in the basket."""
    label: str | None = None
    """Its label. Absent if the data set has no labels."""
    score: float | None
    """What the list is ordered by. Null where it is infinite, and 0 for a fallback."""
    rule: Rule | None
    """The best rule that suggests the item. Null for a fallback."""


class Recommendations(Documented):
    results: list[list[Recommendation]]
    """For each basket, its suggestions, best first."""


class Answer:
    """Making one checks the request against the job. `json` does the work."""

    def __init__(self, recommender: Recommender, request: RecommendationRequest) -> None:
        self._recommender, self._request = recommender, request
        items, baskets = recommender.items, request.baskets
        on_offer = items.names if request.fallback else recommender.view.table.names
        self._limit = max(1, min(request.limit, len(on_offer)))
        if len(baskets) * self._limit > MOST_RECOMMENDATIONS:
            raise InvalidParameterError(
                f"This asks for over {MOST_RECOMMENDATIONS:,} recommendations at once; "
                "lower limit, or send the baskets in several requests."
            )
        codes = items.codes([name for basket in baskets for name in basket])
        self._queries = queries_of(np.array([len(basket) for basket in baskets], np.int64), codes)

    @property
    def is_quick(self) -> bool:
        return (
            len(self._request.baskets) * self._limit <= _FEW_SUGGESTIONS
            and self._recommender.steps(self._queries) <= _FEW_STEPS
        )

    def json(self) -> bytes:
        request = self._request
        found = self._recommender.suggest(
            self._queries, self._limit, exclude=request.exclude, fill=bool(request.fallback)
        )
        return b'{"results":[%b]}' % b",".join(self._parts(found))

    def _parts(self, found: Suggestions) -> Iterator[bytes]:
        rows = found.rows[found.rows >= 0]
        rules = self._recommender.cited(rows) if len(rows) else None
        step, done = max(1, _SUGGESTIONS_AT_ONCE // self._limit), 0
        for first in range(0, len(found.items), step):
            stop_if_abandoned()
            some = found.between(first, first + step)
            count = int(np.count_nonzero(some.rows >= 0))
            cited = self._records(rules[done : done + count]) if rules and count else []
            done += count
            yield orjson.dumps(self._lists(some, iter(cited)))[1:-1]

    def _lists(self, found: Suggestions, rules: Iterator[Any]) -> list[list[dict[str, Any]]]:
        items, is_filled = self._recommender.items, found.items >= 0
        codes: Int32s = found.items[is_filled]
        columns = {"item": items.names[codes].tolist()}
        if items.labels is not None:
            columns["label"] = items.labels[codes].tolist()
        columns["score"] = found.scores[is_filled].tolist()
        columns["rule"] = [
            None if row < 0 else next(rules) for row in found.rows[is_filled].tolist()
        ]
        suggestions = _as_rows(columns)
        ends = is_filled.sum(axis=1).cumsum().tolist()
        return [suggestions[start:end] for start, end in pairwise([0, *ends])]

    def _records(self, rules: pa.RecordBatch) -> list[dict[str, Any]]:
        """The rules as `/rules` shows them. Its writer takes too long to start for so few."""
        view, items = self._recommender.view, self._recommender.items
        sides, labels = {}, {}
        for side in view.columns.sets:
            codes, offsets = flatten(rules[side])
            spans = [slice(*span) for span in pairwise(offsets.tolist())]
            sides[side] = list(map(items.names[codes].tolist().__getitem__, spans))
            if items.labels is not None:
                own = items.labels[codes].tolist()
                labels[labels_of(side)] = [own[span] for span in spans]
        numbers = {name: column.compute(rules).tolist() for name, column in view.shown.items()}
        if "segment" in numbers:
            numbers["segment"] = [view.table.segments[number] for number in numbers["segment"]]
        return _as_rows(sides | numbers | labels)


def _as_rows(columns: dict[str, list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

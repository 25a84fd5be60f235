"""The items that a job's rules suggest for a basket.

Baskets are taken 64 at a time, a bit each. One AND over a rule's antecedent then tells all the
baskets that it applies to, so no index has to be built.
"""

import math
from collections.abc import Sequence
from enum import StrEnum
from typing import Annotated, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator
from pydantic_core import from_json

from app.domain.errors import InvalidParameterError
from app.domain.measures import FURTHER_MEASURES, USUAL_MEASURES
from app.domain.significance import Floats
from app.domain.tables import StoredTable
from app.results.cache import held
from app.results.columns import Column, Numbers, flatten
from app.results.exports.lines import records
from app.results.query import RuleQuery
from app.results.view import View

MOST_RECOMMENDATIONS = 250_000
_GROUP = 64

# A p-value is better when lower, so it cannot be a score.
Score = StrEnum(  # type: ignore[misc]
    "Score", [name for name in ("support", *USUAL_MEASURES, *FURTHER_MEASURES) if name != "p_value"]
)


class RecommendationRequest(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        json_schema_extra={"examples": [{"baskets": [["pasta"]], "limit": 5}]},
    )

    baskets: Annotated[
        list[list[Annotated[str, StringConstraints(strip_whitespace=True)]]],
        Field(max_length=10_000),
    ]
    """Each a list of item names. Names that no rule knows are ignored."""
    limit: Annotated[int, Field(ge=1, le=10_000, strict=True)] = 5
    """The most items to suggest for each basket."""
    measure: Score = Score("confidence")
    """An item's score is the highest value of this among the rules that suggest it."""

    @model_validator(mode="before")
    @classmethod
    def _whatever_its_content_type(cls, body: Any) -> Any:
        # `curl -d` calls JSON a form, and FastAPI then leaves it as bytes.
        return from_json(body) if isinstance(body, bytes) else body


class _Offer(NamedTuple):
    """Offers sort best first. A tie goes to the earlier rule, then to the earlier name."""

    negated_score: float
    row: int
    item: int


class _Shortlist:
    """One basket's best offers so far, one for each item."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.offers: list[_Offer] = []

    @property
    def score_to_beat(self) -> float:
        return -self.offers[-1].negated_score if len(self.offers) == self.limit else -math.inf

    def consider(self, scores: Floats, rows: Numbers, items: Numbers) -> None:
        """Take in the offers of later rules, which come in the rules' order."""
        best = np.full(int(items.max()) + 1, -np.inf)
        np.maximum.at(best, items, scores)
        leading = np.flatnonzero(scores == best[items])
        leading = np.sort(leading[np.unique(items[leading], return_index=True)[1]])
        leading = leading[np.argsort(-scores[leading], kind="stable")[: self.limit]]
        new = map(
            _Offer, (-scores[leading]).tolist(), rows[leading].tolist(), items[leading].tolist()
        )
        by_item: dict[int, _Offer] = {}
        for offer in sorted([*self.offers, *new]):
            by_item.setdefault(offer.item, offer)
        self.offers = list(by_item.values())[: self.limit]


def recommend(table: StoredTable, request: RecommendationRequest) -> list[list[dict[str, Any]]]:
    """For each basket, its suggestions, best first."""
    if len(request.baskets) * min(request.limit, len(table.names)) > MOST_RECOMMENDATIONS:
        raise InvalidParameterError(
            f"This asks for over {MOST_RECOMMENDATIONS:,} recommendations at once; "
            "lower limit, or send the baskets in several requests."
        )
    table = held(table)
    view = View(table, RuleQuery(measures=[request.measure]))
    score = view.columns.named(request.measure, "measure")
    shortlists = [_Shortlist(request.limit) for _ in request.baskets]
    groups = _encode(request.baskets, table.names)
    for chunk in view.chunks:
        rules = table.read(chunk, view.columns.stored)
        for number, group in enumerate(groups):
            own = shortlists[number * _GROUP : (number + 1) * _GROUP]
            _apply(rules, view.chunk_starts[chunk], score, group.spread(len(table.names)), own)

    rows = sorted({offer.row for shortlist in shortlists for offer in shortlist.offers})
    rule = dict(zip(rows, records(view, np.array(rows)), strict=True))
    return [
        [
            {
                "item": table.names[item].as_py(),
                "score": rule[row][request.measure],
                "rule": rule[row],
            }
            for _, row, item in shortlist.offers
        ]
        for shortlist in shortlists
    ]


class _Group(NamedTuple):
    """Up to 64 baskets: each item in them, with the bit of the basket that it is in."""

    items: Numbers
    bits: Numbers

    def spread(self, item_count: int) -> Numbers:
        """For every item, the bits of the baskets that hold it."""
        holders = np.zeros(item_count, self.bits.dtype)
        np.bitwise_or.at(holders, self.items, self.bits)
        return holders


def _encode(baskets: Sequence[Sequence[str]], names: pa.LargeStringArray) -> list[_Group]:
    named = pa.array(baskets, pa.list_(names.type))
    # Narrowing first spares building a hash table of every name.
    present = pc.indices_nonzero(pc.is_in(names, named.values)).cast(pa.int32())
    codes = present.take(pc.index_in(named.values, names.take(present)))
    owners = pc.list_parent_indices(named).filter(codes.is_valid()).to_numpy()
    items = codes.drop_null().to_numpy()
    word = np.min_scalar_type(2 ** min(len(baskets), _GROUP) - 1)
    bits = word.type(1) << (owners % _GROUP).astype(word)
    cuts = np.searchsorted(owners, range(_GROUP, len(baskets), _GROUP))
    return list(map(_Group, np.split(items, cuts), np.split(bits, cuts)))


def _apply(
    rules: pa.RecordBatch,
    first_row: int,
    score: Column,
    holders: Numbers,
    shortlists: Sequence[_Shortlist],
) -> None:
    codes, offsets = flatten(rules["antecedent"])
    applies_to = np.bitwise_and.reduceat(holders.take(codes), offsets[:-1])
    rows = np.flatnonzero(applies_to)
    applying = rules.select(["consequent", *score.needs]).take(rows)
    # An offer for each item of each consequent, made to the baskets that lack it.
    items, offsets = flatten(applying["consequent"])
    rule_of = np.repeat(np.arange(len(rows)), np.diff(offsets))
    made_to = applies_to[rows].take(rule_of) & ~holders.take(items)
    made = np.flatnonzero(made_to)
    items, rule_of, made_to = items[made], rule_of[made], made_to[made]
    scores, rows = score.compute(applying)[rule_of], first_row + rows[rule_of]
    for bit, shortlist in enumerate(shortlists):
        own = np.flatnonzero(((made_to & 1 << bit) > 0) & (scores > shortlist.score_to_beat))
        if len(own):
            shortlist.consider(scores[own], rows[own], items[own])

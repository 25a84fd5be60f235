"""Scores the items that an index offers to each basket, and keeps the best."""

import math
from typing import NamedTuple

import numpy as np

from basketry.arrays import Bytes, Flags, Floats, Int32s
from basketry.kernels.compiling import inlined, kernel
from basketry.kernels.sets import Sets, items_of
from basketry.recommending.indexing import RuleIndex
from basketry.recommending.weighted_sets import WeightedSets

# Bits of an item's mark. An item with either is not suggested.
_TAKEN, _EXCLUDED = 1, 2
# Two rules that agree are better evidence than the sum of their weights says. An item gains this
# many times the geometric mean of its two heaviest.
_AGREEMENT_BONUS = 4.0


class Suggestions(NamedTuple):
    """Each of shape (baskets, limit), best first. An empty place has the item -1.

    `rows` are those of the best rules. An item that no rule suggests has the row -1, and if it
    is there only for being popular, the score 0.
    """

    items: Int32s
    scores: Floats
    rows: Int32s

    def for_baskets(self, baskets: slice) -> "Suggestions":
        return Suggestions(self.items[baskets], self.scores[baskets], self.rows[baskets])


class _Candidates(NamedTuple):
    """The items that have been offered to one basket, in the order that they first were."""

    # By item: one more than its position in the other arrays, or 0.
    places: Int32s
    items: Int32s
    rows: Int32s
    best_offers: Floats
    second_offers: Floats
    totals: Floats
    # Whether the offers are weights to add up. If not, the best one is the score.
    adds_up: bool


def no_suggestions(baskets: int, limit: int) -> Suggestions:
    items, rows = np.full((2, baskets, limit), -1, np.int32)
    return Suggestions(items, np.zeros(items.shape), rows)


def new_marks(is_allowed: Flags) -> Bytes:
    return (~is_allowed).view(np.uint8) * np.uint8(_EXCLUDED)


def rank(
    index: RuleIndex,
    queries: Sets,
    own: WeightedSets,
    marks: Bytes,
    found: Suggestions,
    *,
    adds_up: bool,
) -> None:
    """Ranks the index's offers together with what was `found` before, and leaves them there.

    `own` has each basket's customer's items, which count as further offers.
    """
    count = len(marks)
    (items, rows), (best, second, totals) = np.empty((2, count), np.int32), np.empty((3, count))
    candidates = _Candidates(np.zeros(count, np.int32), items, rows, best, second, totals, adds_up)
    _rank(index, queries, own, marks, candidates, found)


@kernel
def _rank(
    index: RuleIndex,
    queries: Sets,
    own: WeightedSets,
    marks: Bytes,
    candidates: _Candidates,
    found: Suggestions,
) -> None:
    for number in range(len(found.items)):
        basket = items_of(queries, number)
        ranked = Suggestions(found.items[number], found.scores[number], found.rows[number])
        count = 0
        for at, item in enumerate(ranked.items):
            if item >= 0:
                count = _add_offer(candidates, count, item, ranked.scores[at], ranked.rows[at])
        _toggle_taken(marks, basket)
        for item in basket:
            count = _gather_offers(index, item, marks, candidates, count)
        count = _gather_own_items(own, number, marks, candidates, count)
        _toggle_taken(marks, basket)
        _keep_best(candidates, count, ranked)


@inlined
def _gather_offers(
    index: RuleIndex, item: int, marks: Bytes, candidates: _Candidates, count: int
) -> int:
    """Adds the offers of the antecedents, listed under this item, that the basket holds."""
    antecedents = index.antecedents
    for antecedent in items_of(index.by_item, item):
        matches = _TAKEN
        for at in range(antecedents.offsets[antecedent], antecedents.offsets[antecedent + 1]):
            matches &= marks[antecedents.codes[at]]
        if matches:
            for at in range(index.offer_starts[antecedent], index.offer_starts[antecedent + 1]):
                offered, score, row = index.offered[at], index.scores[at], index.rows[at]
                if not marks[offered]:
                    count = _add_offer(candidates, count, offered, score, row)
    return count


@inlined
def _gather_own_items(
    own: WeightedSets, number: int, marks: Bytes, candidates: _Candidates, count: int
) -> int:
    """They come after the rules' offers, so that an item still cites its best rule."""
    for entry in range(own.offsets[number], own.offsets[number + 1]):
        item = own.codes[entry]
        if not marks[item]:
            at = candidates.places[item] - 1
            row = candidates.rows[at] if at >= 0 else -1
            count = _add_offer(candidates, count, item, own.weights[entry], row)
    return count


@inlined
def _add_offer(candidates: _Candidates, count: int, item: int, score: float, row: int) -> int:
    """Takes in one offer, and returns the number of candidates. Of equal rules the first wins."""
    at = candidates.places[item] - 1
    if at < 0:
        candidates.places[item] = count + 1
        candidates.items[count], candidates.rows[count] = item, row
        candidates.best_offers[count] = candidates.totals[count] = score
        candidates.second_offers[count] = 0
        return count + 1
    best = candidates.best_offers[at]
    if (score, candidates.rows[at]) > (best, row):
        candidates.best_offers[at], candidates.rows[at] = score, row
    candidates.second_offers[at] = max(candidates.second_offers[at], min(score, best))
    candidates.totals[at] += score
    return count


@inlined
def _score(candidates: _Candidates, at: int) -> float:
    best: float = candidates.best_offers[at]
    if not candidates.adds_up:
        return best
    total: float = candidates.totals[at]
    return total + _AGREEMENT_BONUS * math.sqrt(best * candidates.second_offers[at])


@inlined
def _keep_best(candidates: _Candidates, count: int, ranked: Suggestions) -> None:
    """Moves the best candidates to one basket's list. A tie goes by rule, and then by name."""
    limit = len(ranked.items)
    for number in range(count):
        item, row = candidates.items[number], candidates.rows[number]
        score = _score(candidates, number)
        candidates.places[item] = 0
        at = min(number, limit)
        key = -score, row, item
        while at and key < (-ranked.scores[at - 1], ranked.rows[at - 1], ranked.items[at - 1]):
            if at < limit:
                _put(ranked, at, ranked.items[at - 1], ranked.scores[at - 1], ranked.rows[at - 1])
            at -= 1
        if at < limit:
            _put(ranked, at, item, score, row)


@inlined
def _put(ranked: Suggestions, at: int, item: int, score: float, row: int) -> None:
    ranked.items[at], ranked.scores[at], ranked.rows[at] = item, score, row


@kernel
def fill_popular(popular: Int32s, queries: Sets, marks: Bytes, found: Int32s) -> None:
    """Fills each list's empty places with the first of these items that it can take."""
    for number, ranked in enumerate(found):
        basket = items_of(queries, number)
        at = 0
        while at < len(ranked) and ranked[at] >= 0:
            at += 1
        suggested = ranked[:at]
        _toggle_taken(marks, basket)
        _toggle_taken(marks, suggested)
        for item in popular:
            if at == len(ranked):
                break
            if not marks[item]:
                ranked[at] = item
                at += 1
        _toggle_taken(marks, basket)
        _toggle_taken(marks, suggested)


@inlined
def _toggle_taken(marks: Bytes, items: Int32s) -> None:
    for item in items:
        marks[item] ^= _TAKEN

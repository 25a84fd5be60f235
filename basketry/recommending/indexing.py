"""An index of rules, so that a basket is checked against few that do not apply to it.

Rules with the same antecedent become one list of *offers*: each item that they suggest, with its
best rule. An antecedent is listed under one item: the one that is in the fewest antecedents.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.arrays import Flags, Floats, Int32s, Int64s, offsets_of
from basketry.kernels.compiling import kernel
from basketry.kernels.set_index import distinct
from basketry.kernels.sets import Sets, concatenate, group_by_key, items_of, sets_of


class RuleIndex(NamedTuple):
    # By item: the numbers of the antecedents that are listed under it.
    by_item: Sets
    # By item: the most that it can add to the work on a basket.
    steps: Int64s
    antecedents: Sets
    # Antecedent `i` has the offers `offer_starts[i]:offer_starts[i + 1]` in the three arrays below.
    # An offer is an item, a score, and the row of the rule.
    offer_starts: Int64s
    offered: Int32s
    scores: Floats
    rows: Int32s

    @property
    def nbytes(self) -> int:
        offers = self.offer_starts, self.offered, self.scores, self.rows
        return sum(part.nbytes for part in (*self.by_item, self.steps, *self.antecedents, *offers))


def empty_index(item_count: int) -> RuleIndex:
    zeros, nothing = np.zeros(item_count + 1, np.int64), np.empty(0, np.int32)
    no_sets = Sets(zeros, nothing)
    return RuleIndex(no_sets, zeros[1:], no_sets, zeros, nothing, np.empty(0), nothing)


def build_index(
    rules: pa.RecordBatch,
    scores: Floats,
    item_count: int,
    first_row: int = 0,
    is_left_out: Flags | None = None,
) -> RuleIndex:
    antecedents, numbers = distinct(concatenate([sets_of(rules["antecedent"])]))
    # Copied, so that the index does not keep the room that the duplicates took.
    offsets, codes = antecedents.offsets.copy(), antecedents.codes.copy()
    uses = np.bincount(codes, minlength=item_count)
    # With an item's uses in the high half of a number, the minimum's low half is the rarest item.
    rarest = np.minimum.reduceat(uses[codes] << 32 | codes, offsets[:-1]).astype(np.int32)

    consequents = concatenate([sets_of(rules["consequent"])])
    size = len(consequents.codes)
    offers = np.empty(size, np.int32), np.empty(size), np.empty(size, np.int32)
    offer_starts = np.zeros(len(offsets), np.int64)
    if is_left_out is not None:
        # These go to a last group, which is not read.
        numbers[is_left_out] = len(rarest)
    _keep_best_offers(
        group_by_key(numbers, len(rarest) + 1),
        consequents,
        np.array(scores, np.float64),
        np.full(item_count, -1),
        (offer_starts, *offers),
    )
    for array in offers:
        array.resize(offer_starts[-1], refcheck=False)
    offers[-1][:] += first_row
    by_item = group_by_key(rarest, item_count)
    steps_by_antecedent = np.diff(offsets) + np.diff(offer_starts)
    steps = np.diff(offsets_of(steps_by_antecedent[by_item.codes])[by_item.offsets])
    return RuleIndex(by_item, steps, Sets(offsets, codes), offer_starts, *offers)


@kernel
def _keep_best_offers(
    by_antecedent: Sets,
    consequents: Sets,
    rule_scores: Floats,
    last_offer: Int64s,
    offers: tuple[Int64s, Int32s, Floats, Int32s],
) -> None:
    starts, offered, scores, rows = offers
    end = 0
    for antecedent in range(len(starts) - 1):
        for row in items_of(by_antecedent, antecedent):
            for item in items_of(consequents, row):
                at = last_offer[item]
                if at < starts[antecedent]:
                    at = last_offer[item] = end
                    end += 1
                elif rule_scores[row] <= scores[at]:
                    continue
                offered[at], scores[at], rows[at] = item, rule_scores[row], row
        starts[antecedent + 1] = end

"""Rules arranged so that a basket meets few that do not apply to it.

Rules with the same antecedent become one list of offers: each item that they suggest, with its
best rule. An antecedent is filed under just one of its items, the one that is in the fewest.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.arrays import Floats, Int32s, Int64s, offsets_of
from basketry.kernels.compiling import kernel
from basketry.results.columns import Numbers, flatten


class Index(NamedTuple):
    """Each list of lists is two arrays: list `i` is `values[starts[i]:starts[i + 1]]`."""

    # By item: the antecedents that are filed under it.
    filed_starts: Int64s
    filed: Int32s
    # By item: the most that it can add to the work on a basket.
    steps: Int64s
    # By antecedent: its items.
    needed_starts: Int64s
    needed: Int32s
    # By antecedent: its offers. An offer is an item, a score, and the row of the rule.
    offer_starts: Int64s
    offered: Int32s
    scores: Floats
    rows: Int32s

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self)


def build(rules: pa.RecordBatch, scores: Floats, item_count: int, first_row: int = 0) -> Index:
    numbers, needed_starts, needed = _distinct(rules["antecedent"])
    uses = np.bincount(needed, minlength=item_count)
    rarest = np.minimum.reduceat(uses[needed] << 32 | needed, needed_starts[:-1]).astype(np.int32)

    codes, offsets = flatten(rules["consequent"])
    consequents = offsets.astype(np.int32), codes.astype(np.int32)
    offers = np.empty(len(codes), np.int32), np.empty(len(codes)), np.empty(len(codes), np.int32)
    offer_starts = np.zeros(len(needed_starts), np.int64)
    _keep_best_offers(
        _grouped(numbers, len(rarest)),
        consequents,
        np.array(scores, np.float64),
        np.full(item_count, -1),
        (offer_starts, *offers),
    )
    for array in offers:
        array.resize(offer_starts[-1], refcheck=False)
    offers[-1][:] += first_row
    filed_starts, filed = _grouped(rarest, item_count)
    steps = np.diff(offsets_of(np.diff(needed_starts + offer_starts)[filed])[filed_starts])
    return Index(filed_starts, filed, steps, needed_starts, needed, offer_starts, *offers)


def _distinct(sets: pa.ListArray) -> tuple[Numbers, Int64s, Int32s]:
    """Each set's number among the distinct sets, and then those as starts and items."""
    codes, offsets = flatten(sets)
    # Arrow finds distinct strings of bytes, but not distinct lists.
    buffers = [None, pa.py_buffer(offsets.astype(np.int64) * codes.itemsize), pa.py_buffer(codes)]
    encoded = pa.Array.from_buffers(pa.large_binary(), len(sets), buffers).dictionary_encode()
    _, starts, items = encoded.dictionary.buffers()
    starts = np.frombuffer(starts, np.int64, len(encoded.dictionary) + 1) // codes.itemsize
    items = np.frombuffer(items, codes.dtype, starts[-1])
    return encoded.indices.to_numpy(), starts, items.astype(np.int32)


def _grouped(keys: Numbers, key_count: int) -> tuple[Int64s, Int32s]:
    """For each key, the positions that have it, in order."""
    starts, positions = np.zeros(key_count + 2, np.int64), np.empty(len(keys), np.int32)
    _sort_by_counting(keys.astype(np.int32), starts, positions)
    return starts[:-1], positions


@kernel
def _sort_by_counting(keys: Int32s, starts: Int64s, positions: Int32s) -> None:
    # Counted two places late, each start has moved to its own place once its key is filled in.
    for key in keys:
        starts[key + 2] += 1
    for at in range(2, len(starts)):
        starts[at] += starts[at - 1]
    for position, key in enumerate(keys):
        positions[starts[key + 1]] = position
        starts[key + 1] += 1


@kernel
def _keep_best_offers(
    by_antecedent: tuple[Int64s, Int32s],
    consequents: tuple[Int32s, Int32s],
    rule_scores: Floats,
    last_offer: Int64s,
    offers: tuple[Int64s, Int32s, Floats, Int32s],
) -> None:
    (rule_starts, rules), (item_starts, items) = by_antecedent, consequents
    starts, offered, scores, rows = offers
    end = 0
    for antecedent in range(len(starts) - 1):
        for row in rules[rule_starts[antecedent] : rule_starts[antecedent + 1]]:
            for item in items[item_starts[row] : item_starts[row + 1]]:
                at = last_offer[item]
                if at < starts[antecedent]:
                    at = last_offer[item] = end
                    end += 1
                elif rule_scores[row] <= scores[at]:
                    continue
                offered[at], scores[at], rows[at] = item, rule_scores[row], row
        starts[antecedent + 1] = end

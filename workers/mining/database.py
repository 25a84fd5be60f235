"""A data set narrowed by a job's item constraints, with its items ranked."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.domain.baskets import Baskets
from app.domain.errors import UnknownItemError
from app.domain.kinds.mining import MiningParameters
from workers.jit import Int64s
from workers.mining.sets import offsets_of

_ITEM_PARAMETERS = ("must_contain", "exclude_items", "antecedent_items", "consequent_items")


@dataclass(frozen=True)
class Database:
    """The baskets that hold every `required` item. The search adds `ranked` items to those."""

    baskets: Baskets
    required: Int64s
    # Commonest first, then by name.
    ranked: Int64s
    counts: Int64s

    def frequent(self, min_count: int) -> int:
        """How many of the ranked items have this count."""
        return len(self.counts) - int(np.searchsorted(self.counts[::-1], min_count))


def items_named(names: pa.LargeStringArray, wanted: Sequence[str]) -> Int64s:
    """The positions of those of the wanted names that are there, ascending."""
    if not wanted:
        return np.empty(0, np.int64)
    is_wanted = pc.is_in(names, value_set=pa.array(wanted, names.type))
    return np.flatnonzero(is_wanted.to_numpy(zero_copy_only=False))


def narrowed_database(baskets: Baskets, parameters: MiningParameters) -> Database:
    for parameter in _ITEM_PARAMETERS:
        _check_names(baskets.names, parameter, getattr(parameters, parameter))
    required = items_named(baskets.names, parameters.must_contain)
    excluded = items_named(baskets.names, parameters.exclude_items)
    holding = _holding(baskets, required)
    counts = holding.item_counts.copy()
    counts[required] = counts[excluded] = 0
    items = np.flatnonzero(counts)
    ranked = np.sort(-counts[items] << 32 | items) & 0xFFFFFFFF
    return Database(holding, required, ranked, counts[ranked])


def _check_names(names: pa.LargeStringArray, parameter: str, wanted: Sequence[str]) -> None:
    known = set(names.take(items_named(names, wanted)).to_pylist()) if wanted else set()
    for name in wanted:
        if name not in known:
            raise UnknownItemError(parameter, name, names.to_pylist())


def _holding(baskets: Baskets, required: Int64s) -> Baskets:
    if not len(required):
        return baskets
    places = np.flatnonzero(np.isin(baskets.items, required))
    holders = np.searchsorted(baskets.offsets, places, side="right") - 1
    keep = np.bincount(holders, minlength=len(baskets)) == len(required)
    lengths = np.diff(baskets.offsets)
    items = baskets.items[np.repeat(keep, lengths)]
    counts = np.bincount(items, minlength=len(baskets.names))
    return Baskets(offsets_of(lengths[keep]), items, counts, baskets.names)

"""What each customer has bought, as a personal recommender keeps it."""

from bisect import bisect_left
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from basketry.arrays import Floats, Int32s, Int64s, narrowed, offsets_of, ranges
from basketry.data.baskets import Baskets
from basketry.data.values import Datetimes
from basketry.kernels.sets import Sets
from basketry.recommending.weighted_sets import WeightedSets, basket_weights, items_by_customer
from basketry.results.storage import ResultReader, ResultWriter

# A trip counts half as much as the one that came this many trips later.
_HALF_LIFE_TRIPS = 20
# Trips with nothing in them that every customer starts with, so that one trip is not a habit.
_PRIOR_TRIPS = 2.0
# A history keeps this many of the items by share, and as many by count.
_MOST_ITEMS = 200
# What a share weighs beside the rules.
_HISTORY_WEIGHT = 0.7


class Histories(NamedTuple):
    """Customer `i` has the entries `offsets[i]:offsets[i + 1]`. Numbers are in compact types."""

    # Sorted, since a dictionary of a million names is slow to build and large.
    customers: pa.LargeStringArray
    offsets: Int64s
    items: NDArray[np.unsignedinteger]
    # The customer's trips with the item, and those as a share of all, recent ones counting more.
    counts: NDArray[np.unsignedinteger]
    shares: NDArray[np.float32]

    @classmethod
    def of(cls, baskets: Baskets, names: pa.LargeStringArray, days: Datetimes | None) -> Self:
        """`names` and `days` are by basket. Without days, later baskets are the more recent."""
        known = pc.unique(names).drop_null().sort()
        customers, weights = _positions(names, known), basket_weights(baskets)
        recency = weights * 0.5 ** (_trips_since(customers, days) / _HALF_LIFE_TRIPS)
        trips = np.bincount(customers + 1, recency, len(known) + 1) + _PRIOR_TRIPS
        counts, shares = items_by_customer(
            baskets, customers, len(known), weights, recency / trips[customers + 1]
        )
        stays = counts.is_among_heaviest(_MOST_ITEMS) | shares.is_among_heaviest(_MOST_ITEMS)
        counts = counts.where(stays)
        return cls(
            known,
            counts.offsets,
            narrowed(counts.codes).to_numpy(),
            narrowed(counts.weights.astype(np.int64)).to_numpy(),
            shares.weights[stays].astype(np.float32),
        )

    @classmethod
    def read(cls, reader: ResultReader) -> Self:
        customers, *numbers = (reader.array(f"histories/{name}") for name in cls._fields)
        return cls(customers, *(array.to_numpy() for array in numbers))

    def write(self, writer: ResultWriter) -> None:
        writer.put_array("histories/customers", self.customers)
        for name, array in zip(self._fields[1:], self[1:], strict=True):
            writer.put_array(f"histories/{name}", pa.array(array))

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in self)

    def find(self, name: str) -> int:
        """The customer's number, or -1."""
        # A column of ids that has blanks is often exported as floats, such as 17850.0.
        whole = name.removesuffix(".0")
        for spelling in (name, whole, f"{whole}.0") if whole.isdecimal() else (name,):
            at = bisect_left(self.customers, spelling, key=lambda known: known.as_py())
            if at < len(self.customers) and self.customers[at].as_py() == spelling:
                return at
        return -1

    def find_all(self, names: pa.LargeStringArray) -> Int32s:
        """Quicker than `find` for many, but only by their exact names."""
        return _positions(names, self.customers)

    def offers(self, customers: Int32s, baskets: Sets) -> WeightedSets:
        """For each basket, its customer's items, with weights that can be added to the rules'."""
        own, sizes = self._of_customers(customers, self.shares), np.diff(baskets.offsets)
        owners, basket_of_entry = own.owners, np.repeat(np.arange(len(sizes)), sizes)
        keys = basket_of_entry << 32 | baskets.codes
        own_keys = owners << 32 | own.codes
        is_repeat = own_keys.searchsorted(keys, "right") - own_keys.searchsorted(keys)
        # A basket of the customer's usual things is likely to go on with more of them.
        usual = (np.bincount(basket_of_entry, is_repeat, len(sizes)) + 1) / (sizes + 2)
        # The rules' weights add up with the basket's items, and would drown a fixed weight.
        factors = _HISTORY_WEIGHT * usual**2 * np.sqrt(np.maximum(sizes, 1))
        return own.with_weights(own.weights * factors[owners])

    def commonest(self, customers: Int32s, item_counts: Int64s) -> WeightedSets:
        """By their counts. Ties go to the item that is commoner in all the baskets."""
        own = self._of_customers(customers, self.counts)
        return own.with_weights(own.weights + item_counts[own.codes] / (item_counts.max() + 1))

    def _of_customers(self, customers: Int32s, weights: NDArray[np.number]) -> WeightedSets:
        starts = self.offsets[customers]
        sizes = np.where(customers < 0, 0, self.offsets[customers + 1] - starts)
        entries = ranges(starts, sizes)
        chosen: Floats = weights[entries].astype(np.float64)
        return WeightedSets(offsets_of(sizes), self.items[entries].astype(np.int32), chosen)


def _positions(names: pa.LargeStringArray, known: pa.LargeStringArray) -> Int32s:
    return np.array(pc.index_in(names, known).fill_null(-1), np.int32)


def _trips_since(customers: Int32s, days: Datetimes | None) -> Int64s:
    """By basket, how many of its customer's came after it. One without a day is the oldest."""
    order = np.lexsort((customers,) if days is None else (days.view(np.int64), customers))
    ordered = customers[order]
    since = np.empty(len(customers), np.int64)
    since[order] = ordered.searchsorted(ordered, "right") - 1 - np.arange(len(order))
    return since

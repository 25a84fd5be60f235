"""A job's baskets narrowed by its item constraints, with the items ranked."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from basketry.arrays import Flags, Floats, Int32s, Int64s, offsets_of
from basketry.data.added_items import AddedItems
from basketry.data.baskets import Baskets, count_items
from basketry.data.names import NameIndex
from basketry.errors import UnknownItemError
from basketry.hints import Hint
from basketry.kernels.constants import END
from basketry.kernels.sets import list_column, sum_item_weights
from basketry.mining.parameters import MiningParameters

NO_GROUP = -1
_ITEM_PARAMETERS = ("must_contain", "exclude_items", "antecedent_items", "consequent_items")


@dataclass(frozen=True)
class ItemFacts:
    """What a job knows of the items, beyond its baskets."""

    # The data set's items that the selection lacks.
    absent_names: pa.LargeStringArray | None = None
    exact_names: bool = False
    labels: pa.LargeStringArray | None = None
    # By item: its value in the column that the parameter names, or NO_GROUP.
    across: Int32s | None = None
    within: Int32s | None = None
    added: AddedItems | None = None


@dataclass(frozen=True)
class BasketFacts:
    """What a search for findings knows of each basket, beyond its items."""

    # The sizes to match baskets by. None is the number of items that each holds.
    sizes: Int64s | None = None
    # The items from this one on are values of whole baskets, which add nothing to their sizes.
    first_condition: int = END
    # For each column of `given`, a code for each basket's value.
    given: tuple[Int32s, ...] = ()
    customers: Int32s | None = None
    # By entry of the baskets' items.
    money: Floats | None = None


@dataclass(frozen=True)
class Constraints:
    """The parameters that concern items, by item."""

    required: Int64s
    # Whether the baskets lack an item of `must_contain`.
    lacks_required: bool
    is_excluded: Flags
    # Whether an item may be in a rule's antecedent, and in its consequent.
    may_precede: Flags
    may_follow: Flags
    # A rule's two sides share no `across` group, and its items have one `within` group.
    across: Int64s
    within: Int64s
    hints: list[Hint]


@dataclass(frozen=True)
class Database:
    """The baskets that hold every `required` item. The search adds `ranked` items to those."""

    baskets: Baskets
    required: Int64s
    # Commonest first, then by name.
    ranked: Int64s
    counts: Int64s

    def frequent(self, min_count: int) -> int:
        """How many of the ranked items have at least this count."""
        return len(self.counts) - int(np.searchsorted(self.counts[::-1], min_count))


def constraints_of(baskets: Baskets, parameters: MiningParameters, facts: ItemFacts) -> Constraints:
    items = len(baskets.names)
    absent = [] if facts.absent_names is None else [facts.absent_names]
    names = pa.chunked_array([baskets.names, *absent])
    named, hints = {parameter: np.zeros(len(names), np.bool_) for parameter in _ITEM_PARAMETERS}, []
    if any(getattr(parameters, parameter) for parameter in named):
        index = NameIndex(names.combine_chunks(), exact=facts.exact_names)
        for parameter, is_named in named.items():
            wanted = getattr(parameters, parameter)
            for name, position in zip(wanted, index.find(wanted), strict=True):
                if position >= items and parameter != "exclude_items":
                    sentence = f"{parameter} names {name!r}, which the selection lacks."
                    values = {"parameter": parameter, "item": name}
                    hints.append(Hint("item_not_selected", sentence, values))
                if position >= 0:
                    is_named[position] = True
                    continue
                unknown = _unknown_item_error(parameter, name, baskets, facts)
                # A scheduled job may exclude an item that this day's data happens to lack.
                if parameter != "exclude_items":
                    raise unknown
                hints.append(Hint(unknown.code, unknown.detail, {"item": name, **unknown.extra}))

    within = np.zeros(items, np.int64)
    if facts.within is not None:
        # An item without a value is in a group of its own.
        within = np.where(facts.within == NO_GROUP, ~np.arange(items), facts.within)
    is_required, is_excluded = named["must_contain"], named["exclude_items"]
    return Constraints(
        required=np.flatnonzero(is_required[:items]),
        lacks_required=bool(is_required[items:].any() or (is_required & is_excluded).any()),
        is_excluded=is_excluded[:items],
        may_precede=named["antecedent_items"][:items] | (not parameters.antecedent_items),
        may_follow=named["consequent_items"][:items] | (not parameters.consequent_items),
        across=np.full(items, NO_GROUP) if facts.across is None else facts.across.astype(np.int64),
        within=within,
        hints=hints,
    )


def _unknown_item_error(
    parameter: str, name: str, baskets: Baskets, facts: ItemFacts
) -> UnknownItemError:
    labels = [] if facts.labels is None else facts.labels.fill_null("").to_pylist()
    return UnknownItemError(parameter, name, baskets.names.to_pylist(), labels)


def narrowed_database(baskets: Baskets, constraints: Constraints) -> Database:
    required = constraints.required
    if len(required) or constraints.lacks_required:
        baskets = _baskets_containing(baskets, required, len(required) + constraints.lacks_required)
    counts = np.where(constraints.is_excluded, 0, baskets.item_counts)
    counts[required] = 0
    items = counts.nonzero()[0]
    # Sorting count and item as one number is faster than a stable argsort.
    ranked = np.sort(-counts[items] << 32 | items) & 0xFFFFFFFF
    return Database(baskets, required, ranked, counts[ranked])


def _baskets_containing(baskets: Baskets, wanted: Int64s, how_many: int) -> Baskets:
    is_wanted = np.zeros(len(baskets.names), np.int64)
    is_wanted[wanted] = 1
    keep = sum_item_weights([list_column(baskets.offsets, baskets.items)], is_wanted) == how_many
    lengths = np.diff(baskets.offsets)
    items = baskets.items[np.repeat(keep, lengths)]
    sizes, weights = lengths[keep], None if baskets.weights is None else baskets.weights[keep]
    counts = count_items(items, sizes, weights, len(baskets.names))
    return Baskets(offsets_of(sizes), items, counts, baskets.names, weights)

"""The search for sequences A → B: pairs that enough customers bought in that order."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from basketry.arrays import Floats, Int32s, Int64s, offsets_of
from basketry.data.baskets import Baskets
from basketry.errors import LimitExceededError
from basketry.kernels.sets import Sets, group_by_key
from basketry.kernels.threads import in_threads
from basketry.resources import Resources
from basketry.sequences.followers import Followers, Histories, Scanner
from basketry.sequences.visits import NO_VISIT, Visits, distinct_sorted, medians

_Result = TypeVar("_Result")

# The limit on rules is checked, and progress is reported, after each batch of items.
_BATCH_ITEMS = 128


class Sequences(NamedTuple):
    """An entry for each sequence. The counts are of customers."""

    antecedents: Int32s
    consequents: Int32s
    counts: Int32s
    median_days: Floats


class SequenceSearch:
    """`required` has the items that each sequence must hold."""

    def __init__(
        self,
        baskets: Baskets,
        visits: Visits,
        *,
        days: int,
        min_count: int,
        required: Int64s,
        resources: Resources,
    ) -> None:
        self._min_count, self._required, self._resources = min_count, required, resources
        visit_of_entry = np.repeat(visits.of_basket, np.diff(baskets.offsets))
        keys = baskets.items.astype(np.int64) << 32 | visit_of_entry
        purchases = distinct_sorted(keys[visit_of_entry != NO_VISIT])
        items, visit = (purchases >> 32).astype(np.int32), purchases.astype(np.int32)
        del visit_of_entry, keys, purchases

        customers = visits.customers[visit]
        is_first = (np.diff(items, prepend=-1) != 0) | (np.diff(customers, prepend=-1) != 0)
        self.customers_by_item = np.bincount(items[is_first], minlength=len(baskets.names))

        # An item with too few customers of its own can be on neither side.
        is_kept = (self.customers_by_item >= min_count)[items]
        items, visit = items[is_kept], visit[is_kept]
        by_visit = group_by_key(visit, len(visits.days))
        histories = Histories(
            visits.customers,
            visits.days,
            Sets(by_visit.offsets, items[by_visit.codes]),
            Sets(offsets_of(np.bincount(items, minlength=len(baskets.names))), visit),
        )
        self._scanners = [Scanner(histories, days) for _ in range(resources.threads)]

    def find(self) -> Sequences:
        """The commonest first, and then by their items. Raises if there are too many."""
        by_customers = np.argsort(-self.customers_by_item, kind="stable")
        candidates = by_customers[: np.count_nonzero(self.customers_by_item >= self._min_count)]
        none = np.empty(0, np.int32)
        parts, total = [Sequences(none, none, none, np.empty(0))], 0
        for part in self._scan_each(candidates, self._sequences_from, "mine"):
            parts.append(part)
            total += len(part.counts)
            if total > self._resources.max_rules:
                parts.clear()
                raise self._over_limit(candidates)
        found = Sequences(*map(np.concatenate, zip(*parts, strict=True)))
        parts.clear()
        order = np.lexsort((found.antecedents, -found.counts))
        return Sequences._make(column[order] for column in found)

    def reverse_counts(self, found: Sequences) -> Int32s:
        """For each A → B, the count of B → A, which may be under `min_count`."""
        rows_by_item = group_by_key(found.consequents, len(self.customers_by_item))
        counts = np.empty(len(found.counts), np.int32)

        def look_up(item: int, followers: Followers) -> None:
            rows = rows_by_item.codes[rows_by_item.offsets[item] : rows_by_item.offsets[item + 1]]
            counts[rows] = followers.counts[found.antecedents[rows]]

        for _ in self._scan_each(np.flatnonzero(np.diff(rows_by_item.offsets)), look_up, "rules"):
            pass
        return counts

    def _sequences_from(self, item: int, followers: Followers) -> Sequences:
        kept = self._entries_kept(item, followers)
        consequents, counts, median_days = medians(followers.items[kept], followers.gaps[kept])
        return Sequences(
            np.full(len(counts), item, np.int32),
            consequents.astype(np.int32),
            counts.astype(np.int32),
            median_days,
        )

    def _entries_kept(self, item: int, followers: Followers) -> Int64s:
        is_kept = followers.counts.take(followers.items) >= self._min_count
        for required in self._required:
            if required != item:
                is_kept &= followers.items == required
        return np.flatnonzero(is_kept)

    def _over_limit(self, candidates: Int64s) -> LimitExceededError:
        max_rules, fits = self._resources.max_rules, self._min_count_that_fits(candidates)
        return LimitExceededError(
            f"There are over {max_rules:,} sequences, which is BASKETRY_MAX_RULES. Set "
            f"min_count={fits}, choose fewer days or a level, or raise the limit.",
            limit="BASKETRY_MAX_RULES",
        ).with_way_out({"min_count": fits})

    def _min_count_that_fits(self, candidates: Int64s) -> int:
        """The least one. It rises as items are scanned, until the rest have fewer customers."""

        def counts_from(item: int, followers: Followers) -> Int32s:
            kept = self._entries_kept(item, followers)
            items = followers.items[kept]
            distinct_items: Int32s = items[followers.latest[items] == kept]
            return followers.counts[distinct_items]

        sequences_by_count = np.zeros(self.customers_by_item.max() + 2, np.int64)
        fits, total = self._min_count, 0
        scans = self._scan_each(candidates, counts_from, "mine")
        for item, counts in zip(candidates, scans, strict=True):
            if self.customers_by_item[item] < fits:
                break
            np.add.at(sequences_by_count, counts, 1)
            total += int(np.count_nonzero(counts >= fits))
            while total > self._resources.max_rules:
                total, fits = total - sequences_by_count[fits], fits + 1
        return fits

    def _scan_each(
        self, items: Int64s, use: Callable[[int, Followers], _Result], stage: str
    ) -> Iterator[_Result]:
        """What `use` makes of each item's followers, in the items' order."""
        threads = len(self._scanners)

        def scan_share(batch: list[int], thread: int) -> list[_Result]:
            scanner = self._scanners[thread]
            return [use(item, scanner.scan(item)) for item in batch[thread::threads]]

        for start in range(0, len(items), _BATCH_ITEMS):
            self._resources.report(stage, start / len(items))
            batch = items[start : start + _BATCH_ITEMS].tolist()
            shares = in_threads(partial(scan_share, batch), range(threads), threads)
            yield from (shares[at % threads][at // threads] for at in range(len(batch)))

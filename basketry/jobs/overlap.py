"""Which of a comparison's or an evaluation's baskets made the rules that it tries."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.arrays import Flags, Int64s
from basketry.data.selection import SelectedLines
from basketry.errors import InvalidParameterError
from basketry.fingerprints.hashing import date_column, day_numbers, fingerprints_of
from basketry.fingerprints.matching import NEW, match
from basketry.fingerprints.model import NO_DAY, Fingerprints
from basketry.jobs.context import JobContext, Storage
from basketry.jobs.description import JobDescription

_USED = "used_transactions"


class Overlap(NamedTuple):
    """`origins` and `is_amended` have an entry for each of the selection's `members`.

    Without `basket_by`, that is one for each basket.
    """

    # Its position in the source job's data set, or NEW if it did not make the rules.
    origins: Int64s
    # Whether it made the rules, but with other items than it has now.
    is_amended: Flags
    # By basket, whether any of its transactions made the rules.
    is_seen: Flags


def put_used_transactions(context: JobContext) -> None:
    """Notes which of its data set's transactions made the job's rules."""
    context.output.put_array(_USED, pa.array(context.selected.transactions_behind()))


def find_overlap(context: JobContext) -> Overlap:
    source, (baskets, chosen) = context.source, context.selected.members
    is_seen = np.zeros(len(context.selected.baskets), np.bool_)
    is_amended = np.zeros(len(chosen), np.bool_)
    if source.has_fingerprints:
        is_used = np.asarray(context.storage.result(source).array(_USED))
    elif mined := context.source_selection:
        is_used = mined.transactions_behind()
    else:
        _require_other_days(source, _fingerprints(context, context.job), chosen)
        return Overlap(np.full(len(chosen), NEW), is_amended, is_seen)

    origins = chosen
    if source.dataset_id != context.job.dataset_id:
        own, other = _fingerprints(context, source), _fingerprints(context, context.job)
        origins = match(own, other, are_related=source.root_id == context.job.root_id)[chosen]
        is_amended = own.contents[origins] != other.contents[chosen]
    made_rules = (origins != NEW) & is_used[origins]
    is_seen[baskets[made_rules]] = True
    return Overlap(np.where(made_rules, origins, NEW), is_amended & made_rules, is_seen)


def matching_baskets(
    overlap: Overlap, selected: SelectedLines, mined: SelectedLines
) -> tuple[Int64s, Int64s] | None:
    """With `basket_by`: the baskets of the two selections that share a transaction, in pairs.

    None if a basket shares transactions with several of the other's.
    """
    # A transaction that is split among baskets would pair each of them with all the others.
    shared = np.isin(mined.members.transactions, overlap.origins)
    if np.bincount(mined.members.transactions[shared]).max(initial=0) > 1:
        return None
    basket_of = np.zeros(len(mined.dataset_lines), np.int64)
    basket_of[mined.members.transactions] = mined.members.baskets
    made_rules = overlap.origins != NEW
    own, theirs = selected.members.baskets[made_rules], basket_of[overlap.origins[made_rules]]
    pairs = np.unique(own << 32 | theirs)
    sides = pairs >> 32, pairs & 0xFFFFFFFF
    return sides if all(len(np.unique(side)) == len(side) for side in sides) else None


def _fingerprints(context: JobContext, job: JobDescription) -> Fingerprints:
    kept = context.storage.fingerprints(job.dataset_id)
    return compute_fingerprints(context.storage, job) if kept is None else kept


def compute_fingerprints(storage: Storage, job: JobDescription) -> Fingerprints:
    assert job.profile
    return fingerprints_of(storage.lines(job.dataset_id), date_column(job.profile.columns))


def _require_other_days(source: JobDescription, other: Fingerprints, chosen: Int64s) -> None:
    """Of an earlier release's job whose data set has gone, only the span of dates is known."""
    assert source.profile
    advice = "Upload its file again, and make the job again"
    if (date := date_column(source.profile.columns)) and other.days is not None:
        first, last = day_numbers(np.array([date.first, date.last], "datetime64[D]"))
        days = other.days[chosen]
        if other.date_column == date.name.casefold():
            if ((days != NO_DAY) & ((days < first) | (days > last))).all():
                return
            advice += f"; or select later baskets, with where={date.name}>{date.last}"
    raise InvalidParameterError(
        "An earlier release stored this job, and its data set has been deleted or has expired, so "
        f"it cannot be known which of these baskets made its rules. {advice}."
    )

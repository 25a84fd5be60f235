"""Which of a comparison's or an evaluation's baskets made the rules that it tries."""

from typing import NamedTuple

import numpy as np

from app.domain.arrays import Flags, Int64s
from app.domain.errors import InvalidParameterError, NotFoundError
from app.domain.fingerprints import NO_DAY, Fingerprints
from app.domain.records import Job
from app.domain.selection import Selected
from app.store import fingerprints, keys
from app.store.bundles import Draft
from workers.identity.hashing import date_column, day_numbers, fingerprints_of
from workers.identity.matching import NEW, match
from workers.kinds.context import TaskContext


class Overlap(NamedTuple):
    """Each array has an entry for each basket of the task's selection."""

    # Its position in the source job's data set, or NEW if it did not make the rules.
    origins: Int64s
    # Whether it made the rules, but with other items than it has now.
    is_amended: Flags

    @property
    def is_seen(self) -> Flags:
        return np.not_equal(self.origins, NEW)


def remember_transactions(task: TaskContext) -> Draft | None:
    """Notes what made a job's rules. Returns its data set's fingerprints, if they are new."""
    fingerprints.put_used(task.draft, _flags(task.selected))
    if fingerprints.are_stored(task.store, task.job.dataset_id):
        return None
    with Draft(task.store, keys.fingerprints_draft_id(task.claim.task.id)) as draft:
        fingerprints.put(draft, _computed(task, task.job))
        draft.finish()
    return draft


def source_selection(task: TaskContext) -> Selected | None:
    """The baskets that made the rules, or None if their data set has gone."""
    source = task.source
    is_same_data = source.dataset_id == task.job.dataset_id
    if is_same_data and source.parameters.selection == task.selection.selection:
        return task.selected
    try:
        return Selected(task.lines(source.dataset_id), source.parameters)
    except NotFoundError:
        return None


def find_overlap(task: TaskContext) -> Overlap:
    source, chosen = task.source, task.selected.transactions
    is_amended = np.zeros(len(chosen), np.bool_)
    if source.has_fingerprints:
        is_used = fingerprints.get_used(task.store, source.id)
    elif mined := source_selection(task):
        is_used = _flags(mined)
    else:
        _require_other_days(source, _fingerprints(task, task.job), chosen)
        return Overlap(np.full(len(chosen), NEW), is_amended)

    origins = chosen
    if source.dataset_id != task.job.dataset_id:
        own, other = _fingerprints(task, source), _fingerprints(task, task.job)
        origins = match(own, other, are_related=source.root_id == task.job.root_id)[chosen]
        is_amended = own.contents[origins] != other.contents[chosen]
    is_seen = (origins != NEW) & is_used[origins]
    return Overlap(np.where(is_seen, origins, NEW), is_amended & is_seen)


def _flags(selected: Selected) -> Flags:
    is_selected = np.zeros(len(selected.lines), np.bool_)
    is_selected[selected.transactions] = True
    return is_selected


def _fingerprints(task: TaskContext, job: Job) -> Fingerprints:
    if fingerprints.are_stored(task.store, job.dataset_id):
        return fingerprints.get(task.store, job.dataset_id)
    return _computed(task, job)


def _computed(task: TaskContext, job: Job) -> Fingerprints:
    assert job.profile
    return fingerprints_of(task.lines(job.dataset_id), date_column(job.profile.columns))


def _require_other_days(source: Job, other: Fingerprints, chosen: Int64s) -> None:
    """Of an earlier release's job whose data set has gone, only the span of dates is known."""
    assert source.profile
    ways_out = "Upload its file again, and make the job again"
    if (date := date_column(source.profile.columns)) and other.days is not None:
        first, last = day_numbers(np.array([date.first, date.last], "datetime64[D]"))
        days = other.days[chosen]
        if other.date_column == date.name.casefold():
            if ((days != NO_DAY) & ((days < first) | (days > last))).all():
                return
            ways_out += f"; or select later baskets, with where={date.name}>{date.last}"
    raise InvalidParameterError(
        "An earlier release stored this job, and its data set has been deleted or has expired, so "
        f"it cannot be known which of these baskets made its rules. {ways_out}."
    )

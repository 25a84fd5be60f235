"""What a kind's work is given: the job, its selection, its resources and a place for its result."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from basketry.arrays import Arrays
from basketry.data.lines import Lines
from basketry.data.parameters import Selection
from basketry.data.selection import SelectedLines
from basketry.errors import InvalidParameterError, NotFoundError
from basketry.fingerprints.model import Fingerprints
from basketry.hints import Hint
from basketry.jobs.description import JobDescription
from basketry.jobs.other_side import OtherFilters, other_filters
from basketry.mining.database import ItemFacts
from basketry.resources import Resources
from basketry.results import stored_table
from basketry.results.storage import ResultReader, ResultWriter
from basketry.results.stored_table import StoredTable
from basketry.results.tables import TableName
from basketry.summaries import Seconds, Stage


class Storage(Protocol):
    """Where a job finds what was made before it. `lines` raises NotFoundError if they have gone."""

    def lines(self, dataset_id: str) -> Lines: ...

    def fingerprints(self, dataset_id: str) -> Fingerprints | None:
        """None if they are not kept, and so must be worked out from the lines."""

    def job(self, job_id: str) -> JobDescription: ...

    def result(self, job: JobDescription) -> ResultReader: ...


class Parts(NamedTuple):
    """Work that is left to do, as the input of each part."""

    inputs: Iterable[Arrays]


class JobContext:
    def __init__(
        self, job: JobDescription, storage: Storage, output: ResultWriter, resources: Resources
    ) -> None:
        self.job, self.storage, self.output, self.resources = job, storage, output, resources
        self.seconds = Seconds()
        # The rows in each chunk of each table that has been written.
        self.tables: dict[str, list[int]] = {}
        # For the summary, after the kind's own.
        self.hints: list[Hint] = []

    @contextmanager
    def stage(self, stage: Stage) -> Iterator[None]:
        """Shows as the job's progress, and adds to its summary's `seconds`."""
        self.resources.report(stage, 0)
        started = time.perf_counter()
        yield
        setattr(self.seconds, stage, getattr(self.seconds, stage) + time.perf_counter() - started)

    @cached_property
    def filters(self) -> OtherFilters:
        """The job's own, and any that it keeps from the job whose rules it tries."""
        if not self.job.source_job_id:
            return OtherFilters(self.job.parameters.where, [], [])
        return other_filters(
            self.job, self.source, list(self.storage.lines(self.job.dataset_id).columns)
        )

    @property
    def selection(self) -> Selection:
        return self.job.parameters.model_copy(update={"where": self.filters.where})

    @cached_property
    def selected(self) -> SelectedLines:
        """The job's own selection of its data set, with its baskets made."""
        with self.stage("read"):
            try:
                selected = SelectedLines(self.storage.lines(self.job.dataset_id), self.selection)
                selected.require_baskets()
            except InvalidParameterError as error:
                if kept := self.filters.kept:
                    error.detail += (
                        f" The job's own where ({'; '.join(kept)}) holds here too. To drop it, "
                        "send keep_where=false."
                    )
                    error.change = {"keep_where": False}
                raise
            self.hints += [*self.filters.hints, *selected.hints]
        self.resources.report("mine", 0)
        return selected

    @property
    def item_facts(self) -> ItemFacts:
        selected = self.selected
        return ItemFacts(
            selected.absent_names,
            selected.lines.exact_names,
            selected.labels,
            added=selected.added_items,
        )

    @cached_property
    def source(self) -> JobDescription:
        """The job whose rules this one was made from."""
        return self.storage.job(self.job.source_job_id or "")

    @cached_property
    def source_selection(self) -> SelectedLines | None:
        """The baskets that made the rules, or None if their data set has gone."""
        source = self.source
        is_same_data = source.dataset_id == self.job.dataset_id
        if is_same_data and source.parameters.selection == self.selection.selection:
            return self.selected
        try:
            return SelectedLines(self.storage.lines(source.dataset_id), source.parameters)
        except NotFoundError:
            return None

    def source_rules(self) -> StoredTable:
        source = self.source
        return StoredTable(self.storage.result(source), source.id, "rules", source.tables["rules"])

    def put_items(self, items: NDArray[np.integer[Any]], excluded: Sequence[int] = ()) -> None:
        """Stores these items of the selection as the tables' codes, and the others beside them.

        Those that were `excluded` or added get a count of 0, so that they are never recommended.
        """
        selected, labels = self.selected, self.selected.item_labels
        own = selected.item_positions[items]
        others = np.delete(np.arange(len(selected.item_names)), own)
        counts = np.zeros(len(selected.item_names), np.int64)
        counts[selected.item_positions] = selected.baskets.item_counts
        counts[selected.item_positions[list(excluded)]] = 0
        counts[selected.own_item_count :] = 0
        stored_table.put_names(
            self.output,
            selected.item_names.take(own),
            selected.item_names.take(others),
            labels=None if labels is None else labels.take(own),
            unused_labels=None if labels is None else labels.take(others),
            counts=counts[np.concatenate([own, others])],
            exact=selected.lines.exact_names,
        )

    def put_table(self, table: TableName, chunks: Iterable[pa.RecordBatch], **about: Any) -> None:
        """`about` is as for `stored.put_table`. `transactions` is by default the selection's."""
        if "transactions" not in about:
            about["transactions"] = self.selected.baskets.transactions
        with self.stage("store"):
            self.tables[table] = stored_table.put_table(self.output, table, chunks, **about)

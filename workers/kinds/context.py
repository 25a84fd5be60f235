"""What a task is lent: its record, its selection, its limits and a place for what it makes."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from app.domain.errors import InvalidParameterError
from app.domain.lines import Lines
from app.domain.other_side import OtherFilters, other_filters
from app.domain.parameters import Selection
from app.domain.records import Dataset, Job, Stage, UploadedFile
from app.domain.selection import Selected
from app.domain.summaries import Seconds
from app.domain.tables import TableKind
from app.store import Store, arrays, datasets, results, tasks
from app.store.bundles import Bundle, Draft
from app.store.records import find
from workers.mining.database import ItemFacts
from workers.mining.run import Run


class Parts(NamedTuple):
    """Work that is left to do, as the input of each part."""

    inputs: Iterable[arrays.Arrays]


class TaskContext:
    def __init__(
        self, store: Store, claim: tasks.Claim, threads: int, report: Callable[[str, float], None]
    ) -> None:
        self.store, self.claim, self.record = store, claim, claim.record
        self.threads, self.report = threads, report
        self.run = Run(threads, store.settings.max_itemsets, store.settings.max_rules, report)
        self.draft = Draft(store, claim.task.id)
        self.seconds = Seconds()
        self.tables: dict[str, list[int]] = {}
        # For the summary, after the kind's own.
        self.hints: list[str] = []
        # The data sets that this process holds, by id.
        self.loaded: dict[str, Lines] = {}

    @property
    def job(self) -> Job:
        assert isinstance(self.record, Job)
        return self.record

    @property
    def dataset(self) -> Dataset:
        assert isinstance(self.record, Dataset)
        return self.record

    @contextmanager
    def stage(self, stage: Stage) -> Iterator[None]:
        """Shows as the job's progress, and adds to its summary's `seconds`."""
        self.report(stage, 0)
        started = time.perf_counter()
        yield
        setattr(self.seconds, stage, getattr(self.seconds, stage) + time.perf_counter() - started)

    def upload(self, file: UploadedFile) -> IO[bytes]:
        return Bundle.of(self.store, self.record.id, "upload").open(file.value, file.size)

    def lines(self, dataset_id: str) -> Lines:
        if dataset_id not in self.loaded:
            self.loaded[dataset_id] = datasets.get_lines(self.store, dataset_id)
        return self.loaded[dataset_id]

    @cached_property
    def filters(self) -> OtherFilters:
        """The job's own, and any that it keeps from the job whose rules it tries."""
        if not self.job.source_job_id:
            return OtherFilters(self.job.parameters.where, [], [])
        return other_filters(self.job, self.source, list(self.lines(self.job.dataset_id).columns))

    @property
    def selection(self) -> Selection:
        return self.job.parameters.model_copy(update={"where": self.filters.where})

    @cached_property
    def selected(self) -> Selected:
        """The job's own selection of its data set, with its baskets made."""
        with self.stage("read"):
            try:
                selected = Selected(self.lines(self.job.dataset_id), self.selection)
                selected.require_baskets()
            except InvalidParameterError as error:
                if kept := self.filters.kept:
                    error.detail += (
                        f" The job's own where ({'; '.join(kept)}) holds here too. To drop it, "
                        "send keep_where=false."
                    )
                raise
            self.hints += [*self.filters.hints, *selected.hints]
        self.report("mine", 0)
        return selected

    @property
    def item_facts(self) -> ItemFacts:
        selected = self.selected
        return ItemFacts(selected.absent_names, selected.lines.exact_names, selected.labels)

    @cached_property
    def source(self) -> Job:
        """The job whose rules this one was made from."""
        return find(self.store, Job, self.job.source_job_id or "", self.job.owner)

    def source_rules(self) -> results.ResultTable:
        return results.ResultTable(self.store, self.source, "rules")

    def put_items(self, items: NDArray[np.integer[Any]], excluded: Sequence[int] = ()) -> None:
        """Stores these items of the selection as the tables' codes, and the others beside them.

        Those that were `excluded` get a count of 0, so that they are never offered as popular.
        """
        selected, labels = self.selected, self.selected.item_labels
        own = selected.item_positions[items]
        others = np.delete(np.arange(len(selected.item_names)), own)
        counts = np.zeros(len(selected.item_names), np.int64)
        counts[selected.item_positions] = selected.baskets.item_counts
        counts[selected.item_positions[list(excluded)]] = 0
        results.put_names(
            self.draft,
            selected.item_names.take(own),
            selected.item_names.take(others),
            labels=None if labels is None else labels.take(own),
            unused_labels=None if labels is None else labels.take(others),
            counts=counts[np.concatenate([own, others])],
            exact=selected.lines.exact_names,
        )

    def put_table(self, table: TableKind, chunks: Iterable[pa.RecordBatch], **about: Any) -> None:
        """`about` is as for `results.put_table`. `transactions` is by default the selection's."""
        if "transactions" not in about:
            about["transactions"] = self.selected.baskets.transactions
        with self.stage("store"):
            self.tables[table] = results.put_table(self.draft, table, chunks, **about)

    def part_input(self) -> arrays.Arrays:
        bundle = Bundle.of(self.store, self.record.id, tasks.PART_INPUTS)
        return arrays.get_npz(bundle, str(self.claim.task.part))

    def part_outputs(self) -> list[arrays.Arrays]:
        return [
            arrays.get_npz(Bundle.of(self.store, self.record.id, tasks.part_output(part)), "output")
            for part in range(self.record.parts)
        ]

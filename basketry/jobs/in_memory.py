"""Data sets and jobs that live in this process, made by the same code as a worker's."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import IO

from basketry.building.dataset import BuiltDataset, build
from basketry.data.lines import Lines
from basketry.data.parameters import Selection
from basketry.data.read_options import ReadOptions
from basketry.jobs.context import JobContext
from basketry.jobs.description import JobDescription, new_id
from basketry.jobs.running import run_whole
from basketry.reading.context import ReadLimits
from basketry.resources import Resources
from basketry.results.storage import MemoryResult
from basketry.results.stored_table import StoredTable
from basketry.results.tables import TableName


@dataclass(frozen=True)
class MemoryDataset:
    id: str
    # The first data set in the chain of bases that leads to this one, which may be itself.
    root_id: str
    filename: str
    built: BuiltDataset


@dataclass(frozen=True)
class MemoryJob:
    description: JobDescription
    dataset: MemoryDataset
    result: MemoryResult

    def table(self, kind: TableName) -> StoredTable:
        return StoredTable(self.result, self.description.id, kind, self.description.tables[kind])


def read_dataset(
    files: Sequence[tuple[str, IO[bytes]]],
    options: ReadOptions,
    limits: ReadLimits,
    catalog: IO[bytes] | None = None,
    base: MemoryDataset | None = None,
    lookups: Sequence[tuple[str, IO[bytes]]] = (),
) -> MemoryDataset:
    built = build(files, options, limits, catalog, base.built if base else None, lookups)
    dataset_id, names = new_id(), [name for name, _ in files]
    if base:
        return MemoryDataset(dataset_id, base.root_id, ", ".join([base.filename, *names]), built)
    return MemoryDataset(dataset_id, dataset_id, ", ".join(names), built)


def run_job(
    kind: str,
    parameters: Selection,
    resources: Resources,
    dataset: MemoryDataset | None = None,
    source: MemoryJob | None = None,
) -> MemoryJob:
    """A job on the rules of a `source` works on that job's data set, unless another is given."""
    names_dataset = bool(source and dataset)
    if source:
        source.description.require_own_rules()
        parameters = parameters.following(source.description.parameters, names_data=names_dataset)
        dataset = dataset or source.dataset
    assert dataset
    job = JobDescription(
        kind=kind,
        dataset_id=dataset.id,
        filename=dataset.filename,
        profile=dataset.built.profile,
        root_id=dataset.root_id,
        source_job_id=source.description.id if source else None,
        names_dataset=names_dataset,
        parameters=parameters,
    )
    result = MemoryResult()
    context = JobContext(job, _MemoryStorage(dataset, source), result, resources)
    job.result = run_whole(context)
    job.tables, job.finished_at = context.tables, datetime.now(UTC)
    job.has_fingerprints = "rules" in job.tables
    return MemoryJob(job, dataset, result)


@dataclass(frozen=True)
class _MemoryStorage:
    """All that one job can ask for: its data set, and the job whose rules it tries."""

    dataset: MemoryDataset
    source: MemoryJob | None

    def lines(self, dataset_id: str) -> Lines:
        is_own = dataset_id == self.dataset.id
        return (self.dataset if is_own else self._source.dataset).built.lines

    def fingerprints(self, dataset_id: str) -> None:
        return None

    def job(self, job_id: str) -> JobDescription:
        return self._source.description

    def result(self, job: JobDescription) -> MemoryResult:
        return self._source.result

    @property
    def _source(self) -> MemoryJob:
        assert self.source
        return self.source

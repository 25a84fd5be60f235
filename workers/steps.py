"""Runs one task with the library, reading from Redis and writing the output to a draft."""

import time
from typing import IO

from app.records import Dataset, Job, UploadedFile
from app.store import Store, arrays, datasets, fingerprints, keys
from app.store.bundles import Bundle, Draft
from app.store.finding import find
from app.store.results import DraftResult, RedisResult
from app.store.task_lifecycle import PART_INPUTS, Claim, Outcome, part_output_name
from basketry.arrays import Arrays
from basketry.building.dataset import BuiltDataset, build
from basketry.data.lines import Lines
from basketry.errors import MismatchedFilesError
from basketry.fingerprints.model import Fingerprints
from basketry.jobs import running
from basketry.jobs.context import JobContext, Parts
from basketry.jobs.description import JobDescription
from basketry.jobs.overlap import compute_fingerprints
from basketry.reading.context import ReadLimits
from basketry.reading.formats.decoding import FileWithEncoding
from basketry.resources import Resources
from basketry.summaries import Summary


class RedisStorage:
    """One owner's data sets and jobs. A data set's lines are cached for the length of the task."""

    def __init__(self, store: Store, owner: str) -> None:
        self.store, self._owner = store, owner
        self.cached_lines: dict[str, Lines] = {}
        # The time that reading a file took, which counts for the job that was sent with it.
        self.reading_seconds = 0.0

    def lines(self, dataset_id: str) -> Lines:
        if dataset_id not in self.cached_lines:
            self.cached_lines[dataset_id] = datasets.get_lines(self.store, dataset_id)
        return self.cached_lines[dataset_id]

    def fingerprints(self, dataset_id: str) -> Fingerprints | None:
        is_stored = fingerprints.are_stored(self.store, dataset_id)
        return fingerprints.get(self.store, dataset_id) if is_stored else None

    def job(self, job_id: str) -> Job:
        return find(self.store, Job, job_id, self._owner)

    def result(self, job: JobDescription) -> RedisResult:
        return RedisResult(self.store, job)


def do_step(claim: Claim, storage: RedisStorage, draft: Draft, resources: Resources) -> Outcome:
    task, record = claim
    if isinstance(record, Dataset):
        return _read_dataset(record, storage, draft, resources)

    context = JobContext(record, storage, DraftResult(draft), resources)
    context.seconds.read = storage.reading_seconds
    if task.step == "part":
        part = arrays.get_npz(Bundle.of(storage.store, record.id, PART_INPUTS), str(task.part))
        arrays.put_npz(draft, "output", running.do_part(context, part))
        return Outcome()
    if task.step == "join":
        outputs = _load_part_outputs(storage.store, record)
        outcome: Summary | Parts = running.join(context, outputs, record.seconds_spent)
    else:
        outcome = running.start(context)
    if isinstance(outcome, Parts):
        count = 0
        for part in outcome.inputs:
            arrays.put_npz(draft, str(count), part)
            count += 1
        return Outcome(parts=count)
    new = _new_fingerprints(storage, record, task.id) if "rules" in context.tables else None
    return Outcome(result=outcome, tables=context.tables, fingerprints=new)


def _load_part_outputs(store: Store, job: Job) -> list[Arrays]:
    bundles = (Bundle.of(store, job.id, part_output_name(part)) for part in range(job.parts))
    return [arrays.get_npz(bundle, "output") for bundle in bundles]


def _new_fingerprints(storage: RedisStorage, job: Job, task_id: str) -> Draft | None:
    """Computes the fingerprints of the job's data set, unless an earlier job has stored them."""
    if fingerprints.are_stored(storage.store, job.dataset_id):
        return None
    with Draft(storage.store, keys.fingerprints_draft_id(task_id)) as draft:
        fingerprints.put(draft, compute_fingerprints(storage, job))
        draft.finish()
    return draft


def _read_dataset(
    dataset: Dataset, storage: RedisStorage, draft: Draft, resources: Resources
) -> Outcome:
    started, settings = time.perf_counter(), storage.store.settings
    limits = ReadLimits(
        max_unpacked_bytes=settings.max_unpacked_bytes,
        max_nesting=settings.max_nesting,
        max_line_bytes=settings.max_line_bytes,
        threads=resources.threads,
    )
    upload = Bundle.of(storage.store, dataset.id, "upload")
    files = [(file.filename, _open(upload, file)) for file in dataset.files]
    catalog = _open(upload, dataset.catalog) if dataset.catalog else None
    lookups = [(file.filename, _open(upload, file)) for file in dataset.lookup_files]
    stored_base, base = _load_base(storage.store, dataset) if dataset.base_id else (None, None)
    built = build(files, dataset.options, limits, catalog, base, lookups)
    shared_blocks = datasets.put_dataset(draft, dataset.id, built, stored_base)
    storage.cached_lines[dataset.id] = built.lines
    storage.reading_seconds = time.perf_counter() - started
    return Outcome(profile=built.profile, shared_blocks=shared_blocks)


def _open(upload: Bundle, file: UploadedFile) -> IO[bytes]:
    content = upload.open(file.value, file.size)
    return FileWithEncoding(content, file.encoding) if file.encoding else content


def _load_base(store: Store, dataset: Dataset) -> tuple[datasets.StoredDataset, BuiltDataset]:
    base = find(store, Dataset, dataset.base_id or "", dataset.owner)
    assert base.profile
    if base.format == 1 and base.profile.read_as.layout != "baskets" and dataset.files:
        raise MismatchedFilesError(
            "An earlier release stored the base without its columns and keys, so no file can be "
            "matched to it. Upload its file again, together with the new ones."
        )
    stored = datasets.StoredDataset(store, base.id)
    return stored, BuiltDataset(stored.lines(), base.profile, *stored.tables())

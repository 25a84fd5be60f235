"""What a work-horse does with a task: claim it, load, read or mine, store and publish."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from app import logs
from app.domain.baskets import Baskets
from app.domain.errors import BasketryError, InternalError, LimitExceededError, SupersededError
from app.domain.parameters import LadderParameters, MiningParameters
from app.domain.records import ComparisonParameters, ComparisonSummary, Dataset, Job
from app.domain.summaries import Seconds
from app.store import Store, arrays, datasets, results, tasks
from app.store.bundles import Bundle, Draft
from app.store.records import find
from app.store.tasks import Claim, Outcome
from workers import mining
from workers.mining.run import Run
from workers.reading import ReadLimits, read_baskets


@dataclass(frozen=True)
class Bench:
    """What a worker lends to a task."""

    store: Store
    threads: int
    report: Callable[[str, float], None]


def perform(bench: Bench, task_id: str) -> None:
    """The function of every RQ job."""
    with suppress(SupersededError):
        work: _Work | None = _Work(bench, tasks.claim(bench.store, task_id))
        while work:
            work = work.finish()


class _Work:
    def __init__(self, bench: Bench, claim: Claim, before: "_Work | None" = None) -> None:
        self._bench, self._store = bench, bench.store
        self._task, self._record = self._claim = claim
        self._draft = Draft(bench.store, self._task.id)
        self._baskets: Baskets | None = before._baskets if before else None
        self._seconds: Seconds = before._seconds if before else Seconds()
        settings = bench.store.settings
        self._run = Run(bench.threads, settings.max_itemsets, settings.max_rules, bench.report)

    def finish(self) -> "_Work | None":
        """Ends the task one way or another. Returns the job that this worker was handed next."""
        ids = {f"{self._record.type}_id": self._record.id, "task_id": self._task.id}
        logs.info("task started", **ids, step=self._task.step, attempt=self._task.attempt)
        started = time.perf_counter()
        try:
            with self._draft:
                outcome = self._do_step()
                self._draft.flush()
                seconds = time.perf_counter() - started
                claim = tasks.publish(self._store, self._claim, self._draft, outcome, seconds)
        except SupersededError:
            raise
        except BasketryError as error:
            failure = error
        except MemoryError:
            failure = LimitExceededError(
                "The work asked for more memory than the worker's host has. Raise the thresholds, "
                "set max_length, or send less data.",
                limit="BASKETRY_MAX_JOB_MEMORY_BYTES",
            )
        except Exception as error:
            logs.fault(error, **ids)
            failure = InternalError(
                f"The worker met an unexpected error. Its log has more, under {self._record.id}."
            )
        else:
            logs.info("task done", **ids, seconds=round(seconds, 4))
            return _Work(self._bench, claim, before=self) if claim else None
        tasks.fail(self._store, self._task.id, failure)
        logs.info("task failed", **ids, code=failure.code)
        return None

    def _do_step(self) -> Outcome:
        match self._record, self._task.step:
            case Dataset() as dataset, _:
                return self._read(dataset)
            case Job(parameters=LadderParameters() as parameters) as job, _:
                return self._ladder(job, parameters)
            case Job(parameters=ComparisonParameters() as parameters) as job, _:
                return self._compare(job, parameters)
            case Job() as job, "shard":
                return self._search_shard(job)
            case Job(parameters=MiningParameters() as parameters) as job, "merge":
                return self._merge(job, parameters)
            case Job(parameters=MiningParameters() as parameters) as job, _:
                return self._mine(job, parameters)
        raise AssertionError(self._task.step)

    @contextmanager
    def _stage(self, stage: str) -> Iterator[None]:
        self._bench.report(stage, 0)
        started = time.perf_counter()
        yield
        so_far = getattr(self._seconds, stage)
        setattr(self._seconds, stage, so_far + time.perf_counter() - started)

    def _load(self, job: Job) -> Baskets:
        if self._baskets is None:
            with self._stage("read"):
                self._baskets = datasets.get_baskets(self._store, job.dataset_id)
        self._bench.report("mine", 0)
        return self._baskets

    def _read(self, dataset: Dataset) -> Outcome:
        settings = self._store.settings
        limits = ReadLimits(
            max_unpacked_bytes=settings.max_unpacked_bytes,
            max_nesting=settings.max_nesting,
            max_line_bytes=settings.max_line_bytes,
            threads=self._bench.threads,
        )
        upload = Bundle(self._store, dataset.id, "upload").open("file", dataset.upload_bytes)
        with self._stage("read"), upload:
            self._baskets, profile = read_baskets(upload, dataset.options, limits)
            datasets.put_baskets(self._draft, self._baskets)
        return Outcome(profile=profile)

    def _mine(self, job: Job, parameters: MiningParameters) -> Outcome:
        baskets = self._load(job)
        if not mining.can_split(parameters):
            return self._store_mined(mining.mine(baskets, parameters, self._run))
        for shard, part in enumerate(mining.split(baskets, parameters, self._run)):
            arrays.put_npz(self._draft, str(shard), part)
        return Outcome()

    def _search_shard(self, job: Job) -> Outcome:
        shard = arrays.get_npz(Bundle(self._store, job.id, "shards"), str(self._task.shard))
        arrays.put_npz(self._draft, "found", mining.search_shard(shard, self._run))
        return Outcome()

    def _merge(self, job: Job, parameters: MiningParameters) -> Outcome:
        found = [
            arrays.get_npz(Bundle(self._store, job.id, tasks.found_bundle(shard)), "found")
            for shard in range(parameters.shards)
        ]
        mined = mining.merge(self._load(job), parameters, found, self._run)
        mined.summary.seconds.mine += job.seconds_spent
        return self._store_mined(mined)

    def _store_mined(self, mined: mining.Mined) -> Outcome:
        outcome = Outcome(result=mined.summary)
        with self._stage("store"):
            results.put_names(self._draft, mined.names, mined.unused_names)
            outcome.tables["itemsets"] = results.put_table(self._draft, "itemsets", mined.itemsets)
            if mined.rules is not None:
                outcome.tables["rules"] = results.put_table(self._draft, "rules", mined.rules)
            self._draft.flush()
        mined.summary.seconds.read = self._seconds.read
        mined.summary.seconds.store = self._seconds.store
        return outcome

    def _ladder(self, job: Job, parameters: LadderParameters) -> Outcome:
        ladder = mining.ladder(self._load(job), parameters, self._run)
        ladder.seconds.read = self._seconds.read
        return Outcome(result=ladder)

    def _compare(self, job: Job, parameters: ComparisonParameters) -> Outcome:
        assert job.source_job_id
        source = find(self._store, Job, job.source_job_id, job.owner)
        rules = results.ResultTable(self._store, source, "rules")
        other = self._load(job)
        with self._stage("rules"):
            results.put_names(self._draft, rules.names, rules.unused_names())
            chunks = mining.compare(rules, other, parameters.p_adjust, self._run)
            rows = results.put_table(self._draft, "comparison", chunks)
        summary = ComparisonSummary(
            transactions=rules.transactions,
            other_transactions=len(other),
            rules=sum(rows),
            seconds=self._seconds,
        )
        return Outcome(result=summary, tables={"comparison": rows})

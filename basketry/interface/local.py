"""The back end that works in this process."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import IO, Any

import pyarrow as pa

from basketry.data.read_options import ReadOptions
from basketry.data.selection import SelectedLines
from basketry.errors import InvalidParameterError
from basketry.interface.arguments import validate
from basketry.interface.backend import Fields, Json, NamedFile, Record, Rows
from basketry.interface.dataset_tables import dataset_table
from basketry.interface.first_use import repeat_if_compiled
from basketry.interface.limits import read_limits, resources
from basketry.interface.supervising import Report, supervise
from basketry.jobs.in_memory import MemoryJob, read_dataset, run_job
from basketry.jobs.kinds import kinds
from basketry.jobs.views import job_view
from basketry.recommending.recommender import Recommender
from basketry.recommending.request import RecommendationRequest
from basketry.results.exports import writer_for
from basketry.results.exports.parquet import arrow_batches
from basketry.results.query import query_models
from basketry.results.stored_table import StoredTable
from basketry.results.tables import TABLES, tables_behind
from basketry.results.view import View


@dataclass(frozen=True)
class _LocalJob:
    job: MemoryJob
    # By measure. Each is made when it is first asked for.
    recommenders: dict[str | None, Recommender] = field(default_factory=dict)

    def table(self, route: str) -> StoredTable:
        return self.job.table(self.job.description.required_table(route))

    def table_if_any(self, route: str) -> StoredTable | None:
        return self.table(route) if self.job.description.table_behind(route) else None


class LocalBackend:
    def read(
        self,
        files: Sequence[NamedFile],
        catalog: NamedFile | None,
        lookups: Sequence[NamedFile],
        fields: Fields,
        base: Record | None,
    ) -> Record:
        options, limits = validate(ReadOptions, fields), read_limits()
        catalog_content = catalog.content if catalog else None
        base_dataset = base.handle if base else None
        dataset = supervise(
            lambda _: read_dataset(files, options, limits, catalog_content, base_dataset, lookups),
            "read",
        )
        profile = dataset.built.profile.model_dump(mode="json")
        return Record({"id": dataset.id, "filename": dataset.filename, **profile}, dataset)

    def run(
        self, kind: str, fields: Fields, dataset: Record | None, source: Record | None = None
    ) -> Record:
        parameters = validate(kinds()[kind].parameters, fields)
        own_dataset = dataset.handle if dataset else None
        source_job = source.handle.job if source else None

        def work(report: Report) -> MemoryJob:
            return repeat_if_compiled(
                partial(run_job, kind, parameters, resources(report), own_dataset, source_job)
            )

        job = supervise(work, "mine")
        description = job.description
        shown = description.model_dump(mode="json", include={"id", "kind", "filename", "result"})
        shown["parameters"] = description.shown_parameters
        shown["links"] = [TABLES[table].route for table in description.tables]
        return Record(shown, _LocalJob(job))

    def dataset_rows(self, dataset: Record, route: str, fields: Fields) -> Rows:
        table = dataset_table(route)
        query = validate(table.query, fields)
        selected = SelectedLines(dataset.handle.built.lines, query)
        return _LocalRows(partial(table.make_view, selected, query), query)

    def job_rows(self, job: Record, route: str, fields: Fields) -> Rows:
        query = validate(query_models(tables_behind(route)).download, fields)
        local: _LocalJob = job.handle
        table, lines = local.table(route), local.job.dataset.built.lines
        make_view = partial(job_view, local.job.description, table, query, lambda: lines)
        return _LocalRows(make_view, query)

    def recommend(self, job: Record, request: Json) -> bytes:
        # This and the report are imported when needed, since they are slow to load.
        from basketry.recommending.answers import RecommendationAnswer

        kinds()[job.shown["kind"]].require_usable_rows()
        query, loaded = validate(RecommendationRequest, request), job.handle.recommenders

        def answer(_: object) -> bytes:
            if query.measure not in loaded:
                loaded[query.measure] = Recommender(job.handle.table("rules"), query.measure)
            return RecommendationAnswer(loaded[query.measure], query).json()

        return supervise(answer, "rules")

    def write_report(self, job: Record, fields: Fields, file: IO[bytes]) -> None:
        from basketry.report import ReportQuery, render

        local: _LocalJob = job.handle
        description, query = local.job.description, validate(ReportQuery, fields)
        description.require_report()
        needs_rules = query.is_shortlist or query.sort
        rules = local.table("rules") if needs_rules else local.table_if_any("rules")
        itemsets = local.table_if_any("itemsets")
        file.write(
            supervise(lambda _: render(description, rules, itemsets, query), "store").encode()
        )

    def name(self, record: Record, name: str) -> None:
        raise InvalidParameterError("Names are kept by a service. Use basketry.Client.")

    def delete(self, record: Record) -> None:
        pass


class _LocalRows:
    def __init__(self, make_view: Callable[[int | None], View], query: Any) -> None:
        """`make_view` takes a limit."""
        self._make_view, self._query = make_view, query
        self._view = supervise(lambda _: make_view(query.limit), "read")

    def count(self) -> int:
        return self._count

    @cached_property
    def _count(self) -> int:
        return self._view.count()

    def to_arrow(self, limit: int | None = None) -> pa.Table:
        def collect(_: object) -> pa.Table:
            is_cut = limit and limit < self._count
            view = self._make_view(limit) if is_cut else self._view
            schema, batches = arrow_batches(view, shares_names=True)
            return pa.Table.from_batches(list(batches), schema)

        return supervise(collect, "read")

    def write(self, extension: str, file: IO[bytes]) -> None:
        write = writer_for(self._view.table, extension, readable=self._query.readable)
        supervise(lambda _: file.writelines(write(self._view)), "store")


LOCAL = LocalBackend()

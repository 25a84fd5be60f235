"""Data sets and jobs, wherever they are kept."""

import os
from collections.abc import Iterable
from typing import Any, Self

import orjson

from basketry.errors import InvalidParameterError
from basketry.hints import Hint, Hinted
from basketry.interface import display
from basketry.interface.arguments import describe, is_collection, to_fields, to_json_body, validate
from basketry.interface.backend import Backend, Json, Record
from basketry.interface.dataset_tables import dataset_table
from basketry.interface.item_types import ItemTypes
from basketry.interface.progress import log_hints
from basketry.interface.saving import replacing
from basketry.interface.table import ITEM_COLUMNS, Table
from basketry.jobs.kinds import kinds
from basketry.recommending.request import RecommendationRequest
from basketry.results.query import query_models
from basketry.results.tables import tables_behind


class _Stored:
    def __init__(self, backend: Backend, record: Record, item_types: ItemTypes) -> None:
        self._backend, self._record, self._item_types = backend, record, item_types

    @property
    def id(self) -> str:
        return str(self._record.shown["id"])

    def name(self, name: str) -> Self:
        """Give it a name on the service, or move that name to it. What has a name is kept."""
        self._backend.name(self._record, name)
        return self

    def delete(self) -> None:
        """Remove it from the service. In this process, it is freed like any other object."""
        self._backend.delete(self._record)

    def _run(
        self, kind: str, parameters: dict[str, Any], dataset: Record | None, source: Record | None
    ) -> "Job":
        fields = to_fields(kinds()[kind].parameters, parameters)
        job = Job(self._backend, self._backend.run(kind, fields, dataset, source), self._item_types)
        log_hints(job.hints)
        return job


class Dataset(_Stored):
    """Transactions that have been read."""

    @property
    def profile(self) -> Json:
        """How it was read and what it holds: `transactions`, `items`, `read_as`, `dropped`…"""
        return self._record.shown

    @property
    def hints(self) -> list[Hint]:
        return _hints_in(self.profile)

    def mine(self, **parameters: Any) -> "Job":
        """Find itemsets and rules. With no parameters, the rules are the strongest findings."""
        return self._run("mining", parameters, self._record, None)

    def ladder(self, **parameters: Any) -> "Job":
        """Count the itemsets at a series of thresholds. The counts are in the job's `result`."""
        return self._run("ladder", parameters, self._record, None)

    def recommender(self, **parameters: Any) -> "Job":
        """Learn rules that are made for `Job.recommend`."""
        return self._run("recommender", parameters, self._record, None)

    def sequences(self, **parameters: Any) -> "Job":
        """Find what customers buy in the days after another purchase."""
        return self._run("sequences", parameters, self._record, None)

    def items(self, **query: Any) -> Table:
        """The items of a selection, the commonest first."""
        return self._table("items", query)

    def transactions(self, **query: Any) -> Table:
        """The transactions of a selection, in the order that they were read."""
        return self._table("transactions", query)

    @staticmethod
    def record_of(dataset: object, backend: Backend, argument: str) -> Record:
        """Checks that an argument is a data set of this back end."""
        if not (isinstance(dataset, Dataset) and dataset._backend == backend):
            raise InvalidParameterError(
                f"{argument} must be a data set in the same place: both from basketry.read, or "
                "both on one service."
            )
        return dataset._record

    def _table(self, route: str, query: dict[str, Any]) -> Table:
        fields = to_fields(dataset_table(route).query, query)
        rows = self._backend.dataset_rows(self._record, route, fields)
        return Table(route, rows, self._item_types.are_integers(fields))

    def __repr__(self) -> str:
        return display.as_text(self._card())

    def _repr_html_(self) -> str:
        return display.as_html(self._card())

    def _card(self) -> display.Card:
        profile = self.profile
        title = (
            f"Data set {profile['filename']}: {profile['transactions']:,} transactions, "
            f"{profile['items']:,} items, layout {profile['read_as']['layout']}"
        )
        return display.Card(title, profile["top_items"][: display.SHOWN_ROWS], hints=self.hints)


class Job(_Stored):
    """A job that has succeeded."""

    @property
    def kind(self) -> str:
        return str(self._record.shown["kind"])

    @property
    def parameters(self) -> Json:
        """As they were given, with the defaults filled in."""
        return dict(self._record.shown["parameters"])

    @property
    def result(self) -> Json:
        """The summary, as the API gives it."""
        return dict(self._record.shown["result"])

    @property
    def hints(self) -> list[Hint]:
        return _hints_in(self.result)

    def rules(self, **filters: Any) -> Table:
        """The rules that pass the filters."""
        return self._table("rules", filters)

    def itemsets(self, **filters: Any) -> Table:
        """The itemsets that pass the filters."""
        return self._table("itemsets", filters)

    def compare(self, dataset: Dataset | None = None, **parameters: Any) -> "Job":
        """Count this job's rules in another data set, in another selection, or in segments."""
        return self._run_on_rules("comparison", dataset, parameters)

    def evaluate(self, dataset: Dataset | None = None, **parameters: Any) -> "Job":
        """Measure how often this job's rules suggest an item that was hidden from a basket."""
        return self._run_on_rules("evaluation", dataset, parameters)

    def recommend(self, baskets: Iterable[Iterable[Any]], **options: Any) -> list[list[Json]]:
        """For each basket its suggestions, best first, each with `item`, `score` and `rule`."""
        baskets = list(baskets)
        if not all(map(is_collection, baskets)):
            raise InvalidParameterError('Pass a list of baskets, such as [["tea", "jam"]].')
        request = to_json_body(RecommendationRequest, options)
        request["baskets"] = [list(map(str, basket)) for basket in baskets]
        validate(RecommendationRequest, request)
        answer = orjson.loads(self._backend.recommend(self._record, request))
        results: list[list[Json]] = answer["results"]
        if self._has_integer_items:
            for suggestions in results:
                for suggestion in suggestions:
                    _restore_integers(suggestion)
                    _restore_integers(suggestion["rule"] or {})
        return results

    def report(self, path: str | os.PathLike[str], **query: Any) -> None:
        """Save the job as one HTML page. It takes the rules' filters, `limit` and `title`."""
        # Imported here, as its templates take longer to load than a small job takes to run.
        from basketry.report import ReportQuery

        fields = to_fields(ReportQuery, query)
        with replacing(path) as file:
            self._backend.write_report(self._record, fields, file)

    @property
    def _has_integer_items(self) -> bool:
        return bool(self._record.shown) and self._item_types.are_integers(self.parameters)

    def _run_on_rules(self, kind: str, dataset: Dataset | None, given: dict[str, Any]) -> "Job":
        other = None if dataset is None else Dataset.record_of(dataset, self._backend, "dataset")
        return self._run(kind, given, other, self._record)

    def _table(self, route: str, filters: dict[str, Any]) -> Table:
        fields = to_fields(query_models(tables_behind(route)).download, filters)
        rows = self._backend.job_rows(self._record, route, fields)
        return Table(route, rows, self._has_integer_items)

    def __repr__(self) -> str:
        return display.as_text(self._card())

    def _repr_html_(self) -> str:
        return display.as_html(self._card())

    def _card(self) -> display.Card:
        if not (shown := self._record.shown):
            return display.Card("A job that this key may only recommend from", [])
        title = f"{self.kind.capitalize()} job on {shown['filename']}"
        card = display.summary_card(title, self.result, self.hints)
        for route in ("rules", "itemsets"):
            if route in shown["links"]:
                table = self._table(route, {})._card()
                return card._replace(rows=table.rows, caption=table.title)
        return card


def _hints_in(members: Json) -> list[Hint]:
    return Hinted.model_validate(members).hints


def _restore_integers(row: Json) -> None:
    for name in ITEM_COLUMNS & row.keys():
        row[name] = list(map(int, row[name])) if isinstance(row[name], list) else int(row[name])


def _list_parameters_in_docstrings() -> None:
    methods = {
        "mining": Dataset.mine,
        "ladder": Dataset.ladder,
        "recommender": Dataset.recommender,
        "sequences": Dataset.sequences,
        "comparison": Job.compare,
        "evaluation": Job.evaluate,
    }
    for name in methods.keys() & kinds():
        method = methods[name]
        method.__doc__ = f"{method.__doc__}\n\n{describe(kinds()[name].parameters)}"


_list_parameters_in_docstrings()

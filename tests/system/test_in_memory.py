"""Every kind of job gives the same summary and rows in memory as on the service."""

import json
from io import BytesIO

import pytest

from basketry.data.read_options import ReadOptions
from basketry.jobs.in_memory import read_dataset, run_job
from basketry.jobs.kinds import kinds
from basketry.reading.context import ReadLimits
from basketry.resources import Resources
from basketry.results.exports import FORMATS
from basketry.results.query import query_models
from basketry.results.tables import tables_behind
from basketry.results.view import View
from harness.service import EXAMPLES
from tests.datasets.common import ready

MARCH, APRIL = EXAMPLES / "invoices-march.csv", EXAMPLES / "invoices-april.csv"
CATALOG = EXAMPLES / "catalog.csv"
OPTIONS = {"price_column": "UnitPrice", "label_column": "Description"}
LIMITS = ReadLimits(2**30, max_nesting=32, max_line_bytes=2**20, threads=1)
RUN = Resources(threads=1, max_itemsets=10**6, max_rules=10**6)
RULES = {"min_count": 10, "min_confidence": 0.5}

# The kind, its parameters, and the month of the data set that the request names.
JOBS = {
    "findings": ("mining", {}, MARCH),
    "shards": ("mining", RULES | {"shards": 3}, MARCH),
    "a selection of aisles": ("mining", RULES | {"level": "Aisle", "max_length": 3}, APRIL),
    "an empty result": ("mining", {"min_support": 1}, MARCH),
    "ladder": ("ladder", {"max_length": 3, "seconds": 300}, MARCH),
    "recommender": ("recommender", {}, MARCH),
    "comparison": ("comparison", {}, APRIL),
    "comparison of segments": ("comparison", {"segment_by": "Store"}, None),
    "evaluation": ("evaluation", {}, APRIL),
    "evaluation with hold_out": ("evaluation", {"hold_out": 0.2}, None),
}


class InMemory:
    def __init__(self):
        self._datasets = {
            month: read_dataset(
                [(month.name, BytesIO(month.read_bytes()))],
                ReadOptions(**OPTIONS),
                LIMITS,
                BytesIO(CATALOG.read_bytes()),
            )
            for month in (MARCH, APRIL)
        }

    def run(self, kind, fields, month):
        source = self.run("mining", RULES, MARCH) if kinds()[kind].made_from == "rules" else None
        parameters = kinds()[kind].parameters.model_validate(fields)
        return run_job(kind, parameters, RUN, self._datasets.get(month), source)

    def summary(self, job):
        return job.description.result.model_dump(mode="json")

    def rows(self, job, route):
        table = kinds()[job.description.kind].tables[route]
        if table not in job.description.tables:
            return None
        view = View(job.table(table), query_models(tables_behind(route)).page())
        download = b"".join(map(bytes, FORMATS["jsonl"].write(view)))
        return [json.loads(line) for line in download.splitlines()]


class OnService:
    def __init__(self, service):
        self._service = service
        self._ids = {
            month: ready(service, month, catalog=CATALOG, **OPTIONS)["id"]
            for month in (MARCH, APRIL)
        }

    def run(self, kind, fields, month):
        made_from = kinds()[kind].made_from
        if made_from == "dataset":
            path = f"/v1/datasets/{self._ids[month]}"
        else:
            is_upload = made_from == "upload"
            path = "/v1/jobs" if is_upload else self.run("mining", RULES, MARCH)["links"]["self"]
            fields = fields | {"dataset_id": self._ids[month]} if month else fields
        path += kinds()[kind].path_ending
        job = self._service.client.post(path, params={"wait": 60}, json=fields).json()
        assert job["status"] == "succeeded", job
        return job

    def rows(self, job, route):
        return self._service.rows(job, route) if job["links"].get(route) else None


@pytest.fixture(scope="module")
def in_memory():
    return InMemory()


@pytest.fixture(scope="module")
def on_service(service):
    return OnService(service)


def test_no_kind_of_job_is_left_out():
    assert {kind for kind, *_ in JOBS.values()} == set(kinds())


@pytest.mark.parametrize(("kind", "fields", "month"), JOBS.values(), ids=JOBS)
def test_a_job_gives_the_same_in_memory(in_memory, on_service, kind, fields, month):
    local, served = (place.run(kind, fields, month) for place in (in_memory, on_service))
    untimed = {"seconds": None}
    assert in_memory.summary(local) | untimed == served["result"] | untimed
    for route in kinds()[kind].tables:
        assert in_memory.rows(local, route) == on_service.rows(served, route)


def test_the_compared_rows_come_from_shards_and_have_money_and_labels(in_memory):
    job = in_memory.run(*JOBS["shards"])
    assert in_memory.summary(job)["shards"] == 3
    rule = in_memory.rows(job, "rules")[0]
    assert rule["value"] > 0
    assert rule["antecedent_labels"] != rule["antecedent"]

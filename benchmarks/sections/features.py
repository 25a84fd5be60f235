"""Every other feature through HTTP, on a small and a large input."""

import json
from functools import partial

from benchmarks.tables import Table
from harness.data import Workload
from harness.jobs import JOBS, RULES

SIZES = {"small": Workload("tiny", 10), "large": Workload("sparse", 20)}
READS = [
    *(f"itemsets.{kind}" for kind in ["csv", "jsonl", "parquet", "txt", "xlsx"]),
    *(f"rules.{kind}" for kind in ["csv", "jsonl", "parquet", "pmml", "xlsx"]),
    "rules.csv?measures=all",
    "rules.csv?sort=-lift",
    "itemsets",
    "itemsets?contains={a}",
    "itemsets?min_length=4",
    "rules",
    "rules?sort=-lift",
    "rules?sort=p_value",
    "rules?excludes={a}",
    "rules?sort=-lift&max_per_item=3",
    "rules?sample=true&limit=5000",
    "rules?min_lift=5&min_confidence=0.9",
    "rules?antecedent_contains={a}&consequent_contains={b}",
    "report",
]


class Subject:
    """One data set. Each timing has a new job, so that nothing cached can serve it."""

    def __init__(self, bench, workload):
        self.bench = bench
        _, dataset = bench.post("/v1/datasets", bench.file(workload.data))
        self.source = {"dataset_id": dataset["id"]}
        self.threshold = {"min_count": workload.min_count}
        self.names = dict(zip("ab", (top["item"] for top in dataset["top_items"]), strict=False))
        self.baskets = dataset["first_baskets"]
        self.result = self.on_job(RULES, lambda _, job: job["result"])

    def on_job(self, fields, measure):
        fields = {name: str(value).format(**self.names) for name, value in fields.items()}
        seconds, job = self.bench.post("/v1/jobs", **self.source, **self.threshold, **fields)
        measured = measure(seconds, job)
        self.bench.service.client.delete(f"/v1/jobs/{job['id']}").raise_for_status()
        return measured

    def mine(self, fields):
        return self.on_job(fields, lambda seconds, _: seconds)

    def read(self, path, *flags):
        def request(_, job):
            return self.bench.curl(f"/v1/jobs/{job['id']}/{path.format(**self.names)}", *flags)

        return self.on_job(RULES, request).seconds

    def recommend(self):
        body = json.dumps({"baskets": self.baskets * 20})
        return self.read("recommendations", "-H", "Content-Type: application/json", "-d", body)

    def compare(self):
        def request(_, job):
            return self.bench.post(f"/v1/jobs/{job['id']}/comparisons", **self.source)[0]

        return self.on_job(RULES, request)

    def ladder(self):
        return self.bench.post(f"/v1/datasets/{self.source['dataset_id']}/ladder", seconds=1)[0]


FEATURES = {
    **{f"Job: {name}": partial(Subject.mine, fields=fields) for name, fields in JOBS.items()},
    **{f"`{path}`": partial(Subject.read, path=path) for path in READS},
    "`rules.csv`, gzip": lambda subject: subject.read("rules.csv", "-H", "Accept-Encoding: gzip"),
    "First recommendation, 100 baskets": Subject.recommend,
    "Comparison": Subject.compare,
    "Ladder with a budget of 1 s": Subject.ladder,
}


def run(bench):
    subjects = {
        f"{size.capitalize()} (ms)": Subject(bench, workload) for size, workload in SIZES.items()
    }
    rows = [
        {"Feature": name}
        | {size: bench.median(partial(FEATURES[name], it)) for size, it in subjects.items()}
        for name in bench.chosen(FEATURES)
    ]
    sizes = " and ".join(
        "{transactions:,} baskets ({itemsets:,} itemsets, {rules:,} rules)".format(**it.result)
        for it in subjects.values()
    )
    yield Table(f"Every feature, on {sizes}", rows)

"""A worker loads every kernel before it takes work, so no request waits for the compiler."""

from itertools import product

from harness import formats
from harness.jobs import JOBS
from harness.service import EXAMPLES, eventually
from tests.datasets.common import ready

MODES = [
    {"algorithm": algorithm, "as_published": as_published}
    for algorithm, as_published in product(["vbm", "dhp"], [False, True])
]
PRICED = {"catalog": EXAMPLES / "catalog.csv", "price_column": "UnitPrice"}
MORE_JOBS = [
    {"target": "maximal", "min_confidence": 0.5},
    {"target": "closed", "shards": 3},
    {"target": "maximal", "shards": 3},
    {"min_length": 3},
]


def run_to_success(service, path, **fields):
    job = service.client.post(path, params={"wait": 60}, json=fields).json()
    assert job["status"] == "succeeded", job
    return job


def test_no_first_request_compiles_or_loads_a_kernel(start_service, monkeypatch, tmp_path):
    # Numba then prints each look-up in its cache, which comes before any compiling.
    monkeypatch.setenv("NUMBA_DEBUG_CACHE", "1")
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    service = start_service(real_commands=True)
    eventually(lambda: "api warm" in service.log())
    warming = service.log()
    assert "[cache]" in warming

    invoices, path = formats.invoices(2000, seed=1), tmp_path / "upload"
    for write, options in formats.FORMATS.values():
        write(invoices, path)
        service.mine(path, min_confidence=0.5, **options)
    service.mine("@ITEM=1=tea\n@ITEM=2=jam\n1 2\n1\n")
    service.mine("age,sex\n31,f\n47,m\n52,f\n18,m\n", bins=2)
    service.failure([[str(item) for item in range(40)]] * 2, min_count=2)

    # The width of an item's code depends on how many items there are.
    wide = [[f"sku{number // 2}", "milk"] for number in range(140_000)]
    for source, count in [(EXAMPLES / "baskets.csv", 5), (wide, 2)]:
        dataset = service.upload(source)
        job = service.mine(dataset, min_count=count, min_confidence=0.5)
        run_to_success(service, f"/v1/jobs/{job['id']}/comparisons", dataset_id=dataset["id"])
        run_to_success(service, f"/v1/datasets/{dataset['id']}/ladder", seconds=0.2)
    dataset = service.upload(EXAMPLES / "baskets.csv")
    for mode, fields in product(MODES, [*JOBS.values(), *MORE_JOBS]):
        fields = {name: str(value).format(a="milk") for name, value in fields.items()}
        service.mine(dataset, **{"min_count": 5, "max_length": 4} | fields | mode)
    for mode in MODES:
        service.mine(dataset, top_k=100, max_length=4, **mode)

    sales = ready(service, EXAMPLES / "invoices-march.csv", **PRICED)
    sales = ready(service, EXAMPLES / "invoices-april.csv", base=sales)
    path = sales["links"]["self"]
    for fields in ({}, {"across": "Aisle"}, {"direction": "negative"}, {"level": "Aisle"}):
        job = service.mine(sales, where="InvoiceDate<2026-04-01", **fields)
        run_to_success(service, f"/v1/jobs/{job['id']}/comparisons", segment_by="Store")
    job = service.mine(sales, min_count=5, min_confidence=0.5, where="Store=Harbour")
    for each in (job, run_to_success(service, f"{path}/recommender", where="Store=Harbour")):
        run_to_success(service, f"/v1/jobs/{each['id']}/evaluations")
        asked = {"baskets": [["P101"]], "fallback": "popular"}
        service.client.post(f"/v1/jobs/{each['id']}/recommendations", json=asked).raise_for_status()
        service.download(each, "rules.csv", sort="-value", excludes="P101", max_per_item=2)
    service.client.get(f"{path}/transactions.csv").raise_for_status()

    assert "[cache]" not in service.log().removeprefix(warming)

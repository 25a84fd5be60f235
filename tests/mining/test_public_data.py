"""The published counts of the FIMI data sets, through HTTP."""

import io
import json

import pyarrow.parquet
import pytest

TABLE_III_ROWS = 14
BEST_PUBLISHED_SAVING = 37


@pytest.fixture
def expectations(service, shared_data):
    """Each expected row, with its data set."""
    rows = json.loads((shared_data / "expected.json").read_text())
    datasets = {file: service.upload(shared_data / file) for file in {row["file"] for row in rows}}
    return [(row, datasets[row["file"]]) for row in rows]


@pytest.mark.parametrize("algorithm", ["vbm", "dhp"])
def test_expected_counts(service, expectations, algorithm):
    for row, dataset in expectations:

        def mine(dataset=dataset, row=row, **more):
            return service.mine(
                dataset, algorithm=algorithm, min_support=row["min_support"], **more
            )

        job = mine(**({"min_confidence": row["min_confidence"]} if "rules" in row else {}))
        table = pyarrow.parquet.read_table(io.BytesIO(service.download(job, "itemsets.parquet")))
        found = {
            "min_count": job["result"]["min_count"],
            "itemsets": table.num_rows,
            "sum_of_counts": sum(table["count"].to_pylist()),
            "closed": mine(target="closed")["result"]["itemsets"],
            "maximal": mine(target="maximal")["result"]["itemsets"],
        }
        if "rules" in row:
            single = mine(min_confidence=row["min_confidence"], max_consequent_length=1)
            found["rules"] = job["result"]["rules"]
            found["rules_with_one_consequent"] = single["result"]["rules"]
        assert found == {name: row[name] for name in found}, row


def test_savings_on_the_rows_of_table_3(service, expectations):
    for row, dataset in expectations[:TABLE_III_ROWS]:
        request = {"algorithm": "vbm", "min_support": row["min_support"]}
        default, published = (
            service.mine(dataset, **request, as_published=as_published)["result"]
            for as_published in (False, True)
        )
        for result in (default, published):
            assert result["itemsets"] == row["itemsets"]
            plain = row["itemsets"] * result["transactions"] // 8
            assert result["compression"]["uncompressed_bytes"] == plain
        assert default["compression"]["percent_saved"] > BEST_PUBLISHED_SAVING, row


@pytest.mark.parametrize("algorithm", ["vbm", "dhp"])
def test_groceries(service, shared_data, algorithm):
    job = service.mine(shared_data / "real/groceries.csv", algorithm=algorithm, min_support="0.001")
    assert job["result"]["itemsets"] == 13_492


@pytest.mark.parametrize("file", ["chess.dat", "retail.dat"])
def test_ladders_match_real_jobs(service, shared_data, file):
    dataset = service.upload(shared_data / "fimi" / file)
    url = f"/v1/datasets/{dataset['id']}/ladder"
    rungs = service.client.post(url, params={"wait": 60}, json={"seconds": 1}).json()["result"][
        "rungs"
    ]
    small = [rung for rung in rungs if 0 < rung["itemsets"] < 300_000]
    assert small
    for rung in small:
        job = service.mine(dataset, min_support=rung["min_support"])
        assert (job["result"]["min_count"], job["result"]["itemsets"]) == (
            rung["min_count"],
            rung["itemsets"],
        )

import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from tests.api.common import TEA, UNKNOWN_ID, cancel, dense, problem, queue, start_endless


def test_a_file_becomes_a_job_and_a_data_set(service, client):
    response = service.submit(TEA, min_support="0.50", min_confidence=0.5)
    job = response.json()
    assert response.status_code == 202
    assert response.headers["location"] == job["links"]["self"] == f"/v1/jobs/{job['id']}"
    assert "retry-after" not in response.headers
    assert (job["kind"], job["status"], job["error"]) == ("mining", "succeeded", None)
    assert job["progress"]["fraction"] == 1
    assert job["parameters"]["min_support"] == 0.5
    assert job["parameters"]["algorithm"] == "auto"
    assert (job["result"]["itemsets"], job["result"]["rules"]) == (5, 4)
    assert all(seconds > 0 for seconds in job["result"]["seconds"].values())
    assert all(client.get(link).is_success for link in job["links"].values())

    dataset = client.get(job["links"]["dataset"]).json()
    assert (dataset["status"], dataset["transactions"], dataset["items"]) == ("ready", 4, 3)
    assert job["dataset"].items() <= dataset.items()
    assert service.itemsets(service.mine(dataset, min_count=2)) == service.itemsets(job)


def test_a_job_is_kept_for_a_week_after_it_ends(service):
    job = service.mine(TEA)
    created, started, finished, expires = (
        datetime.fromisoformat(job[f"{event}_at"])
        for event in ("created", "started", "finished", "expires")
    )
    assert created <= started <= finished
    assert finished <= expires - timedelta(days=7) <= datetime.now(UTC)


def test_a_broken_file_fails_its_job_and_its_data_set(service, client):
    job = service.submit(b"").json()
    dataset = client.get(job["links"]["dataset"]).json()
    assert job["status"] == dataset["status"] == "failed"
    assert job["error"] == dataset["error"]
    assert job["error"]["code"] == "unreadable_file"
    assert dataset["transactions"] is None
    problem(service.submit(dataset), 409, "dataset_failed")
    assert "failed" in problem(
        client.get(f"/v1/jobs/{job['id']}/itemsets"), 409, "result_not_available"
    )


def test_the_data_set_of_a_failed_job_can_be_mined_again(service):
    job = service.submit(TEA, must_contain="tee").json()
    assert job["error"]["code"] == "unknown_item"
    assert service.mine({"id": job["dataset_id"]}, must_contain="tea")["result"]["itemsets"] == 4


def test_rules_that_were_not_asked_for(service, client):
    response = client.get(f"/v1/jobs/{service.mine(TEA, min_count=1)['id']}/rules")
    assert "min_confidence" in problem(response, 409, "result_not_available")


def test_a_running_job_has_no_results_and_can_be_cancelled(service, client):
    dataset = service.upload(dense())
    job = start_endless(service, dataset)
    poll = client.get(job["links"]["self"], params={"wait": 0.05})
    assert (poll.json()["status"], poll.headers["retry-after"]) == ("running", "1")
    problem(client.get(f"/v1/jobs/{job['id']}/itemsets"), 409, "result_not_available")
    assert job["id"] in problem(client.delete(dataset["links"]["self"]), 409, "in_use")

    assert cancel(service, job).json()["status"] == "cancelled"
    assert cancel(service, job).json()["status"] == "cancelled"
    assert client.delete(dataset["links"]["self"]).status_code == 204


def test_a_finished_job_cannot_be_cancelled(service):
    problem(cancel(service, service.mine(TEA)), 409, "already_ended")


def test_results_outlive_a_deleted_data_set_but_not_their_job(service, client):
    job = service.mine(TEA, min_count=3)
    assert client.delete(job["links"]["dataset"]).status_code == 204
    assert len(service.itemsets(job)) == 2
    assert client.delete(job["links"]["self"]).status_code == 204
    for link in job["links"].values():
        problem(client.get(link), 404, "not_found")


def test_an_id_names_only_its_own_kind(service, client):
    job = service.mine(TEA)
    problem(client.get(f"/v1/datasets/{job['id']}"), 404, "not_found")
    problem(client.delete(f"/v1/jobs/{job['dataset_id']}"), 404, "not_found")
    problem(service.submit(job), 404, "not_found")
    problem(service.submit({"id": UNKNOWN_ID}), 404, "not_found")


def test_two_hundred_waiters_are_all_told_of_the_end(service):
    job = start_endless(service, service.upload(dense()))

    async def wait_then_cancel():
        limits = httpx.Limits(max_connections=None)
        async with httpx.AsyncClient(base_url=service.url, limits=limits, timeout=60) as many:
            waits = asyncio.gather(
                *(many.get(job["links"]["self"], params={"wait": 50}) for _ in range(200))
            )
            await asyncio.sleep(0.5)
            assert (await many.post(job["links"]["cancel"])).is_success
            return await waits

    assert {each.json()["status"] for each in asyncio.run(wait_then_cancel())} == {"cancelled"}


def test_many_jobs_at_once_on_one_data_set(service, client):
    dataset = service.upload(TEA)
    with ThreadPoolExecutor(20) as pool:
        jobs = list(pool.map(lambda k: service.mine(dataset, top_k=k), [1, 2, 3, 4, 5] * 12))
    assert [job["result"]["itemsets"] for job in jobs] == [1, 2, 3, 4, 5] * 12
    assert client.delete(dataset["links"]["self"]).status_code == 204


@pytest.mark.parametrize("body", ["json", "data"])
def test_a_ladder_is_a_job(service, client, body):
    dataset = service.upload(TEA)
    response = client.post(f"/v1/datasets/{dataset['id']}/ladder?wait=60", **{body: {"seconds": 5}})
    job = response.json()
    assert (response.status_code, job["kind"], job["status"]) == (202, "ladder", "succeeded")
    assert (job["parameters"]["seconds"], job["parameters"]["max_length"]) == (5, None)
    assert job["result"]["rungs"][-1] == {"min_support": 0.25, "min_count": 1, "itemsets": 7}
    problem(client.get(f"/v1/jobs/{job['id']}/itemsets"), 409, "result_not_available")


def test_a_comparison_is_a_job_that_outlives_its_source(service, client):
    def compare(job, dataset_id):
        path = f"/v1/jobs/{job['id']}/comparisons?wait=60"
        return client.post(path, json={"dataset_id": dataset_id})

    source = service.mine(TEA, min_count=2, min_confidence=1)
    other = service.upload(["ab", ["oat"], ["oat", "jam"]])
    job = compare(source, other["id"]).json()
    assert (job["kind"], job["source_job_id"]) == ("comparison", source["id"])
    assert (job["result"]["rules"], job["result"]["other_transactions"]) == (1, 3)
    problem(compare(source, UNKNOWN_ID), 404, "not_found")
    problem(compare(job, other["id"]), 409, "result_not_available")
    problem(compare(service.mine(TEA, min_count=1), other["id"]), 409, "result_not_available")

    assert client.delete(source["links"]["self"]).status_code == 204
    [row] = service.rows(job, "rules")
    assert (row["antecedent"], row["count"], row["other_count"]) == (["oat"], 2, 1)


def test_jobs_wait_for_a_data_set_that_is_still_being_read(start_service):
    service = start_service(workers=0)
    first = queue(service, TEA, min_count=1)
    dataset = {"id": first["dataset_id"]}
    second, third = queue(service, dataset, min_count=2), queue(service, dataset, min_count=3)
    broken = queue(service, b"")
    also_broken = queue(service, {"id": broken["dataset_id"]})
    assert service.client.get(first["links"]["dataset"]).json()["status"] == "reading"
    assert cancel(service, first).json()["status"] == "cancelled"
    problem(service.client.get("/readyz"), 503, "unavailable")

    service.add_worker()
    service.wait_until_ready()
    assert [service.wait(job)["result"]["itemsets"] for job in (second, third)] == [5, 2]
    assert service.wait(also_broken)["error"] == service.wait(broken)["error"] is not None
    assert service.get(first)["status"] == "cancelled"


def test_then_leads_from_an_upload_to_its_download(client):
    def send(then, file):
        request = {"files": {"file": file}, "data": {"min_count": 3}, "params": {"then": then}}
        return client.post("/v1/jobs", follow_redirects=True, **request)

    assert send("itemsets.txt", TEA).text == "jam #SUP: 3\ntea #SUP: 3\n"
    assert "empty" in problem(send("itemsets.txt", "\n"), 409, "result_not_available")
    assert "then" in problem(send("../../datasets", TEA), 422, "invalid_parameter")

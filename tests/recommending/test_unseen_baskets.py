"""No rule is scored or tested on a basket that made it, and no new basket is taken for one."""

import json
import random
from datetime import date, timedelta

import pytest

from tests.datasets.common import LONG, ready
from tests.recommending.common import build, evaluate, shopping
from tests.results.comparing import compared

BASKETS = shopping(7, count=900)
FORMS = ["keys and dates", "keys", "no keys"]


def export(form, numbers, baskets=BASKETS, year=2024):
    if form == "no keys":
        return json.dumps([baskets[number] for number in numbers])
    days = {n: date(year, 1, 1) + timedelta(n // 20) if "dates" in form else "x" for n in numbers}
    rows = (f"{n},{days[n]},{item}\n" for n in numbers for item in baskets[n])
    return "order,day,code\n" + "".join(rows)


def upload(service, form, numbers, base=None, overlap="refuse", **content):
    options = {} if form == "no keys" else LONG
    return ready(service, export(form, numbers, **content), base=base, overlap=overlap, **options)


def delete(service, dataset):
    service.client.delete(dataset["links"]["self"]).raise_for_status()


def seen(service, job, dataset, **fields):
    """How many of the data set's baskets made the rules. Both kinds of job must agree."""
    left_out = evaluate(service, job, dataset_id=dataset["id"], **fields)["left_out"]
    result = compared(service, job, dataset_id=dataset["id"], **fields)["result"]
    assert result["shared_transactions"] == left_out
    return left_out


@pytest.mark.parametrize("form", FORMS)
def test_a_file_that_was_appended_twice_to_one_base_is_recognised(service, form):
    base = upload(service, form, range(300))
    first, second = (upload(service, form, range(300, 500), base) for _ in range(2))
    job = build(service, first)
    assert "made the rules" in evaluate(service, job, "failed", dataset_id=second["id"])["detail"]
    assert seen(service, job, upload(service, form, range(500, 600), second)) == 500


@pytest.mark.parametrize("form", FORMS)
def test_an_export_is_recognised_when_uploaded_apart(service, form):
    first = upload(service, form, range(400))
    job = build(service, first)
    delete(service, first)
    for numbers in (range(400), random.Random(0).sample(range(400), 400)):
        again = upload(service, form, numbers)
        error = evaluate(service, job, "failed", dataset_id=again["id"])
        assert "made the rules" in error["detail"]
    assert seen(service, job, upload(service, form, range(370, 700))) == 30
    assert seen(service, job, upload(service, form, range(400, 900))) == 0


def test_overlapping_exports_without_keys_are_recognised_within_one_data_set(service):
    base = upload(service, "no keys", range(300))
    both = upload(service, "no keys", range(250, 500), base)
    assert evaluate(service, build(service, base), dataset_id=both["id"])["left_out"] == 350


@pytest.mark.parametrize("form", FORMS[:2])
def test_replaced_invoices_stay_out_after_the_base_is_deleted(service, form):
    base = upload(service, form, range(300))
    job = build(service, base, max_basket_size=4)
    smaller = [basket[:3] for basket in BASKETS]
    later = upload(service, form, range(500), base, "replace", baskets=smaller)
    asked = {"dataset_id": later["id"]}
    before = evaluate(service, job, **asked)
    assert before["left_out"] == job["result"]["transactions"]
    delete(service, base)
    after = evaluate(service, job, **asked)
    assert after | {"seconds": None} == before | {"seconds": None}
    comparison = compared(service, job, **asked)
    assert {row["change_p_value"] for row in service.rows(comparison, "rules")} == {None}


def test_a_comparison_is_the_same_after_the_job_s_data_set_is_deleted(service):
    first, later = upload(service, FORMS[0], range(400)), upload(service, FORMS[0], range(200, 600))
    job = build(service, first)
    before = service.rows(compared(service, job, dataset_id=later["id"]), "rules")
    assert any(row["change_p_value"] is not None for row in before)
    delete(service, first)
    assert service.rows(compared(service, job, dataset_id=later["id"]), "rules") == before


@pytest.mark.parametrize("form", FORMS[:2])
def test_an_amended_export_is_recognised_by_its_keys(service, form):
    job = build(service, upload(service, form, range(300)))
    with_bags = [[*basket, "bag"] for basket in BASKETS]
    assert seen(service, job, upload(service, form, range(200, 500), baskets=with_bags)) == 100


@pytest.mark.parametrize("form", FORMS[:2])
def test_new_baskets_may_have_the_same_items_or_the_same_numbers(service, form):
    job = build(service, upload(service, form, range(300)))
    same_items = upload(service, form, range(300, 600), baskets=BASKETS[:300] * 2)
    another_shop = upload(service, form, range(300), baskets=BASKETS[300:])
    assert seen(service, job, same_items) == seen(service, job, another_shop) == 0


def test_a_receipt_number_may_come_again_on_another_date(service):
    job = build(service, upload(service, FORMS[0], range(300)))
    assert seen(service, job, upload(service, FORMS[0], range(300), year=2025)) == 0
    base = upload(service, FORMS[0], range(300))
    reused = upload(
        service, FORMS[0], range(300), base, "replace", baskets=BASKETS[300:], year=2025
    )
    assert seen(service, build(service, base), reused) == 0


def test_an_invoice_whose_date_was_corrected_stays_out(service):
    job = build(service, upload(service, FORMS[0], range(300)))
    corrected = export(FORMS[0], range(400)).replace("2024-01-02", "2024-01-03")
    assert seen(service, job, ready(service, corrected, **LONG)) == 300


def test_an_earlier_release_s_job_needs_its_data_set_or_later_dates(service):
    first, later = upload(service, FORMS[0], range(300)), upload(service, FORMS[0], range(200, 500))
    job = build(service, first)
    key = f"basketry:record:{job['id']}"
    current = service.redis.get(key)
    record = json.loads(current)
    record["lineage"] = {record.pop("root_id"): 300}
    del record["has_fingerprints"]
    service.redis.set(key, json.dumps(record, separators=(",", ":")))

    assert seen(service, job, later) == 100
    delete(service, first)
    detail = evaluate(service, job, "failed", dataset_id=later["id"])["detail"]
    assert "where=day>2024-01-15" in detail
    assert seen(service, job, later, where=["day>2024-01-15"]) == 0
    service.redis.set(key, current)


def test_fingerprints_are_kept_once_and_go_with_their_last_user(service):
    dataset = upload(service, FORMS[0], range(100))
    for record in (build(service, dataset), dataset, build(service, dataset)):
        assert len(service.redis.keys(f"*{dataset['id']}:fingerprints")) == 1
        delete(service, record)
    assert service.redis.keys(f"*{dataset['id']}*") == []

"""Public exports, and small files after their faults, read through HTTP."""

import json
from collections import Counter

import pytest

from tests.reading.reader import read


def test_each_file_gives_its_expected_result_with_its_options_and_without(service, shared_data):
    for row in json.loads((shared_data / "expected-real.json").read_text()):
        path, row = shared_data / row["file"], row | row.get("with_folded_names", {})
        dataset = service.upload(path, **row["options"])
        assert dataset["status"] == "ready", dataset
        assert (dataset["transactions"], dataset["items"]) == (row["transactions"], row["items"])
        counts = service.itemsets(service.mine(dataset, min_count=row["min_count"]))
        assert (len(counts), sum(counts.values())) == (row["itemsets"], row["sum_of_counts"])

        if "without_options" in row:
            bare = service.upload(path)
            if bare["status"] == "ready":
                assert "same" in row["without_options"]
                assert service.itemsets(service.mine(bare, min_count=row["min_count"])) == counts
            else:
                assert bare["error"]["code"] == "ambiguous_file"
                assert row["options"] in bare["error"]["choices"]


def test_an_export_whose_codes_and_names_disagree_needs_no_options(service, shared_data):
    dataset = service.upload(shared_data / "real/OnlineRetail_full.csv.gz")
    assert (dataset["transactions"], dataset["dropped"]["returns"]["count"]) == (20_728, 10_624)
    options = dataset["read_as"]
    assert (options["item_column"], options["label_column"]) == ("StockCode", "Description")


@pytest.fixture
def inputs(shared_data):
    if not (folder := shared_data.parent / "inputs").is_dir():
        pytest.skip("The small inputs are not beside the public data")
    return folder


def test_each_small_file_is_read_right_or_asked_about_or_refused(service, inputs):
    def baskets(dataset):
        page = service.client.get(f"/v1/datasets/{dataset['id']}/transactions?limit=1000").json()
        return Counter(frozenset(row["items"]) for row in page["results"])

    for row in json.loads((inputs / "expected.json").read_text()):
        dataset = service.upload(path := inputs / row["file"], **row["options"])
        expected = Counter(map(frozenset, row.get("baskets", ())))
        if dataset["status"] == "ready":
            assert baskets(dataset) == expected, row
        elif dataset["error"]["code"] == "ambiguous_file":
            assert row["want"].startswith("right or"), row
            answers = [service.upload(path, **choice) for choice in dataset["error"]["choices"]]
            assert expected in list(map(baskets, answers)), row
        else:
            assert (dataset["error"]["code"], row["want"][-7:]) == ("unreadable_file", "refused")


def test_legacy_encodings_are_recognised_but_for_polish(inputs):
    def is_recognised(path):
        content = path.read_bytes()
        return read(content)[0] == read(content, encoding=path.name.partition("-")[0])[0]

    missed = [path.name for path in (inputs / "encodings").iterdir() if not is_recognised(path)]
    assert missed == ["cp1250-pl.csv"]
